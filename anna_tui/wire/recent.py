"""What is kept from one request for the next, within a limit."""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

Kept = TypeVar("Kept")
_MOST_ENTRIES = 64


class Recent(Generic[Kept]):
    """The oldest go first. The newest stays whatever its size, since a large request gains most."""

    def __init__(self, capacity_bytes: int = 8 * 2**20) -> None:
        self._capacity = capacity_bytes
        self._size = 0
        self._entries: dict[Hashable, tuple[Kept, int]] = {}

    def newest_first(self) -> Iterator[tuple[Hashable, Kept]]:
        return ((key, kept) for key, (kept, _) in reversed(self._entries.items()))

    def take(self, key: Hashable) -> Kept | None:
        kept, size = self._entries.pop(key, (None, 0))
        self._size -= size
        return kept

    def put(self, key: Hashable, kept: Kept, size: int) -> None:
        self.take(key)
        while self._entries and (self._size + size > self._capacity or len(self._entries) >= _MOST_ENTRIES):
            self.take(next(iter(self._entries)))
        self._entries[key] = kept, size
        self._size += size
