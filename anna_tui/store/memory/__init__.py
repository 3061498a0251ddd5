"""The tables of memory."""
