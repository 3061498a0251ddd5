"""Questions to memory, and the user's corrections of it."""
