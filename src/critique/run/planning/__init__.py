"""Settle what a run will do, and refuse what cannot work, before any call is paid for."""
