"""Locks between threads and processes, which the system releases when their holder dies."""

import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.005


@contextmanager
def locked(file: Path, while_busy: Callable[[], object], *, shared: bool = False) -> Iterator[int]:
    """Holds a file's lock, and gives its descriptor. `while_busy` ends the wait by raising."""
    with file.open("ab") as opened:
        while True:
            try:
                fcntl.flock(opened, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                while_busy()
                time.sleep(_POLL_SECONDS)
        yield opened.fileno()
