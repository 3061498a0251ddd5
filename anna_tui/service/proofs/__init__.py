"""Proves which step turned a check red, by running it again on snapshots."""
