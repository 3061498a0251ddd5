"""The board: what each live session is doing, and what needs the user."""
