"""Which format a request's path speaks, and how to read the answer."""

from msgspec import Struct

from anna_tui.model.turns import Purpose
from anna_tui.wire import anthropic, chat, responses, sse
from anna_tui.wire.format import Format, Reply
from anna_tui.wire.jsonio import as_object, decode

FORMATS = (anthropic.FORMAT, responses.FORMAT, chat.FORMAT)
_SUFFIXES = {
    "": Purpose.TURN,
    "/count_tokens": Purpose.COUNT,
    "/input_tokens": Purpose.COUNT,
    "/compact": Purpose.COMPACTION,
}


class Endpoint(Struct, frozen=True):
    format: Format
    purpose: Purpose


def endpoint_of(path: str) -> Endpoint | None:
    """Gateways put their own prefixes on paths, so only the ending counts."""
    path = path.rstrip("/")
    if "/threads/" in path:  # the Assistants API has a /messages of its own
        return None
    for format in FORMATS:
        for suffix, purpose in _SUFFIXES.items():
            if path.endswith(format.turn_path + suffix):
                return Endpoint(format, purpose)
    return None


def read_reply(format: Format, body: bytes) -> Reply:
    if sse.is_stream(body):
        return format.read_stream(sse.events(body))
    return format.read_body(as_object(decode(body)))
