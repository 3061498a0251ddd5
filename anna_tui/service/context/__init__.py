"""Reads a session's context: its zones, its blocks and its compactions."""
