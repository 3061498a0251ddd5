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


class Endpoint(Struct, frozen=True):
    format: WireFormat
    purpose: Purpose


def endpoint_of(path: str) -> Endpoint | None:
    """The format and purpose of a path. Gateways add their own prefixes, so only the ending counts."""
    for format in FORMATS:
        for ending, purpose in format.paths.items():
            if found := re.search(rf"{ending}/*\Z", path):
                model = as_name(found.groupdict().get("model"))
                return Endpoint(replace(format, model=model) if model else format, purpose)
    return None


def read_reply(format: WireFormat, body: bytes) -> Reply:
    if sse.is_stream(body):
        return format.read_stream(sse.events(body))
    if isinstance(answer := decode(body), list):  # how Gemini streams unless it is asked for events
        return format.read_stream(as_objects(answer))
    return format.read_body(as_object(answer))
