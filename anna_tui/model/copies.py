"""Calls that more than one session holds, because a fork or a sub-agent began with another's history."""

from msgspec import Struct

from anna_tui.model.ranges import BlockRanges

DISTINCTIVE_ID_LENGTH = 16
"""A shorter id may well be a constant or a counter."""


class HeldCall(Struct, frozen=True):
    """A model call, as one session holds it."""

    session_id: str
    message_id: str
    at: float
    is_from_wire: bool
    is_copied: bool
    """Its transcript shows that it came with a copied history."""
    prompt_tokens: int | None
    cache_read_tokens: int | None
    output_tokens: int | None
    context: BlockRanges
    reply: BlockRanges
    origin_id: str | None
    """The session that is taken to have made it so far, unless that is this one."""


class Holder(Struct, frozen=True):
    """A session that holds such a call."""

    id: str
    parent_id: str | None
    project: str | None
    times: list[float]
    """When each of its turns was, and then when it was last active."""
    keys: dict[int, str]
    """The key of each block, by its number."""
