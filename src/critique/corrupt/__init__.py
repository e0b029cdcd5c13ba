"""Seeded bugs, each proven by a witness."""
