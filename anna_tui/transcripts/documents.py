"""Records from JSON that is not one to a line: pretty-printed, in a list, or all in one large object."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from io import TextIOBase
from typing import Any

from anna_tui.decoding import open_text
from anna_tui.jsonio import Json, as_objects
from anna_tui.transcripts.format import MAX_RECORD_BYTES, File

LIST_FIELDS = ("messages", "contents", "input", "history")
_CHUNK = 2**20
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_LONGEST_TOKEN = 16  # an error this close to the end of the text so far may only mean that more is to come


class _Damaged(Exception):
    pass


class Documents:
    """A large object comes with only the first of its messages, and the others follow as records."""

    def __init__(self, file: File) -> None:
        self._file = file

    def can_resume(self) -> bool:
        return False

    def read(self) -> Iterator[list[Json]]:
        with open_text(self._file.path) as stream:
            scanner = _Scanner(stream)
            while opening := scanner.peek():
                try:
                    if opening == "[":
                        yield from self._elements(scanner)
                    elif opening == "{":
                        yield from self._object(scanner)
                    else:
                        self._file.skipped += 1
                        scanner.skip_to("{" if not scanner.position else "\n{")
                except _Damaged:
                    self._file.warnings.setdefault(
                        "damage",
                        f"{self._file.path} is cut short, damaged or too large at line {scanner.line}.",
                    )
                    scanner.skip_to("\n{")
                self._file.offset = scanner.position
                yield []

    def _elements(self, scanner: "_Scanner") -> Iterator[list[Json]]:
        for element in scanner.elements():
            self._file.offset = scanner.position
            yield as_objects([element])

    def _object(self, scanner: "_Scanner") -> Iterator[list[Json]]:
        with suppress(_Damaged):
            yield [scanner.value(limit=_CHUNK)]
            return
        # Fields that say whose messages they are may follow them, so those are passed over and read again.
        header: Json = {}
        start, damage = None, None
        try:
            for name in scanner.names():
                if name in LIST_FIELDS and start is None and scanner.peek() == "[":
                    start, header[name] = scanner.position, []
                    for element in scanner.elements():
                        header[name] = header[name] or [element]
                else:
                    header[name] = scanner.value()
        except _Damaged as error:
            damage = error
        if start is not None or not damage:
            yield [header]
        if start is not None:
            yield from self._rest_of_list(start)
        if damage:
            raise damage

    def _rest_of_list(self, start: int) -> Iterator[list[Json]]:
        with open_text(self._file.path) as stream, suppress(_Damaged):  # the first pass reports it
            scanner = _Scanner(stream)
            scanner.move_to(start)
            elements = self._elements(scanner)
            next(elements, None)
            yield from elements


class _Scanner:
    """Holds little more of the text than the value that it is at."""

    def __init__(self, stream: TextIOBase) -> None:
        self._stream = stream
        self._text = ""
        self._at = self._dropped = self._dropped_lines = 0

    @property
    def position(self) -> int:
        return self._dropped + self._at

    @property
    def line(self) -> int:
        return self._dropped_lines + self._text.count("\n", 0, self._at) + 1

    def peek(self) -> str:
        """The next character that is not white space, if there is one."""
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self, limit: int = MAX_RECORD_BYTES) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                if not (is_cut and len(self._text) - self._at < limit and self._read_more()):
                    raise _Damaged from None
            except (ValueError, RecursionError):
                raise _Damaged from None
            else:
                if len(self._text) - end > _LONGEST_TOKEN or not self._read_more():  # a number may go on
                    self._at = end
                    return value

    def elements(self) -> Iterator[Any]:
        return (self.value() for _ in self._members("[", "]"))

    def names(self) -> Iterator[str]:
        """The caller takes each one's value."""
        for _ in self._members("{", "}"):
            name = self.value()
            self._take(":")
            yield str(name)

    def skip_to(self, mark: str) -> None:
        while (found := self._text.find(mark, self._at)) < 0:
            self._at = max(self._at, len(self._text) - 1)
            if not self._read_more():
                found = len(self._text)
                break
        self._at = found

    def move_to(self, position: int) -> None:
        while self._dropped + len(self._text) <= position:
            self._at = len(self._text)
            if not self._read_more():
                raise _Damaged
        self._at = position - self._dropped

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, expected: str) -> None:
        if self.peek() != expected:
            raise _Damaged
        self._at += 1

    def _read_more(self) -> bool:
        if more := self._stream.read(max(_CHUNK, len(self._text) - self._at)):
            self._dropped += self._at
            self._dropped_lines += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
