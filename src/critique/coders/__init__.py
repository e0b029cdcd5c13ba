"""Coders write a query for a case."""
