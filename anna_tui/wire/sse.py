"""Server-sent events."""

import re

from anna_tui.jsonio import Json, object_in

_LINE_END = re.compile(r"\r\n|\r|\n")


def is_stream(body: bytes) -> bool:
    return body.lstrip()[:6].startswith((b"event:", b"data:", b"id:", b":"))


def events(body: bytes) -> list[Json]:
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
