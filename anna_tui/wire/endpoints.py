"""Which format a request's path speaks, and how to read the answer."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.jsonio import Json, as_name, as_object, as_objects, decode, object_in
from anna_tui.model.turns import Purpose
from anna_tui.regexes import Regex
from anna_tui.wire.format import Reply, WireFormat
from anna_tui.wire.providers import anthropic, gemini, openai_chat, openai_responses

FORMATS = (anthropic.FORMAT, openai_responses.FORMAT, openai_chat.FORMAT, gemini.FORMAT)
_LINE_END = Regex(r"\r\n|\r|\n")


class Endpoint(Struct, frozen=True):
    format: WireFormat
    purpose: Purpose


@lru_cache
def endpoint_of(path: str) -> Endpoint | None:
    """The format and purpose of a path. Gateways add their own prefixes, so only the ending counts."""
    for format in FORMATS:
        for ending, purpose in format.paths.items():
            if found := re.search(rf"{ending}/*\Z", path):
                model = as_name(found.groupdict().get("model"))
                return Endpoint(replace(format, model=model) if model else format, purpose)
    return None


def read_reply(format: WireFormat, body: bytes) -> Reply:
    if body.lstrip()[:6].startswith((b"event:", b"data:", b"id:", b":")):
        return format.read_stream(server_sent_events(body))
    if isinstance(answer := decode(body), list):  # how Gemini streams unless it is asked for events
        return format.read_stream(as_objects(answer))
    return format.read_body(as_object(answer))


def server_sent_events(body: bytes) -> list[Json]:
    """The events that carry a JSON object. Pings, `[DONE]` and a torn last event carry none."""
    found: list[Json] = []
    data: list[str] = []
    for line in [*_LINE_END.split(body.decode(errors="replace")), ""]:
        if line.startswith("data:"):
            data.append(line[5:])
        elif not line and data:
            if event := object_in("\n".join(data)):
                found.append(event)
            data = []
    return found
