"""A part's JSON, made fit for storage: redacted, and without a second copy of its text."""

import re
from typing import Any

from anna_tui.model.blocks import Content
from anna_tui.model.parts import Kind, Part
from anna_tui.redact import redact
from anna_tui.wire.gemini import SIGNATURE_FIELDS
from anna_tui.wire.jsonio import as_object, decode, encode, object_in
from anna_tui.wire.revising import arguments_field

_REFERENCE = "$text"
_SHORTEST_REFERENCE = 40
_MAX_DEPTH = 64
_SEALED_FIELDS = ("signature", "encrypted_content", *SIGNATURE_FIELDS)
_BASE64 = re.compile(r"(?:data:[\w/+.;-]+,)?[A-Za-z0-9+/]{1000,}={0,2}")


def content_of(part: Part) -> Content:
    text = redact(part.text)
    if part.kind is Kind.TOOL_DEFINITION:  # its text is its JSON
        return Content(text, "")
    return Content(text, encode(_without_text(part.raw, "", text, 0)).decode())


def raw_json(content: Content) -> Any:
    if not content.shape:
        return decode(content.text)
    return _with_text(decode(content.shape), content.text)


def arguments_in(call: Any) -> Any:
    """Of a stored tool call: an object, or a custom tool's free text."""
    holder, field = arguments_field(as_object(call))
    given = holder.get(field)
    return object_in(given) or (given if isinstance(given, str) else as_object(given))


def redacted(value: Any) -> Any:
    """A JSON value as it would come back from the store."""
    return _without_text(value, "", "", 0)


def _without_text(value: Any, field: str, text: str, depth: int) -> Any:
    if depth > _MAX_DEPTH:
        return "[nested too deeply to store]"
    if isinstance(value, dict):
        return {redact(name): _without_text(item, name, text, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_text(item, field, text, depth + 1) for item in value]
    return _stored_string(value, field, text) if isinstance(value, str) else value


def _stored_string(value: str, field: str, text: str) -> Any:
    if field in _SEALED_FIELDS:  # only the provider can read these, and they outweigh all the text
        return f"[{len(value)} sealed characters]"
    if (start := text.find(value)) < 0:
        if _BASE64.fullmatch(value):
            return value
        # With its field's name, since that is what shows some values to be secret.
        value = redact(f"{field}: {value}").removeprefix(f"{field}: ")
        start = text.find(value)
    return {_REFERENCE: [start, len(value)]} if start >= 0 and len(value) >= _SHORTEST_REFERENCE else value


def _with_text(value: Any, text: str) -> Any:
    match value:
        case {"$text": [int(start), int(length)]}:
            return text[start : start + length]
        case dict():
            return {name: _with_text(item, text) for name, item in value.items()}
        case list():
            return [_with_text(item, text) for item in value]
    return value
