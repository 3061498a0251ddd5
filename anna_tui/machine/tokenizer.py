"""Counts tokens as tiktoken does. toktok has the vocabularies built in, so nothing is downloaded."""

import threading
from collections.abc import Callable

_PIECE = 20_000  # characters, which bounds the work on a very long run without a break
_loading = threading.Lock()


def counter(encoding: str) -> Callable[[str], int]:
    """The first call for an encoding holds the GIL for a third of a second."""
    import toktok

    with _loading:
        count = toktok._encoding(encoding).count  # a call of `batch_count` costs more than most texts do
    return lambda text: sum(count(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))
