"""How long a provider keeps a prompt: surely, and at most."""

from typing import NamedTuple

from anna_tui.context.models import claude_version, gpt_version, is_other_than_claude
from anna_tui.model.money import AUTOMATIC_CACHE_SECONDS, LONG_CACHE_SECONDS, SHORT_CACHE_SECONDS

_DAY = 86_400


class CacheLife(NamedTuple):
    """Seconds from a prompt's last use. Between the two, nobody can tell whether it is still cached."""

    least: int
    most: int


def cache_life(model: str, cache_seconds: int) -> CacheLife:
    """The life of a call's prompt. Only a marker's is exact: what is cached unasked may stay longer."""
    if cache_seconds in (0, SHORT_CACHE_SECONDS, LONG_CACHE_SECONDS) and not is_other_than_claude(model):
        return CacheLife(cache_seconds, cache_seconds)
    if claude_version(model):  # a gateway has set markers of its own
        return CacheLife(SHORT_CACHE_SECONDS, LONG_CACHE_SECONDS)
    most = 7 * _DAY if "deepseek" in model.lower() else _DAY  # it speaks of "a few days"
    return CacheLife(cache_seconds if gpt_version(model) else 0, most)


def usual_cache_seconds(model: str) -> int:
    """The lifetime to presume for a call whose source names none."""
    return SHORT_CACHE_SECONDS if claude_version(model) else AUTOMATIC_CACHE_SECONDS
