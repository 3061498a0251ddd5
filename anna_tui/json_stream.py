"""Reads JSON of any size, holding little more than one of its inner values at a time."""

import json
from collections.abc import Iterator
from typing import Any, TextIO

from anna_tui.regexes import Regex

CHUNK = 2**18
"""The characters that are read at a time."""
_LONGEST_VALUE = 2**28
_MARGIN = 32  # a number or an escape that ends nearer than this to the end of what was read may go on
_SPACE = Regex(r"[\s\ufeff]*")  # files that were joined have a byte-order mark each
_DECODER = json.JSONDecoder(strict=False)


class BadJson(Exception):
    """Says what is wrong, and on which line."""


class JsonStream:
    """A cursor in a text of JSON. It allows a trailing comma between members, and raw tabs in strings."""

    def __init__(self, file: TextIO, longest_value: int = _LONGEST_VALUE) -> None:
        self._file = file
        self._longest_value = longest_value
        self._text = ""
        self._at = self._dropped_characters = self._dropped_lines = 0

    @property
    def position(self) -> int:
        return self._dropped_characters + self._at

    @property
    def line(self) -> int:
        return self._line_at(self._at)

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self, longest: int | None = None) -> Any:
        """Reads the next value whole. If it cannot, the cursor stays before it."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _MARGIN
                if not may_go_on:
                    raise self._fault("it is not valid JSON", error.pos) from None
                if len(self._text) - self._at >= (longest or self._longest_value):
                    raise self._fault("a value is too long", self._at) from None
                if not self._read_more():
                    raise self._fault("it is cut short", len(self._text)) from None
            except (RecursionError, ValueError):
                raise self._fault("it is not valid JSON", self._at) from None
            else:
                if end < len(self._text) - _MARGIN or not self._read_more():
                    self._at = end
                    return value

    def names(self) -> Iterator[str]:
        """Steps through an object. The caller reads each name's value before it asks for the next name."""
        for _ in self._members("{", "}"):
            name = self.value()
            self._expect(":")
            yield str(name)

    def elements(self) -> Iterator[None]:
        """Steps through an array. The caller reads an element at each step."""
        return self._members("[", "]")

    def values(self) -> Iterator[Any]:
        """Reads an array, an element at a time."""
        return (self.value() for _ in self.elements())

    def expect_end(self) -> None:
        if self.peek():
            raise self._fault("there is more after its end", self._at)

    def skip_to(self, mark: str) -> None:
        """Moves to the next occurrence of a mark, or to the end."""
        while (found := self._text.find(mark, self._at)) < 0:
            self._at = max(self._at, len(self._text) - len(mark))
            if not self._read_more():
                found = len(self._text)
                break
        self._at = found

    def advance_to(self, position: int) -> None:
        while self._dropped_characters + len(self._text) <= position:
            self._at = len(self._text)
            if not self._read_more():
                raise self._fault("it is cut short", self._at)
        self._at = position - self._dropped_characters

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self._fault(f"it has {found!r} for {character!r}" if found else "it is cut short", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        if more := self._file.read(max(CHUNK, len(self._text) - self._at)):
            self._dropped_characters += self._at
            self._dropped_lines += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _line_at(self, at: int) -> int:
        return self._dropped_lines + self._text.count("\n", 0, at) + 1

    def _fault(self, what: str, at: int) -> BadJson:
        return BadJson(f"{what} (line {self._line_at(at):,})")
