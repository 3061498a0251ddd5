"""See a coding agent's context window, and pin what must survive compaction."""
