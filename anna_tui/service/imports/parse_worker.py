"""Parses and redacts the files that an import is about to store. It never touches the store."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import Queue
from threading import Thread

from msgspec import Struct

from anna_tui.machine.side_process import SideProcess, answer, requests, side_process
from anna_tui.model.turns import ContextDelta
from anna_tui.service.recording.blocks import examined_ahead
from anna_tui.service.recording.calls import EarlierCalls
from anna_tui.transcripts.format import File
from anna_tui.transcripts.transcript import Transcript

_BATCHES_AHEAD = 8


class Batch(Struct, frozen=True):
    steps: list[ContextDelta]
    file: File
    """The file as it stands after these steps."""
    is_last: bool


class ParseWorker:
    """The import's handle on the process. It takes the files in the order that it gave them."""

    def __init__(self, process: SideProcess, paths: Sequence[Path]) -> None:
        self._process, self._paths = process, set(paths)
        process.send(paths)

    def next_batch(self, path: Path) -> Batch | None:
        """Waits for a file's next batch. None if the caller has to read the file itself, from its start."""
        while path in self._paths and (message := self._process.receive()):
            about, batch = message
            if about == path:  # or it is the rest of a file that the caller gave up on
                return batch if isinstance(batch, Batch) else None
        return None


@contextmanager
def parse_worker(paths: Sequence[Path]) -> Iterator[ParseWorker]:
    with side_process(__name__, bool(paths)) as process:
        yield ParseWorker(process, paths)


def main() -> None:
    """Runs in the side process. A thread reads on while the pipe is full."""
    messages: Queue[bytes] = Queue(_BATCHES_AHEAD)
    Thread(target=_read_all, args=(next(requests()), messages), daemon=True).start()
    while message := messages.get():
        answer(message)


def _read_all(paths: Sequence[Path], messages: Queue[bytes]) -> None:
    try:
        for path in paths:
            try:
                for batch in _batches_of(path):
                    messages.put(pickle.dumps((path, batch)))
            except Exception:  # the import will meet it too, and report it
                messages.put(pickle.dumps((path, None)))
    finally:
        messages.put(b"")


def _batches_of(path: Path) -> Iterator[Batch | None]:
    transcript, calls = Transcript(path), dict[str, EarlierCalls]()
    if transcript.rereads_sessions():  # which of them are wanted depends on the store
        yield None
        return
    while not transcript.finished:
        steps = examined_ahead(transcript.read_batch(), calls)
        yield Batch(steps, transcript.file, transcript.finished)
