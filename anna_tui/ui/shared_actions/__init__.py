"""The key actions that more than one screen has."""
