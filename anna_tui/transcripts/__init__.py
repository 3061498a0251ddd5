"""Readers for the files that agents keep. They are never written to."""
