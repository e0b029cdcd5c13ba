"""One critic on any text, in place of SQL with seeded bugs."""
