"""Reads a JSON document of any size, holding one of its inner values at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

_CHUNK = 2**18
_LONGEST_VALUE = 2**28
_MARGIN = 32  # a number or an escape that ends nearer than this to the end of what was read may go on
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class BadJson(Exception):
    """Says what is wrong, and on which line."""


class JsonStream:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text, self._at, self._lines_before = "", 0, 0

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _MARGIN
                if not may_go_on:
                    raise self._fault("it is not valid JSON", error.pos) from None
                if not self._read_more():
                    raise self._fault("it is cut short", len(self._text)) from None
            except (RecursionError, ValueError):
                raise self._fault("it is not valid JSON", self._at) from None
            else:
                if end < len(self._text) - _MARGIN or not self._read_more():
                    self._at = end
                    return value

    def keys(self) -> Iterator[Any]:
        """Of an object. The caller reads each key's value before it asks for the next."""
        for _ in self._members("{", "}"):
            key = self.value()
            self._expect(":")
            yield key

    def items(self) -> Iterator[None]:
        """Of an array, likewise."""
        return self._members("[", "]")

    def end(self) -> None:
        if self.peek():
            raise self._fault("there is more after its end", self._at)

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self._fault(f"it has {found!r} for {character!r}" if found else "it is cut short", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        if (held := len(self._text) - self._at) > _LONGEST_VALUE:
            raise self._fault("a value is too long", self._at)
        if more := self._file.read(max(_CHUNK, held)):
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _fault(self, what: str, at: int) -> BadJson:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return BadJson(f"{what} (line {line:,})")
