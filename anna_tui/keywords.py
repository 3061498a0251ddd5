"""Finds which of many keywords a text has, in one pass."""

from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick

_PIECE = 2**16  # bytes; every occurrence in a piece is listed, and a text can be all keywords


class Keywords:
    def __init__(self, keywords: Iterable[str]) -> None:
        self._keywords = sorted(set(keywords))
        encoded = [keyword.encode() for keyword in self._keywords]
        self._find = BytesAhoCorasick(encoded).find_matches_as_indexes
        self._overlap = max(map(len, encoded))

    def found_in(self, text: str) -> set[str]:
        data = text.encode(errors="replace")
        return {
            self._keywords[index]
            for at in range(0, len(data), _PIECE)
            for index, _, _ in self._find(data[at : at + _PIECE + self._overlap], overlapping=True)
        }
