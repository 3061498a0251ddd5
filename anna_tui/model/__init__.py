"""Frozen records that every other package shares."""
