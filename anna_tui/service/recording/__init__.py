"""Stores turns and their blocks, whether they come from the wire or from a transcript."""
