"""Text that an agent keeps inside a string literal."""


def without_escapes(literal: str) -> str:
    """Restores line breaks, tabs and quotes. Unlike a JSON parser, it takes any piece of a literal."""
    return literal.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')
