"""A transcript file of any known format, read as it grows."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from anna_tui.errors import AnnaError
from anna_tui.model.turns import Step
from anna_tui.transcripts import claude_code, codex
from anna_tui.transcripts.lines import RecordStream
from anna_tui.wire.jsonio import Json

_BATCH_BYTES = 2**20
_BYTES_TO_RECOGNISE = 64 * 2**20


class Reader(Protocol):
    def feed(self, record: Json) -> None: ...

    def drain(self, *, settle: bool) -> list[Step]: ...


_FORMATS: list[tuple[Callable[[Json], bool], Callable[[Path, float], Reader]]] = [
    (codex.recognises, codex.Reader),
    (claude_code.recognises, claude_code.Reader),
]


class NotATranscript(AnnaError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is not a Claude Code or Codex transcript (JSON Lines, in UTF-8).")


class Transcript:
    def __init__(self, path: Path) -> None:
        self.records = RecordStream(path)
        self.finished = False
        """The last batch reached the end of the file."""
        self._reader: Reader | None = None

    def read_batch(self) -> list[Step]:
        """The steps in about a megabyte more of the file, so that memory and locks are held briefly."""
        records = self.records
        limit, self.finished = records.offset + _BATCH_BYTES, True
        for records_on_line in records.read():
            for record in records_on_line:
                if reader := self._reader or self._recognise(record):
                    reader.feed(record)
            if records.offset >= limit and (self._reader or records.offset >= _BYTES_TO_RECOGNISE):
                self.finished = False
                break
        if not self._reader:
            raise NotATranscript(records.path)
        return self._reader.drain(settle=self.finished)

    def _recognise(self, record: Json) -> Reader | None:
        path = self.records.path
        for recognises, make_reader in _FORMATS:
            if recognises(record):
                self._reader = make_reader(path, path.stat().st_mtime)
                break
        return self._reader
