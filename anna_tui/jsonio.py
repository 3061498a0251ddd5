"""JSON as agents write it, and tolerant access to what it holds."""

import json
from typing import Any

import msgspec

Json = dict[str, Any]


class Unreadable(ValueError):
    """The bytes are not what their format promises."""


def decode(data: bytes | str | msgspec.Raw) -> Any:
    try:
        try:
            return msgspec.json.decode(data)
        except ValueError:
            # msgspec rejects lone surrogates, which agents do send.
            return json.loads(data if isinstance(data, str) else bytes(data).decode(errors="surrogatepass"))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not JSON ({error})") from None


def encode(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, separators=(",", ":")).encode()


def object_in(text: Any) -> Json:
    """The object that a string spells, or an empty one if it spells none."""
    if not isinstance(text, str) or not text.lstrip().startswith("{"):
        return {}
    try:
        return as_object(decode(text))
    except Unreadable:
        return {}


def value_at(value: Any, *names: str) -> Any:
    """The value in nested objects, or None if one on the way is missing or is no object."""
    for name in names:
        value = as_object(value).get(name)
    return value


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_name(value: Any) -> str | None:
    """A string that is safe to store as an id or a name."""
    return as_text(value).encode(errors="replace").decode() or None


def as_count(value: Any) -> int:
    if isinstance(value, str) and value.isdecimal() and len(value) < 15:
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**48 else 0
