"""A process that takes a part of one long job off this one, and talks with it in pickles."""

import atexit
import gc
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any

_PIPE_BYTES = 2**20  # the most that Linux allows by default; other systems ignore it


class SideProcess:
    """The parent's end of the pipes.

    Nothing raises if the process has died or was never started: its work is then left to the caller.
    """

    def __init__(self, process: Popen[bytes] | None = None) -> None:
        self._requests, self._answers = (process.stdin, process.stdout) if process else (None, None)

    def send(self, message: object) -> None:
        if self._requests:
            with suppress(BrokenPipeError):
                self._requests.write(pickle.dumps(message))
                self._requests.flush()

    def receive(self) -> Any:
        """Waits for the next answer. None if there will be no more."""
        return next(_messages_in(self._answers), None) if self._answers else None


@contextmanager
def side_process(module: str, is_wanted: bool) -> Iterator[SideProcess]:
    """Runs the module's `main`, if there is a processor to spare."""
    process, script = None, f"import {__name__} as side; side.run({module!r})"
    if is_wanted and (os.cpu_count() or 1) > 1:
        with suppress(OSError):
            process = Popen(
                [sys.executable, "-P", "-X", "utf8", "-c", script],
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                pipesize=_PIPE_BYTES,
            )
    try:
        yield SideProcess(process)
    finally:
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def run(module: str) -> None:
    """Runs the module's `main` in the side process. It exits without taking its objects apart one by one."""
    collect_seldom()
    import_module(module).main()
    os._exit(0)


def requests() -> Iterator[Any]:
    """The parent's messages, in the side process. They end when the parent does."""
    return _messages_in(sys.stdin.buffer)


def answer(pickled: bytes) -> None:
    """Sends an answer from the side process. If the parent has gone, the broken pipe ends this one too."""
    sys.stdout.buffer.write(pickled)
    sys.stdout.buffer.flush()


def collect_seldom() -> None:
    """Makes garbage collection rare, for a process that makes millions of objects and hardly a cycle."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # or Python would search them all once more as it ends


def _messages_in(pipe: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):  # the other end died, perhaps in the middle of one
        while True:
            yield pickle.load(pipe)
