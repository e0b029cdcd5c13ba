"""The commands that need the oracle and no model: `corrupt`, `check` and `validate`."""
