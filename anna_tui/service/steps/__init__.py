"""Snapshots around tool calls, and the record of steps."""
