"""Records in, summary out. Everything here is a pure function."""
