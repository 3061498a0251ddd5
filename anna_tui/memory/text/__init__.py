"""Reads and writes the text that memory deals in: words, statements, diffs and phrases."""
