"""A transcript file of any known format, read as it grows."""

from collections.abc import Callable, Iterator
from pathlib import Path

from anna_tui.agents.registry import PROFILES
from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json
from anna_tui.model.turns import ContextDelta
from anna_tui.text_files import Undecodable, open_utf8
from anna_tui.transcripts.documents import Documents
from anna_tui.transcripts.format import File, Records, TranscriptReader
from anna_tui.transcripts.lines import LineReader, is_json_lines
from anna_tui.transcripts.registry import FORMATS

_HEAD_BYTES = 4096
_BATCH_BYTES = 2**20
_BYTES_TO_RECOGNISE = 64 * 2**20


class NotATranscript(AnnaError):
    def __init__(self, file: File, cause: str | None = None) -> None:
        cause = cause or next(
            iter(file.warnings.values()), "" if file.offset or file.torn else "It is empty."
        )
        *others, last = (profile.title for profile in PROFILES)
        known = f"{', '.join(others)} or {last}, or a request or list of messages in JSON"
        super().__init__(f"{file.path} is not a transcript of {known}. {cause}".strip())


def may_be_transcript(path: Path) -> bool:
    """Whether a file's first bytes could be those of a transcript."""
    try:
        with open_utf8(path) as stream:
            head = stream.read(_HEAD_BYTES)
    except (OSError, Undecodable):
        return False
    return head.lstrip().startswith((b"{", b"[")) or any(format.opens(head) for format in FORMATS)


class Transcript:
    def __init__(self, path: Path, wants: Callable[[str, float], bool] | None = None) -> None:
        self.file = File(path, wants)
        self.finished = False
        """The last batch reached the end of the file."""
        self._records: Records | None = None
        self._rereads_sessions = False
        self._unread: Iterator[list[Json]] | None = None
        self._reader: TranscriptReader | None = None

    def can_resume(self) -> bool:
        """Whether more batches would bring what has changed in the file."""
        return not self._records or (bool(self._reader) and self._records.can_resume())

    def rereads_sessions(self) -> bool:
        """Whether a session that has changed comes again from its start, if it is wanted."""
        self._records = self._records or self._open()
        return self._rereads_sessions

    def read_batch(self) -> list[ContextDelta]:
        """The deltas in about a megabyte more of the file, so that memory and locks are held briefly."""
        try:
            self.finished = self._read_on()
        except Undecodable as error:
            if not self._reader:
                raise
            self.file.warnings["packing"], self.finished = str(error), True
        if not self._reader:
            raise NotATranscript(self.file)
        return self._reader.drain(settle=self.finished)

    def _read_on(self) -> bool:
        file = self.file
        self._records = self._records or self._open()
        self._unread, limit = self._unread or self._records.read(), file.offset + _BATCH_BYTES
        for records in self._unread:
            for record in records:
                if reader := self._reader or self._recognise(record):
                    try:
                        reader.feed(record)
                    except RecursionError:
                        file.skipped += 1
            if file.offset >= limit and (self._reader or file.offset >= _BYTES_TO_RECOGNISE):
                return False
        self._unread = None
        return True

    def _open(self) -> Records:
        file = self.file
        file.modified = file.path.stat().st_mtime
        with open_utf8(file.path) as stream:
            head = stream.read(_HEAD_BYTES)
        for format in FORMATS:
            if format.records and format.opens(head):
                self._rereads_sessions = format.rereads_sessions
                return format.records(file)
        with open_utf8(file.path) as stream:
            return LineReader(file) if is_json_lines(stream) else Documents(file)

    def _recognise(self, record: Json) -> TranscriptReader | None:
        if "anna_export" in record:
            raise NotATranscript(self.file, "It is an export: use `anna restore`.")
        self._reader = next((each.reader(self.file) for each in FORMATS if each.recognises(record)), None)
        return self._reader
