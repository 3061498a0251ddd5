"""Reads why a command failed, where the reason will last, and what worked in its place."""
