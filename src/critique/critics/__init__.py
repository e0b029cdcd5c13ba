"""Critics review a query. Models and baselines get the same brief."""
