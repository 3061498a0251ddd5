"""Recording what is done on this machine, showing it, and learning from it."""
