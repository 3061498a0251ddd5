"""How long a provider keeps a request's prefix, and where Anthropic's cache markers can go."""

from collections.abc import Iterable

from anna_tui.jsonio import Json, as_object, as_objects, value_at
from anna_tui.model.money import LONG_CACHE_SECONDS
from anna_tui.model.parts import Kind, Part
from anna_tui.wire.request import Request

SHORT_CACHE_SECONDS = 300
AUTOMATIC_CACHE_SECONDS = 1800
_MOST_MARKERS = 4
_STATED_LIFETIMES = {"30m": 1800, "12h": 43_200, "24h": 86_400}


def cache_seconds(request: Request) -> int:
    """How long the provider will keep the request's prefix, or 0 if it asks for no caching."""
    if not request.format.uses_cache_markers:
        stated = value_at(request.field("prompt_cache_options"), "ttl")
        stated = stated or request.field("prompt_cache_retention")
        return _STATED_LIFETIMES.get(str(stated), AUTOMATIC_CACHE_SECONDS)
    last = as_object(request.field("cache_control")) or _first_marker(reversed(request.parts))
    if not last:
        return 0
    return LONG_CACHE_SECONDS if last.get("ttl") == "1h" else SHORT_CACHE_SECONDS


def has_spare_marker(request: Request) -> bool:
    return sum(bytes(raw).count(b'"cache_control"') for raw in request.fields.values()) < _MOST_MARKERS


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
    for part in parts:
        raw = as_object(part.raw)
        for holder in (raw, *as_objects(raw.get("content"))):
            if marker := as_object(holder.get("cache_control")):
                return marker
    return {}
