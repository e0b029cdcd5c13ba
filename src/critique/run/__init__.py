"""A run: settings are checked, calls are scheduled, and every outcome is written down."""
