"""From the names that a user gives to coders and critics, with their models and styles."""
