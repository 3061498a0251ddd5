"""Names for the places in a context: keys for blocks, and prefix hashes for histories."""

from collections import Counter
from collections.abc import Container, Iterable
from itertools import count

from anna_tui.model.parts import KeyedPart, Kind, Part, Role
from anna_tui.wire.parts import digest


class Numbering:
    """Hands out keys, counting the repeats of each identity."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def add(self, part: Part) -> KeyedPart:
        self._seen[part.identity] = count = self._seen.get(part.identity, 0) + 1
        return KeyedPart(f"{part.identity}#{count}", part)

    def remove(self, occurrences: Iterable[KeyedPart]) -> None:
        """Forget the newest occurrences, so that their keys can be given again."""
        self._seen.subtract(occurrence.part.identity for occurrence in occurrences)


def unused_key(part: Part, given: Container[str]) -> str:
    """The key that a numbering would give the part, after giving those keys."""
    return next(key for number in count(1) if (key := f"{part.identity}#{number}") not in given)


def in_conversation(part: Part) -> bool:
    """Whether a part counts towards prefix hashes. Agents reword system text and strip thinking."""
    return part.role is not Role.SYSTEM and part.kind is not Kind.THINKING


def prefix_hashes(parts: Iterable[Part], start: str = "") -> dict[str, int]:
    """A fingerprint of the conversation up to each of its parts, with that part's index.

    Two requests share a prefix hash exactly when they share the history that leads to it.
    """
    found, prefix_hash = {}, start
    for index, part in enumerate(parts):
        if in_conversation(part):
            prefix_hash = digest(prefix_hash, part.identity)
            found[prefix_hash] = index
    return found


def in_held_history(occurrence: KeyedPart, at: float) -> KeyedPart:
    """A key for this request alone, since repeats cannot be counted in a history that the provider holds."""
    return KeyedPart(f"{occurrence.key}@{at}", occurrence.part)


def is_from_held_history(key: str) -> bool:
    return "@" in key.rpartition("#")[2]
