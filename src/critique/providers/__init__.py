"""Calls to hosted models. An SDK is imported only when the first call needs it."""
