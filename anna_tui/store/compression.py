"""Compresses long texts in the table `contents`.

A long text is a BLOB in zlib's format. A short one is TEXT, as all were in format 1.
"""

import sqlite3
from functools import partial
from typing import Any

from isal import isal_zlib

_SHORTEST_PACKED = 400  # bytes

SOUND_TEXT = "iif(typeof(contents.text) = 'blob', CAST(inflate(contents.text) AS TEXT), contents.text)"
"""SQL for a row's text, whichever way it is kept. NULL if it is damaged."""
DAMAGED = "[anna: this text was damaged in the store]"
TEXT = f"ifnull({SOUND_TEXT}, '{DAMAGED}')"
"""SQL for a row's text or else `DAMAGED`, so that one damaged row does not cost a reader the rest."""


def packed(text: str) -> str:
    """SQL for what to keep, given SQL for a text. It goes as bytes, since Python would cut it at a NUL."""
    data = f"CAST({text} AS BLOB)"
    return f"iif(length({data}) < {_SHORTEST_PACKED}, {text}, deflate({data}))"


class PackingConnection(sqlite3.Connection):
    """A connection with the SQL functions `deflate` and `inflate`. No table, index or trigger needs them."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.create_function("deflate", 1, partial(isal_zlib.compress, level=2))
        self.create_function("inflate", 1, _unpacked)


def _unpacked(data: bytes) -> bytes | None:
    try:
        return isal_zlib.decompress(data)
    except isal_zlib.error:  # type: ignore[misc]
        return None
