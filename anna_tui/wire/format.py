"""What anna needs to know about a provider's API."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from anna_tui.jsonio import Json
from anna_tui.model.parts import Part, Role
from anna_tui.model.turns import Purpose, Usage
from anna_tui.wire import parts


class Reply(Struct, frozen=True):
    parts: tuple[Part, ...]
    usage: Usage | None
    message_id: str | None
    """The id by which a transcript would know the same call."""
    response_id: str | None = None
    """What a later request may name in place of the history."""
    complete: bool = True
    states_tier: bool = False
    """The provider said which tier served it, which may not be the one that was asked for."""
    model: str | None = None


class WireFormat(Struct, frozen=True):
    name: str
    provider: str
    paths: dict[str, Purpose]
    """Regular expressions for how its requests' paths end. A group named `model` gives the model."""
    history_field: str
    preamble_fields: dict[str, Callable[[Any], list[Part]]]
    """The fields that come before the history in the model's context, in that order."""
    message_parts: Callable[[Json], list[Part]]
    insert: Callable[[Json, int, list[str]], list[Json]]
    """What replaces a message to put texts after one of its parts."""
    read_body: Callable[[Json], Reply]
    read_stream: Callable[[list[Json]], Reply]
    text_element: Callable[[Role, str], Json] = parts.text_element
    replace_result: Callable[[Json, str], None] = parts.replace_result
    accepts_text: Callable[[list[Json]], bool] = lambda ending: True
    """Whether text may follow a history that ends with these messages."""
    bridge: Callable[[list[Json]], list[Json]] = lambda inserted: inserted
    """Adapts what `insert` made, for a server that takes no user's message straight after a tool's."""
    group_members: Callable[[Json], Any] = lambda tool: tool.get("tools")
    """The list of definitions in a tool that is a group of them."""
    find_arguments: Callable[[Json], tuple[Json, str] | None] = lambda call: None
    """The object and the field with a call's arguments, if the call has a shape of this format's own."""
    is_providers_own: Callable[[Json], bool] = lambda element: False
    """Whether an element without a `type` is the work of a tool that the provider runs itself."""
    signature_fields: tuple[str, ...] = ()
    """Sealed fields that stay on an element whatever text it is given."""
    envelopes: tuple[str, ...] = ()
    """Fields of a body that may hold the whole request."""
    uses_cache_markers: bool = False
    leaves_out_call_ids: bool = False
    """Its replies' calls may have no ids, so those in a history can be an agent's own."""
    signs_thinking: bool = False
    """Its thinking is bound to the exact context that came before it."""
    model: str | None = None
    """The model, if the path names it and the body does not."""


def paths_below(turn: str) -> dict[str, Purpose]:
    """A turn's path, and those below it that count or compact. A gateway may offer these for any API."""
    return {
        turn: Purpose.TURN,
        f"{turn}/(?:count|input)_tokens": Purpose.COUNT,
        f"{turn}/compact": Purpose.COMPACTION,
    }
