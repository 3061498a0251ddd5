"""Finds breakages in test runs, and the edits that caused and fixed them."""
