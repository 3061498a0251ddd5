"""What the user can do to a session's requests: pin, change, hold and plan."""
