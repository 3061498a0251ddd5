"""Tells whether a file or a folder has changed."""

import os
import time
from contextlib import suppress
from pathlib import Path

_SECOND = 10**9
_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND

Stamp = object


def stamp_of(path: str | Path) -> Stamp:
    """A value that equals a later one only if nothing has changed. Take it before reading.

    A second change within one tick of the file system's clock would not show, so the stamp of something that
    has only just changed equals no other.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each folder would double the time of a walk
    except OSError:
        return None
    tick = _TICK if status.st_ctime_ns % _SECOND else _COARSE_TICK
    if abs(time.time_ns() - status.st_ctime_ns) < tick:
        return object()
    return status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size


def content_of(file: str | Path) -> bytes:
    """A small file's bytes, or none. It is the better stamp where a false alarm costs much."""
    with suppress(OSError):
        if Path(file).is_file():
            return Path(file).read_bytes()
    return b""


def is_absent(path: str | Path) -> bool:
    """Whether there is surely nothing at a path. In a folder that cannot be read, there may be."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
