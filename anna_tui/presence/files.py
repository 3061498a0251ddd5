"""Reading files that agents are writing, cheaply enough to do it all day."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from anna_tui.jsonio import Json, object_in

_CHUNK_BYTES = 2**16
Stamp = tuple[int, int] | None
"""A value that differs once a file has changed, or None if there is none. Caches take it as a key."""


def stamp_of(path: Path | None) -> Stamp:
    try:
        status = path.stat() if path else None
    except (OSError, ValueError):
        return None
    return (status.st_mtime_ns, status.st_size) if status else None


def latest_records(path: Path, *marks: bytes) -> Iterator[Json]:
    """The records of a JSON Lines file that hold one of the marks, the last first."""
    with suppress(OSError):
        for line in _lines_backwards(path):
            if any(mark in line for mark in marks) and (record := object_in(line.decode(errors="replace"))):
                yield record


def _lines_backwards(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        end, first = file.seek(0, os.SEEK_END), b""
        while end:
            start = file.seek(max(0, end - max(_CHUNK_BYTES, len(first))))
            first, *whole = (file.read(end - start) + first).split(b"\n")
            yield from reversed(whole)
            end = start
        yield first
