"""Private temporary folders that go with the process, even when its terminal goes first."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

_PASSES = 3  # a thread or a git may still be writing there
_in_use: set[str] = set()


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    """A private folder that is removed afterwards, also on SIGHUP or SIGTERM. For the main thread only."""
    fatal = [each for each in (signal.SIGHUP, signal.SIGTERM) if signal.getsignal(each) is signal.SIG_DFL]
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        _in_use.add(folder)
        for each in fatal:
            signal.signal(each, lambda number, _: exit_as_if_by(number))
        try:
            yield Path(folder)
        finally:
            for each in fatal:
                signal.signal(each, signal.SIG_DFL)
            _in_use.remove(folder)


def exit_as_if_by(signal_number: int) -> NoReturn:
    """Removes the scratch folders, and ends the process at once as the signal would."""
    for folder in [*_in_use] * _PASSES:
        shutil.rmtree(folder, ignore_errors=True)  # there is nobody left to tell
    os._exit(128 + signal_number)
