"""Counts tokens as tiktoken does. toktok has the vocabularies built in, so nothing is downloaded."""

import threading
from collections.abc import Callable

_PIECE = 20_000  # characters, which bounds the work on a very long run without a break
_loading = threading.Lock()


def counter(encoding: str) -> Callable[[str], int]:
    """The first call for an encoding holds the GIL for a third of a second."""
    from toktok import batch_count

    def count(text: str) -> int:
        pieces = (text[at : at + _PIECE] for at in range(0, len(text), _PIECE))
        return sum(batch_count(pieces, encoding, threads=1))

    with _loading:
        count("")
    return count
