"""The failures that a user is told about in one line."""


class AnnaError(Exception):
    """Its message names the cause and, where there is one, the remedy."""
