"""Reads the output of tests, builds, linters and other checks. `readers` is the way in."""
