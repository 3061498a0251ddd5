"""What is kept from one request for the next, within a limit."""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

Kept = TypeVar("Kept")
_LIFETIME = 64  # what has not been renewed while this many others were put has probably ended


class Recent(Generic[Kept]):
    """The oldest go first. The newest stays whatever its size, since a large request gains most."""

    def __init__(self, capacity_bytes: int = 8 * 2**20) -> None:
        self._capacity = capacity_bytes
        self._size = 0
        self._puts = 0
        self._entries: dict[Hashable, tuple[Kept, int, int]] = {}
        """Each with its size, and the count of puts at its own."""

    def newest_first(self) -> Iterator[Kept]:
        return (kept for kept, _, _ in reversed(self._entries.values()))

    def get(self, key: Hashable) -> Kept | None:
        return self._entries[key][0] if key in self._entries else None

    def take(self, key: Hashable) -> Kept | None:
        kept, size, _ = self._entries.pop(key, (None, 0, 0))
        self._size -= size
        return kept

    def put(self, key: Hashable, kept: Kept, size: int) -> None:
        self.take(key)
        self._size, self._puts = self._size + size, self._puts + 1
        while self._entries:
            oldest, (_, _, put_at) = next(iter(self._entries.items()))
            if self._size <= self._capacity and self._puts - put_at < _LIFETIME:
                break
            self.take(oldest)
        self._entries[key] = kept, size, self._puts
