"""Writes a request again with some of its parts changed. Untouched messages keep their bytes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Raw, Struct

from anna_tui.jsonio import Json, as_object, decode, encode, object_in
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.wire import prompt_cache
from anna_tui.wire.endpoints import FORMATS
from anna_tui.wire.format import WireFormat
from anna_tui.wire.parts import elements_of
from anna_tui.wire.request import Request

BINDING_BETA = "thinking-binding-controls-2026-08-01"
_MERELY_READ = ("refusal", "search_result")
_CHANGEABLE = {
    Kind.TOOL_CALL: ("tool_use", "function_call", "custom_tool_call", "function", "custom", None),
    Kind.TOOL_RESULT: ("tool_result", "function_call_output", "custom_tool_call_output", None),
}


class Revision(Struct, frozen=True):
    """The changes to make to a request. Parts are named by their index in it."""

    texts: Mapping[int, str] = {}
    """The parts' new texts. An empty one takes its part out."""
    additions: tuple[tuple[int, str], ...] = ()
    """Texts to add, each after its part."""
    binds: bool = False
    """Asks Anthropic to leave out thinking whose prefix has changed, in place of refusing the request."""
    cache_before: int | None = None
    """Spends a spare cache marker on the history before this part."""
    bridges: bool = False
    """Puts a reply between a tool's message and an addition after it."""


_Pieces = list[Raw | bytes]
"""Pieces of a body, joined once at the end: an encoder would copy it all whenever its buffer grew."""
Written = dict[tuple[object, ...], tuple[Raw, list[Raw]]]
"""By what was done to a message, that message and what it became."""


def is_changeable(kind: Kind, raw: Any, text: str) -> bool:
    """Whether text can take a part's place.

    The provider's own tools have results that it checks, and calls of a fixed shape. A block such as
    `tool_addition` or `container_upload`, whose text is its own JSON, does something that no text would.
    """
    shape = as_object(raw).get("type")
    if kind in _CHANGEABLE:
        return shape in _CHANGEABLE[kind]
    if shape is None:
        return not any(format.is_providers_own(as_object(raw)) for format in FORMATS)
    return "text" in raw or shape in _MERELY_READ or object_in(text).get("type") != shape


def arguments_field(call: Json) -> tuple[Json, str]:
    """The object and the field that hold a call's arguments. A stored call may be in any format."""
    for format in FORMATS:
        if found := format.find_arguments(call):
            return found
    holder = as_object(call.get("function") or call.get("custom")) or call
    return holder, "arguments" if "arguments" in holder else "input"


def takes_free_text(call: Json) -> bool:
    holder, field = arguments_field(call)
    return field == "input" and isinstance(holder.get(field), str)


def can_bind(request: Request) -> bool:
    return as_object(request.field("thinking")).get("type", "adaptive") in ("adaptive", "enabled")


def revised(request: Request, revision: Revision, written: Written | None = None) -> bytes:
    """The request's body with the changes. `written` is the cache of the session's rewritten messages."""
    fields = _as_pieces(request.fields)
    start = 0
    for name, read in request.format.preamble_fields.items():
        stop = request.field_ends.get(name, start)
        if texts := _texts_between(request, revision, start, stop):
            fields[name] = [encode(_substituted(request, request.field(name), read, texts))]
        start = stop
    if revision.binds:
        binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        fields["thinking"] = [encode({"type": "adaptive"} | as_object(request.field("thinking")) | binding)]
    messages = _revised_messages(request, revision, {} if written is None else written)
    separated: _Pieces = [b","] * (2 * len(messages) - 1)
    separated[::2] = messages
    fields[request.format.history_field] = [b"[", *separated, b"]"]
    if request.envelope:
        fields = _as_pieces(request.envelope.fields) | {request.envelope.name: _object_of(fields)}
    return b"".join(_object_of(fields))


def _as_pieces(fields: Mapping[str, Raw]) -> dict[str, _Pieces]:
    return {name: [raw] for name, raw in fields.items()}


def _object_of(fields: Mapping[str, _Pieces]) -> _Pieces:
    pieces: _Pieces = []
    for name, value in fields.items():
        pieces += (b"," if pieces else b"{", encode(name), b":", *value)
    return [*pieces, b"}"]


class _Changes(Struct):
    """The changes to one message. Parts are named by their index in it."""

    texts: dict[int, str] = {}
    additions: list[tuple[int, str]] = []
    marker: tuple[int, Json] | None = None


def _revised_messages(request: Request, revision: Revision, written: Written) -> list[Raw]:
    messages, earlier = list(request.messages), written.copy()
    written.clear()
    # From the back, so that the places still to be visited stay where they were.
    for at, changes in sorted(_by_message(request, revision).items(), reverse=True):
        key = at, revision.bridges, *changes.texts.items(), None, *changes.additions
        original, replacement = earlier.get(key, (None, []))
        if original is not messages[at] or changes.marker:
            replacement = _revised_message(request, messages[at], changes, revision.bridges)
        if not changes.marker:
            written[key] = messages[at], replacement
        messages[at : at + 1] = replacement
    return messages


def _by_message(request: Request, revision: Revision) -> dict[int, _Changes]:
    starts, found = request.starts, defaultdict[int, _Changes](_Changes)
    for index, text in revision.texts.items():
        if (at := bisect_right(starts, index) - 1) >= 0:
            found[at].texts[index - starts[at]] = text + request.tails.get(index, "")
    for index, text in revision.additions:
        if (at := bisect_right(starts, index) - 1) >= 0:
            found[at].additions.append((index - starts[at], text))
    if revision.cache_before is not None and (
        marked := prompt_cache.spare_marker(request, revision.cache_before)
    ):
        at = bisect_right(starts, marked[0]) - 1
        found[at].marker = marked[0] - starts[at], marked[1]
    return found


def _revised_message(request: Request, original: Raw, changes: _Changes, bridges: bool) -> list[Raw]:
    message = as_object(decode(original))
    if changes.marker:
        message["content"] = elements_of(message["content"])
        message["content"][changes.marker[0]]["cache_control"] = changes.marker[1]
    if changes.texts:
        message = _substituted(request, message, request.format.message_parts, changes.texts)
    replacement = [message]
    for index in sorted({index for index, _ in changes.additions}, reverse=True):
        added = [text for after, text in changes.additions if after == index]
        replacement[:1] = request.format.insert(replacement[0], index, added)
    return [Raw(encode(each)) for each in (request.format.bridge(replacement) if bridges else replacement)]


def _texts_between(request: Request, revision: Revision, start: int, stop: int) -> dict[int, str]:
    within = ((index, text) for index, text in revision.texts.items() if start <= index < stop)
    return {index - start: text + request.tails.get(index, "") for index, text in within}


def _substituted(
    request: Request, value: Any, read: Callable[[Any], list[Part]], texts: Mapping[int, str]
) -> Any:
    """`value` with new texts. Each part's `raw` is its own object inside it, and is changed in place."""
    if isinstance(value, str):
        return texts[0]
    parts = read(value)
    for index, text in texts.items():
        part = parts[index]
        if not text:
            _remove(request.format, value, part.raw)
        elif part.kind is Kind.TOOL_CALL:
            holder, field = arguments_field(part.raw)
            holder[field] = text if isinstance(holder.get(field), str) else object_in(text)
        elif part.kind is Kind.TOOL_RESULT:
            request.format.replace_result(part.raw, text)
        elif isinstance(as_object(value).get("content"), str):
            value["content"] = text
        else:
            lasting = ("cache_control", *request.format.signature_fields)
            kept = {name: part.raw[name] for name in lasting if name in part.raw}
            part.raw.clear()
            part.raw.update(request.format.text_element(part.role, text) | kept)
    if as_object(value).get("content") == [] and parts[0].role is Role.ASSISTANT:  # it held only thinking
        value["content"] = [request.format.text_element(Role.ASSISTANT, "(thinking left out)")]
    return value


def _remove(format: WireFormat, value: Any, target: Json) -> None:
    """Takes an element out. Its cache marker passes to the one before, and an emptied group goes too."""
    items = value if isinstance(value, list) else _members(format, value) or value.get("content") or []
    for index, item in enumerate(items):
        if item is target:
            del items[index]
            if index and "cache_control" in target and not items[index - 1].get("defer_loading"):
                items[index - 1]["cache_control"] = target["cache_control"]
            return
        if members := _members(format, as_object(item)):
            _remove(format, members, target)
            if not members:
                del items[index]
                return


def _members(format: WireFormat, group: Json) -> list[Any]:
    members = format.group_members(group)
    return members if isinstance(members, list) else []
