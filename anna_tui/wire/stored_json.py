"""A part's JSON, made fit for storage: redacted, and without a second copy of its text."""

from typing import Any

from anna_tui.jsonio import as_object, decode, encode, object_in
from anna_tui.model.blocks import Content, Exposure
from anna_tui.model.parts import Kind, Part
from anna_tui.redact import encodable, redact, redact_short, secrets_in
from anna_tui.redact.placeholders import Secret, replaced
from anna_tui.regexes import Regex
from anna_tui.wire.endpoints import FORMATS
from anna_tui.wire.rewrite import arguments_field

_REFERENCE = "$text"
_SHORTEST_REFERENCE = 40
_MAX_DEPTH = 64
_SEALED_FIELDS = (
    "signature",
    "encrypted_content",
    *(name for each in FORMATS for name in each.signature_fields),
)
_SEALED = Regex(r"\[\d+ sealed characters\]")
_PROTOCOL_FIELDS = ("type", "role", "status", "id", "call_id", "tool_use_id", "tool_call_id")
_NAME = Regex(r"[a-z_]+|(?:toolu|call|fc|ctc|msg|rs)_[A-Za-z0-9_]+")
_BASE64 = Regex(r"(?:data:[\w/+.;-]+,)?[A-Za-z0-9+/]{1000,}={0,2}")


class _RedactedText:
    """A part's text before and after redaction, with which the strings in its JSON are compared."""

    def __init__(self, real: str, exposure: Exposure | None) -> None:
        self.real, self.exposure = encodable(real), exposure
        self.secrets = secrets_in(self.real, exposure)
        self.stored = replaced(self.real, self.secrets)

    def redact(self, value: str, field: str) -> str:
        """Redacts a string. A piece of the text loses the same spans, as a secret's sign may be outside."""
        if self.secrets and (start := self.real.find(value)) >= 0:
            end = start + len(value)
            within = (each for each in self.secrets if each.start < end and each.end > start)
            return replaced(value, (Secret(max(0, s.start - start), s.end - start, s.kind) for s in within))
        if field in _PROTOCOL_FIELDS and _NAME.fullmatch(value):
            return value
        # With its field's name, since that is what shows some values to be secret.
        redact_field = redact_short if len(value) < _SHORTEST_REFERENCE else redact
        return redact_field(f"{field}: {value}", self.exposure).removeprefix(f"{field}: ")


def content_of(part: Part, exposure: Exposure | None = None) -> Content:
    text = _RedactedText(part.text, exposure)
    if part.kind is Kind.TOOL_DEFINITION:  # its text is its JSON, and has to stay JSON
        return Content(encode(redacted(decode(text.real))).decode() if text.secrets else text.stored, "")
    return Content(text.stored, encode(_without_text(part.raw, "", text, 0)).decode())


def raw_json(content: Content) -> Any:
    if not content.shape:
        return decode(content.text)
    return _with_text(decode(content.shape), content.text)


def arguments_in(call: Any) -> Any:
    """A stored tool call's arguments: an object, or a custom tool's free text."""
    holder, field = arguments_field(as_object(call))
    given = holder.get(field)
    return object_in(given) or (given if isinstance(given, str) else as_object(given))


def redacted(value: Any, exposure: Exposure | None = None) -> Any:
    """A JSON value as it would come back from the store."""
    return _without_text(value, "", _RedactedText("", exposure), 0)


def _without_text(value: Any, field: str, text: _RedactedText, depth: int) -> Any:
    if depth > _MAX_DEPTH:
        return "[nested too deeply to store]"
    if isinstance(value, dict):
        return {
            redact_short(name): _without_text(item, name, text, depth + 1) for name, item in value.items()
        }
    if isinstance(value, list):
        return [_without_text(item, field, text, depth + 1) for item in value]
    return _stored_string(value, field, text) if isinstance(value, str) else value


def _stored_string(value: str, field: str, text: _RedactedText) -> Any:
    if field in _SEALED_FIELDS:  # only the provider can read these, and they outweigh all the text
        return value if _SEALED.fullmatch(value) else f"[{len(value)} sealed characters]"
    if (start := text.stored.find(value)) < 0:
        if _BASE64.fullmatch(value) and value not in text.real:
            return value
        value = text.redact(value, field)
        start = text.stored.find(value)
    return {_REFERENCE: [start, len(value)]} if start >= 0 and len(value) >= _SHORTEST_REFERENCE else value


def _with_text(value: Any, text: str) -> Any:
    if isinstance(value, list):
        return [_with_text(item, text) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get(_REFERENCE):
        case [int(start), int(length)]:
            return text[start : start + length]
    return {name: _with_text(item, text) for name, item in value.items()}
