"""A request body, split so that the messages seen before are neither parsed nor written again."""

from collections.abc import Callable
from typing import Any

import msgspec
import xxhash
from msgspec import Raw, Struct

from anna_tui.model.parts import Part
from anna_tui.wire import aider, opencode
from anna_tui.wire.format import Format
from anna_tui.wire.jsonio import Json, Unreadable, as_name, as_object, decode, encode

_FIELDS = msgspec.json.Decoder(dict[str, Raw])
_ITEMS = msgspec.json.Decoder(list[Raw])
_ENVELOPES = ("request", "generateContentRequest")  # Gemini's, for Code Assist and for counting tokens
_ENDING_MESSAGES = 4  # enough to reach back to the model's last reply


class Envelope(Struct, frozen=True):
    """A body that holds the request in one of its fields."""

    fields: dict[str, Raw]
    name: str


class Request(Struct, frozen=True):
    format: Format
    fields: dict[str, Raw]
    messages: list[Raw]
    parts: list[Part]
    starts: list[int]
    """For each message, the index of its first part."""
    field_ends: dict[str, int]
    """For each field of the preamble, the index after its last part."""
    envelope: Envelope | None = None
    is_from_aider: bool = False
    tails: dict[int, str] = {}
    """By index, what the agent appended to a part for this one request. The part's text leaves it out."""

    def field(self, name: str) -> Any:
        raw = self.fields.get(name) or (self.envelope.fields.get(name) if self.envelope else None)
        return None if raw is None else decode(raw)

    @property
    def model(self) -> str:
        return self.format.model or as_name(self.field("model")) or "unknown"

    @property
    def held_by_server(self) -> str | None:
        """The id under which the provider keeps the history that this request only adds to."""
        conversation, thread = self.field("conversation"), as_object(self.field("thread"))
        return as_name(
            self.field("previous_response_id")
            or as_object(conversation).get("id", conversation)
            or (thread.get("type") == "continue" and (thread.get("previous_message_id") or "thread"))
        )

    def ending(self) -> list[Json]:
        return [as_object(decode(message)) for message in self.messages[-_ENDING_MESSAGES:]]


class RequestReader:
    """Remembers recent messages by their bytes, since every request repeats the one before."""

    def __init__(self, capacity_bytes: int = 8 * 2**20) -> None:
        self._capacity = capacity_bytes
        self._size = 0
        self._recent: dict[tuple[object, int], list[Part]] = {}
        self._older: dict[tuple[object, int], list[Part]] = {}

    def read(self, format: Format, body: bytes) -> Request:
        fields, messages, envelope = _opened(body, format.history_field)
        parts: list[Part] = []
        field_ends = {}
        for name, read in format.preamble_fields.items():
            if name in fields:
                parts += self._parts(fields[name], read)
                field_ends[name] = len(parts)
        starts = []
        for message in messages:
            starts.append(len(parts))
            parts += self._parts(message, format.message_parts, must_be_object=True)
        opencode.mark_summary(parts, starts[0] if starts else 0)
        is_from_aider = aider.is_from_aider(parts)
        parts, tails = aider.reframed(parts) if is_from_aider else (parts, {})
        return Request(format, fields, messages, parts, starts, field_ends, envelope, is_from_aider, tails)

    def _parts(self, raw: Raw, read: Callable[[Any], list[Part]], must_be_object: bool = False) -> list[Part]:
        key = (read, xxhash.xxh3_128_intdigest(raw))
        if (parts := self._recent.get(key)) is not None:
            return parts
        if (parts := self._older.get(key)) is None:
            value = decode(raw)
            if must_be_object and not isinstance(value, dict):
                raise Unreadable("a message is not an object")
            parts = read(value)
        if self._size > self._capacity:
            self._older, self._recent, self._size = self._recent, {}, 0
        self._recent[key] = parts
        self._size += len(raw)
        return parts


def _opened(body: bytes, history_field: str) -> tuple[dict[str, Raw], list[Raw], Envelope | None]:
    fields, envelope = _fields(body), None
    if history_field not in fields and (name := next((n for n in _ENVELOPES if n in fields), None)):
        fields, envelope = _fields(fields[name]), Envelope(fields, name)
    return fields, _messages(fields, history_field), envelope


def _fields(body: bytes | Raw) -> dict[str, Raw]:
    try:
        return _FIELDS.decode(body)
    except (ValueError, RecursionError):  # for lone surrogates
        return {name: Raw(encode(value)) for name, value in as_object(decode(body)).items()}


def _messages(fields: dict[str, Raw], history_field: str) -> list[Raw]:
    """A history of one message may be that message alone, or just its text."""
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
