"""A request body, split so that the messages seen before are neither parsed nor written again."""

from collections.abc import Callable, Hashable
from typing import Any

import xxhash
from cachetools import Cache, LRUCache
from msgspec import Raw, Struct

from anna_tui.jsonio import Json, Unreadable, as_name, as_object, decode
from anna_tui.model.parts import Part
from anna_tui.wire import aider
from anna_tui.wire.authorship import mark_summary, with_files_marked
from anna_tui.wire.format import WireFormat
from anna_tui.wire.recent import request_cache
from anna_tui.wire.split import BodyLayout, Envelope, Split, split, split_after

_ENDING_MESSAGES = 4  # enough to reach back to the model's last reply

_PARSED_BYTES = 4 * 2**20
_LEAST_PARSED_BYTES = 2**11  # what the objects of even the shortest message take


class Request(Struct, frozen=True):
    format: WireFormat
    fields: dict[str, Raw]
    messages: list[Raw]
    parts: list[Part]
    starts: list[int]
    """For each message, the index of its first part."""
    field_ends: dict[str, int]
    """For each field of the preamble, the index after its last part."""
    envelope: Envelope | None = None
    agent: str | None = None
    """The agent that its prompt shows, for one that has no headers of its own."""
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


class _History(Struct, frozen=True):
    """The messages of one request, as they were read."""

    read: Callable[[Any], list[Part]]
    layout: BodyLayout
    parts: list[Part]
    starts: list[int]
    """The index of each message's first part, and then the index after the last part."""


class _Parsed(Struct, frozen=True):
    parts: list[Part]
    size: int


class RequestReader:
    """Parses requests, and remembers recent messages by their bytes, since each repeats the one before."""

    def __init__(self) -> None:
        self._parsed = LRUCache[tuple[object, int], _Parsed](
            _PARSED_BYTES, getsizeof=lambda parsed: min(max(_LEAST_PARSED_BYTES, parsed.size), _PARSED_BYTES)
        )
        self._histories: Cache[Hashable, _History] = request_cache(lambda kept: len(kept.layout.body))

    def read(self, format: WireFormat, body: bytes, *, will_continue: bool = True) -> Request:
        found, earlier = self._split(format, body)
        fields, messages, envelope = found.fields, found.messages, found.envelope
        parts: list[Part] = []
        field_ends = {}
        for name, read in format.preamble_fields.items():
            if name in fields:
                parts += self._parts(fields[name], read)
                field_ends[name] = len(parts)
        starts = [len(parts)]
        if earlier:
            starts = earlier.starts[: found.shared + 1]
            shift = len(parts) - starts[0]
            parts += earlier.parts[starts[0] : starts[-1]]
            starts = [start + shift for start in starts] if shift else starts
        for message in messages[found.shared :]:
            parts += self._parts(message, format.message_parts, is_message=True)
            starts.append(len(parts))
        if found.layout and will_continue:
            if earlier and found.shared * 2 >= len(earlier.layout.ends):  # or the two merely open alike
                self._histories.pop(id(earlier), None)
            history = _History(format.message_parts, found.layout, list(parts), starts)
            self._histories[id(history)] = history
        starts = starts[:-1]
        mark_summary(parts, starts[0] if starts else 0)
        agent = aider.agent_in(parts)
        parts, tails = aider.reframed(parts) if agent else (parts, {})
        return Request(format, fields, messages, parts, starts, field_ends, envelope, agent, tails)

    def _split(self, format: WireFormat, body: bytes) -> tuple[Split, _History | None]:
        for earlier in reversed(list(self._histories.values())):
            if earlier.read is format.message_parts and (found := split_after(earlier.layout, body, format)):
                return found, earlier
        return split(body, format), None

    def _parts(self, raw: Raw, read: Callable[[Any], list[Part]], is_message: bool = False) -> list[Part]:
        key = (read, xxhash.xxh3_128_intdigest(raw))
        if (parsed := self._parsed.get(key)) is None:
            value = decode(raw)
            if is_message and not isinstance(value, dict):
                raise Unreadable("a message is not an object")
            parts = with_files_marked(read(value)) if is_message else read(value)
            parsed = self._parsed[key] = _Parsed(parts, len(raw))
        return parsed.parts
