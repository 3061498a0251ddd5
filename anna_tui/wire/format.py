"""What anna needs to know about a provider's API."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from anna_tui.jsonio import Json
from anna_tui.model.parts import Part, Role
from anna_tui.model.turns import Usage


class Reply(Struct, frozen=True):
    parts: tuple[Part, ...]
    usage: Usage | None
    message_id: str | None
    """What a transcript of the same call would know it by."""
    response_id: str | None = None
    """What a later request may name in place of the history."""
    complete: bool = True


class WireFormat(Struct, frozen=True):
    name: str
    provider: str
    turn_path: str
    history_field: str
    preamble_fields: dict[str, Callable[[Any], list[Part]]]
    """The fields that come before the history in the model's context, in that order."""
    message_parts: Callable[[Json], list[Part]]
    accepts_text: Callable[[list[Json]], bool]
    """Whether text may follow a history that ends with these messages."""
    insert: Callable[[Json, int, list[str]], list[Json]]
    """What replaces a message to put texts after one of its parts."""
    text_element: Callable[[Role, str], Json]
    read_body: Callable[[Json], Reply]
    read_stream: Callable[[list[Json]], Reply]
    uses_cache_markers: bool = False
    signs_thinking: bool = False
    """Its thinking is bound to the exact context that came before it."""
    model: str | None = None
    """If the endpoint's path names it, and the body does not."""
