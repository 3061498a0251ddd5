"""Taking steps back: a plan first, then the files, and then the agent is told."""
