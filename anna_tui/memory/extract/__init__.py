"""Finds the tasks, edits, test runs and claims in a session's blocks."""
