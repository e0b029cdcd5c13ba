"""Calls to hosted models. An SDK is imported only by a run that uses it."""
