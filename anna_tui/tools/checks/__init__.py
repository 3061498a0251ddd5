"""Reads test runs. Each runner has a module here, and a line in `registry`."""
