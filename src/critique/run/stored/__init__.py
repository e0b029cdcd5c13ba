"""Find, read and pool stored runs."""
