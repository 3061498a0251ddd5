"""The board: every session, with those that need the user first."""
