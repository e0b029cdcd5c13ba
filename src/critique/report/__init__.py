"""Summaries and mutants, rendered for people. Nothing here computes a figure."""
