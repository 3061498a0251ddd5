"""The limits on what is kept from one request for the next."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from cachetools import TTLCache

Kept = TypeVar("Kept")
CAPACITY_BYTES = 8 * 2**20
MOST_ENTRIES = 64
_LIFETIME_SECONDS = 600  # a conversation that has been silent for this long has probably ended


def request_cache(size_of: Callable[[Kept], int]) -> TTLCache[Hashable, Kept]:
    """A cache bounded in bytes and entries. It takes an entry of any size, since a large one gains most."""
    least = CAPACITY_BYTES // MOST_ENTRIES
    return TTLCache(
        CAPACITY_BYTES,
        _LIFETIME_SECONDS,
        getsizeof=lambda kept: min(max(least, size_of(kept)), CAPACITY_BYTES),
    )
