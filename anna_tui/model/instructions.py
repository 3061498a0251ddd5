"""What a user has told an agent about how to work."""

from msgspec import Struct


class Instruction(Struct, frozen=True):
    session_id: str
    block_id: str
    at: float
    gist: str
    """Its terms in order, which are much the same however it is worded."""
    rule: str
    """How it would read as a rule."""
    quote: str
    """The sentence that the user typed."""
