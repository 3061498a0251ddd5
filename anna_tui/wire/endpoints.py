"""Which format a request's path speaks, and how to read the answer."""

import re

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.jsonio import as_name, as_object, as_objects, decode
from anna_tui.model.turns import Purpose
from anna_tui.wire import sse
from anna_tui.wire.format import Reply, WireFormat
from anna_tui.wire.providers import anthropic, gemini, openai_chat, openai_responses

FORMATS = (anthropic.FORMAT, openai_responses.FORMAT, openai_chat.FORMAT, gemini.FORMAT)
_SUFFIXES = {
    "": Purpose.TURN,
    "/count_tokens": Purpose.COUNT,
    "/input_tokens": Purpose.COUNT,
    "/compact": Purpose.COMPACTION,
}
_GEMINI_PATH = re.compile(r"(?:/v1internal|/([^/]+)):(generateContent|streamGenerateContent|countTokens)$")


class Endpoint(Struct, frozen=True):
    format: WireFormat
    purpose: Purpose


def endpoint_of(path: str) -> Endpoint | None:
    """Gateways put their own prefixes on paths, so only the ending counts."""
    path = path.rstrip("/")
    if "/threads/" in path:  # the Assistants API has a /messages of its own
        return None
    if found := _GEMINI_PATH.search(path):
        purpose = Purpose.COUNT if found[2] == "countTokens" else Purpose.TURN
        return Endpoint(replace(gemini.FORMAT, model=as_name(found[1])), purpose)
    for format in FORMATS:
        for suffix, purpose in _SUFFIXES.items():
            if path.endswith(format.turn_path + suffix):
                return Endpoint(format, purpose)
    return None


def read_reply(format: WireFormat, body: bytes) -> Reply:
    if sse.is_stream(body):
        return format.read_stream(sse.events(body))
    if isinstance(answer := decode(body), list):  # how Gemini streams unless it is asked for events
        return format.read_stream(as_objects(answer))
    return format.read_body(as_object(answer))
