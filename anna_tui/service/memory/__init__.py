"""Keeping memory up to date, asking it, and correcting it."""
