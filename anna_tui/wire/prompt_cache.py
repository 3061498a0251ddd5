"""How long a provider keeps a request's prefix, and where Anthropic's cache markers can go."""

from collections.abc import Iterable, Iterator

from anna_tui.jsonio import Json, as_object, as_objects, decode, value_at
from anna_tui.model.money import AUTOMATIC_CACHE_SECONDS, LONG_CACHE_SECONDS, SHORT_CACHE_SECONDS
from anna_tui.model.parts import Kind, Part
from anna_tui.wire.request import Request

_MOST_MARKERS = 4
_MARKER = b'"cache_control"'
_STATED_LIFETIMES = {"in_memory": SHORT_CACHE_SECONDS, "12h": 43_200}


def cache_seconds(request: Request) -> int:
    """The lifetime that the request asks for its prefix, or 0 if it asks for no caching."""
    if markers := _markers(request):
        is_long = any(marker.get("ttl") == "1h" for marker in markers)
        return LONG_CACHE_SECONDS if is_long else SHORT_CACHE_SECONDS
    if request.format.uses_cache_markers or "claude" in request.model.lower():
        return 0
    stated = value_at(request.field("prompt_cache_options"), "ttl") or request.field("prompt_cache_retention")
    return _STATED_LIFETIMES.get(str(stated), AUTOMATIC_CACHE_SECONDS)


def _markers(request: Request) -> list[Json]:
    """The markers that cover some of the history, or else the last one before it."""
    found = [as_object(request.field("cache_control"))]
    for raw in request.messages:
        if _MARKER in bytes(raw) and (message := as_object(decode(raw))).get("role") != "system":
            found += _markers_in(message)
    return [*filter(None, found)] or [*filter(None, [_first_marker(reversed(request.parts))])]


def _markers_in(holder: Json) -> Iterator[Json]:
    yield as_object(holder.get("cache_control"))
    for inner in (*as_objects(holder.get("content")), *as_objects(holder.get("tool_calls"))):
        yield from _markers_in(inner)


def has_spare_marker(request: Request) -> bool:
    return sum(bytes(raw).count(_MARKER) for raw in request.fields.values()) < _MOST_MARKERS


def spare_marker(request: Request, before: int) -> tuple[int, Json] | None:
    """A part to mark and its marker, so that the history before a change is still read from the cache.

    A marker only finds entries a few blocks back, and the agent's own is at the far end.
    """
    if not request.format.uses_cache_markers or not has_spare_marker(request):
        return None
    parts = request.parts
    markable = (i for i in reversed(range(request.starts[0], before)) if parts[i].kind is not Kind.THINKING)
    # With the lifetime of the next one, since a longer lifetime may not follow a shorter.
    marker = _first_marker(parts[before:]) or as_object(request.field("cache_control"))
    index = next(markable, None)
    return (index, marker) if index is not None and marker and not _first_marker([parts[index]]) else None


def _first_marker(parts: Iterable[Part]) -> Json:
    return next((marker for part in parts for marker in _markers_in(as_object(part.raw)) if marker), {})
