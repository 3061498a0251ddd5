"""Records from JSON that is not one to a line: pretty-printed, in a list, or all in one large object."""

from collections.abc import Iterator
from contextlib import suppress

from anna_tui.json_stream import BadJson, JsonStream
from anna_tui.jsonio import Json, as_objects
from anna_tui.text_files import open_text
from anna_tui.transcripts.format import MAX_RECORD_BYTES, File

LIST_FIELDS = ("messages", "contents", "input", "history")
LONGEST_READ_WHOLE = 2**20
"""An object of more characters is read a message at a time."""


class Documents:
    """Reads a file's JSON values. A large object has only its first message, and the rest follow it."""

    def __init__(self, file: File) -> None:
        self._file = file

    def can_resume(self) -> bool:
        return False

    def read(self) -> Iterator[list[Json]]:
        with open_text(self._file.path) as stream:
            scanner = JsonStream(stream, MAX_RECORD_BYTES)
            while opening := scanner.peek():
                try:
                    if opening == "[":
                        yield from self._elements(scanner)
                    elif opening == "{":
                        yield from self._object(scanner)
                    else:
                        self._file.skipped += 1
                        scanner.skip_to("{" if not scanner.position else "\n{")
                except BadJson:
                    self._file.warnings.setdefault(
                        "damage",
                        f"{self._file.path} is cut short, damaged or too large at line {scanner.line}.",
                    )
                    scanner.skip_to("\n{")
                self._file.offset = scanner.position
                yield []

    def _elements(self, scanner: JsonStream) -> Iterator[list[Json]]:
        for element in scanner.values():
            self._file.offset = scanner.position
            yield as_objects([element])

    def _object(self, scanner: JsonStream) -> Iterator[list[Json]]:
        with suppress(BadJson):
            yield [scanner.value(LONGEST_READ_WHOLE)]
            return
        # Fields that say whose messages they are may follow them, so those are passed over and read again.
        header: Json = {}
        start, damage = None, None
        try:
            for name in scanner.names():
                if name in LIST_FIELDS and start is None and scanner.peek() == "[":
                    start, header[name] = scanner.position, []
                    for element in scanner.values():
                        header[name] = header[name] or [element]
                else:
                    header[name] = scanner.value()
        except BadJson as error:
            damage = error
        if start is not None or not damage:
            yield [header]
        if start is not None:
            yield from self._rest_of_list(start)
        if damage:
            raise damage

    def _rest_of_list(self, start: int) -> Iterator[list[Json]]:
        with open_text(self._file.path) as stream, suppress(BadJson):  # the first pass reports it
            scanner = JsonStream(stream, MAX_RECORD_BYTES)
            scanner.advance_to(start)
            elements = self._elements(scanner)
            next(elements, None)
            yield from elements
