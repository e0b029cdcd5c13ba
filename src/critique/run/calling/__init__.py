"""Calls and what they cost: lanes, the budget, batches and estimates. A run and `judge` share them."""
