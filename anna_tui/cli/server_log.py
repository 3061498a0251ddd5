"""Keeps what the child of `anna run` says until the terminal is free. Not in a file: the disk may be full."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_LINES_SHOWN = 10
_LONGEST_LINE = 2_000


@contextmanager
def shown_afterwards() -> Iterator[int]:
    """Yields the descriptor for the child's standard error."""
    reading, writing = os.pipe()
    lines: deque[str] = deque(maxlen=_LINES_SHOWN)

    def collect() -> None:
        with os.fdopen(reading, errors="replace") as pipe:
            while line := pipe.readline(_LONGEST_LINE):
                if line in lines:  # each restart of the child says the same
                    lines.remove(line)
                lines.append(line)

    collector = threading.Thread(target=collect, daemon=True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # they are the supervisor's
    collector.start()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        yield writing
    finally:
        os.close(writing)
        collector.join(5)
        with suppress(OSError):  # the terminal has gone
            sys.stderr.writelines(list(lines))
