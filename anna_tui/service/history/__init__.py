"""Shows the history of what is done on this machine, and learns from it."""
