"""Zones, token estimates and staleness, computed without I/O."""
