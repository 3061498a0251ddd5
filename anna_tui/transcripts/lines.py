"""Records from a JSON Lines file that may be damaged, or still being written."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path

from anna_tui.wire.jsonio import Json, Unreadable, decode

_DECODER = json.JSONDecoder()
_MAX_FALSE_STARTS = 8  # keeps the search for a record in a damaged line linear


class RecordStream:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.skipped = 0
        self.torn = False
        """The file ends in an unfinished record, which is read once it is whole."""

    def read(self) -> Iterator[list[Json]]:
        """The records on each line that was added since the last call."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                records, whole = _records_in(line.removeprefix(codecs.BOM_UTF8))
                self.torn = not whole and not line.endswith(b"\n")
                if self.torn:
                    return
                self.offset += len(line)
                self.skipped += not whole
                yield records


def _records_in(line: bytes) -> tuple[list[Json], bool]:
    """The records on a line, and whether they were all that it held."""
    if not line.strip():
        return [], True
    try:
        record = decode(line)
    except Unreadable:
        return _salvage(line.decode(errors="replace").strip())
    return ([record], True) if isinstance(record, dict) else ([], False)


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
