"""Seeded regressions among harmless steps: what inference says of each, and what proof says."""
