"""A program in a real pseudo-terminal, with the time at which each thing is drawn."""

import os
import select
import subprocess
import termios
import time
from contextlib import contextmanager

from tests.benchmarks.speed.processes import end

_ROWS, _COLUMNS = 36, 120
# A terminal that says it can show a frame at once is told where each one ends.
_CAN_YOU_SYNCHRONISE, _I_CAN, END_OF_FRAME = b"\x1b[?2026$p", b"\x1b[?2026;2$y", b"\x1b[?2026l"


class Terminal:
    def __init__(self, descriptor, pid):
        self._descriptor = descriptor
        self.pid = pid

    def press(self, key):
        os.write(self._descriptor, key.encode())

    def seconds_until(self, wanted, patience=120):
        started, drawn = time.perf_counter(), b""
        while wanted not in drawn:
            assert time.perf_counter() < started + patience, f"no {wanted} after {drawn[-500:]}"
            drawn += self._read(1)
        return time.perf_counter() - started

    def watch(self, seconds):
        """All that is drawn in that time."""
        until, drawn = time.perf_counter() + seconds, b""
        while (left := until - time.perf_counter()) > 0:
            drawn += self._read(left)
        return drawn

    def _read(self, seconds):
        if not select.select([self._descriptor], [], [], seconds)[0]:
            return b""
        if _CAN_YOU_SYNCHRONISE in (drawn := os.read(self._descriptor, 2**16)):
            os.write(self._descriptor, _I_CAN)
        return drawn


@contextmanager
def terminal(home, *command):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (_ROWS, _COLUMNS))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(command, start_new_session=True, **streams, **home.place())
    try:
        yield Terminal(ours, process.pid)
    finally:
        end(process)
        os.close(ours)
        os.close(theirs)
