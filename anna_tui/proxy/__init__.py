"""The HTTP relay between an agent and its provider."""
