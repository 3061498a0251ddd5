"""Splits a body into its fields and messages, without scanning what an earlier body began with too."""

import msgspec
from msgspec import Raw, Struct

from anna_tui.jsonio import Unreadable, as_object, decode, encode
from anna_tui.wire.format import WireFormat

_FIELDS = msgspec.json.Decoder(dict[str, Raw])
_ITEMS = msgspec.json.Decoder(list[Raw])
_UNSETTLED = 8  # agents change the last few messages, as by moving a cache marker
_STAND_IN = b"[0"


class Envelope(Struct, frozen=True):
    """A body that holds the request in one of its fields."""

    fields: dict[str, Raw]
    name: str


class BodyLayout(Struct, frozen=True):
    """Where the history is in a body."""

    body: bytes
    start: int
    ends: list[int]
    """For each message, the offset after it."""
    messages: list[Raw]


class Split(Struct, frozen=True):
    fields: dict[str, Raw]
    messages: list[Raw]
    envelope: Envelope | None
    layout: BodyLayout | None
    """Where the messages are, unless they are not the body's own bytes."""
    shared: int = 0
    """How many of the messages are the earlier body's."""


def split(body: bytes, format: WireFormat) -> Split:
    fields, envelope = _opened(body, format)
    messages = _messages(fields, format.history_field)
    start = body.find(history := fields[format.history_field])
    is_certain = start >= 0 and body.startswith(b"[", start) and body.find(history, start + 1) < 0
    layout = _extended(BodyLayout(body, start, [], []), messages) if is_certain else None
    return Split(fields, layout.messages if layout else messages, envelope, layout)


def split_after(earlier: BodyLayout, body: bytes, format: WireFormat) -> Split | None:
    """Splits only the new end of a body. None unless it is the earlier one with a new end."""
    if not (shared := _shared_messages(earlier, body)):
        return None
    view, start, cut = memoryview(body), earlier.start, earlier.ends[shared - 1]
    fields, envelope = _opened(b"".join((view[:start], _STAND_IN, view[cut:])), format)
    history = bytes(fields.get(format.history_field, b""))
    if not history.startswith(_STAND_IN) or not body.startswith(history[len(_STAND_IN) :], cut):
        return None
    stand_in, *new = _messages(fields, format.history_field)
    known = BodyLayout(body, start, earlier.ends[:shared], earlier.messages[:shared])
    if bytes(stand_in) != _STAND_IN[1:] or not (layout := _extended(known, new)):
        return None
    fields[format.history_field] = Raw(view[start : cut + len(history) - len(_STAND_IN)])
    return Split(fields, layout.messages, envelope, layout, shared)


def _shared_messages(earlier: BodyLayout, body: bytes) -> int:
    view, ends = memoryview(earlier.body), earlier.ends
    shared = max(1, len(ends) - _UNSETTLED)
    if not ends or not body.startswith(view[: ends[shared - 1]]):
        return 0
    while shared < len(ends) and body.startswith(view[ends[shared - 1] : ends[shared]], ends[shared - 1]):
        shared += 1
    return shared


def _extended(layout: BodyLayout, new: list[Raw]) -> BodyLayout | None:
    body, ends = layout.body, list(layout.ends)
    for message in new:
        at = body.find(b"{", ends[-1] if ends else layout.start)
        if at < 0 or not body.startswith(message, at):
            return None
        ends.append(at + len(message))
    # As copies, or each would keep alive the whole body that it first came in.
    return BodyLayout(body, layout.start, ends, layout.messages + [message.copy() for message in new])


def _opened(body: bytes, format: WireFormat) -> tuple[dict[str, Raw], Envelope | None]:
    fields = _fields(body)
    if format.history_field not in fields and (name := next(filter(fields.get, format.envelopes), None)):
        return _fields(fields[name]), Envelope(fields, name)
    return fields, None


def _fields(body: bytes | Raw) -> dict[str, Raw]:
    try:
        return _FIELDS.decode(body)
    except (ValueError, RecursionError):  # for lone surrogates
        return {name: Raw(encode(value)) for name, value in as_object(decode(body)).items()}


def _messages(fields: dict[str, Raw], history_field: str) -> list[Raw]:
    """The history as a list. A history of one message may be that message alone, or just its text."""
    raw = fields.get(history_field, Raw(b"null"))
    try:
        return _ITEMS.decode(raw)
    except (ValueError, RecursionError):
        history = decode(raw)
    if isinstance(history, str):
        history = [{"role": "user", "content": history}]
    elif "parts" in as_object(history):
        history = [history]
    if not isinstance(history, list):
        raise Unreadable(f"it has no list of {history_field}")
    return [Raw(encode(message)) for message in history]
