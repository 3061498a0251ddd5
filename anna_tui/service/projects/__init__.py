"""Decides which project a folder belongs to, and whether it is recorded."""
