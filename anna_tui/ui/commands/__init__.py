"""What each action in the table does."""
