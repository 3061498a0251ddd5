"""Records from a file of lines that may be damaged, or still being written."""

import codecs
import json
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader
from itertools import islice

from anna_tui.jsonio import Json, Unreadable, decode
from anna_tui.text_files import open_utf8
from anna_tui.transcripts.format import MAX_RECORD_BYTES, File

_DECODER = json.JSONDecoder()
_MAX_FALSE_STARTS = 8  # keeps the search for a record in a damaged line linear
_LONGEST_FIRST_LINE = 2**20  # a longer one is likely to be a whole session
_LANDMARK_BYTES = 256

Parse = Callable[[bytes], tuple[list[Json], bool]]
"""Gives the records on a line, and whether they were all that it held."""


class LineReader:
    def __init__(self, file: File, parse: Parse | None = None) -> None:
        self._file = file
        self._parse = parse or _records_in
        self._landmark = b""
        """What was read last. While it stays in its place, the file has only grown."""
        self._lines_read = 0

    def can_resume(self) -> bool:
        with open_utf8(self._file.path) as stream:
            if not stream.seekable():
                return False
            stream.seek(stream.tell() + self._file.offset - len(self._landmark))
            return stream.read(len(self._landmark)) == self._landmark

    def read(self) -> Iterator[list[Json]]:
        file = self._file
        with open_utf8(file.path) as stream:
            if file.offset:
                stream.seek(stream.tell() + file.offset)
            while line := stream.readline(MAX_RECORD_BYTES):
                if len(line) == MAX_RECORD_BYTES:
                    self._pass_over(line, stream)
                    continue
                records, whole = self._parse(line.removeprefix(codecs.BOM_UTF8))
                file.torn = not whole and not line.endswith(b"\n")
                if file.torn:
                    return
                file.offset += len(line)
                self._lines_read += 1
                if not whole:
                    self._note_damage(line)
                self._landmark = line[-_LANDMARK_BYTES:]
                yield records

    def _note_damage(self, line: bytes) -> None:
        file = self._file
        file.skipped += 1
        if "line" not in file.warnings and line.lstrip().startswith(b"{"):  # other text was never a record
            file.warnings["line"] = f"Line {self._lines_read:,} of {file.path} is damaged: {_fault_in(line)}."

    def _pass_over(self, piece: bytes, stream: BufferedReader) -> None:
        file = self._file
        self._lines_read += 1
        file.skipped += 1
        file.warnings["length"] = f"{file.path} has a line of more than {MAX_RECORD_BYTES // 2**20} MB."
        while piece:
            file.offset, self._landmark = file.offset + len(piece), piece[-_LANDMARK_BYTES:]
            piece = b"" if piece.endswith(b"\n") else stream.readline(_LONGEST_FIRST_LINE)


def is_json_lines(stream: BufferedReader) -> bool:
    """Whether one of the first two lines is an object by itself. The other may be damaged."""
    lines = iter(partial(stream.readline, _LONGEST_FIRST_LINE), b"")
    for line in islice(filter(None, map(bytes.strip, lines)), 2):
        if line.startswith(b"[") or line.endswith(b"["):
            return False
        if _records_in(line)[1]:
            return True
    return False


def _records_in(line: bytes) -> tuple[list[Json], bool]:
    if not line or line.isspace():
        return [], True
    try:
        record = decode(line)
    except Unreadable:
        return _salvage(line.decode(errors="replace").strip())
    return ([record], True) if isinstance(record, dict) else ([], False)


def _fault_in(line: bytes) -> str:
    try:
        json.loads(line.decode(errors="replace"))
    except json.JSONDecodeError as error:
        return f"its JSON is wrong at column {error.colno:,} ({error.msg.removesuffix(' at')})"
    except (ValueError, RecursionError):
        pass
    return "its JSON is beyond the parser's limits"


def _salvage(text: str) -> tuple[list[Json], bool]:
    """Two writers can share a line, and a record can follow one that was cut short."""
    records, position, false_starts = [], 0, 0
    while 0 <= position < len(text) and false_starts < _MAX_FALSE_STARTS:
        try:
            record, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            record, position = None, _next_record(text, position)
        if isinstance(record, dict):
            records.append(record)
        else:
            false_starts += 1
        while text[position : position + 1].isspace():
            position += 1
    return records, not false_starts


def _next_record(text: str, position: int) -> int:
    """The next brace that cannot belong to a nested object, which follows a colon, comma or bracket."""
    while (position := text.find('{"', position + 1)) > 0:
        if text[max(0, position - 2) : position].strip()[-1:] not in (":", ",", "["):
            break
    return position
