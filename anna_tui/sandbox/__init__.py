"""Runs a command on a snapshot, in a scratch copy that cannot change the project."""
