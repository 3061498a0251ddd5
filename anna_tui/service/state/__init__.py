"""Working states: keeping them up, archiving them, and telling of them."""
