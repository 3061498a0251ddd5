"""A session's working state, read from its latest blocks."""
