"""Seeded rewrites that change how a query reads and not what it returns."""
