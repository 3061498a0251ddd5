"""A context as ranges of block numbers.

A session numbers its blocks as they appear, so a history that only grows is a single range however
long it gets. Each turn can therefore keep its whole context at the cost of a change.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct


class BlockRanges(Struct, frozen=True, gc=False):
    spans: tuple[tuple[int, int], ...] = ()
    """The ranges, half-open and in context order."""

    @staticmethod
    def parse(text: str) -> "BlockRanges":
        spans = []
        for span in text.split(",") if text else ():
            first, _, last = span.partition("-")
            spans.append((int(first), int(last or first) + 1))
        return BlockRanges(tuple(spans))

    def __str__(self) -> str:
        return ",".join(
            f"{start}-{stop - 1}" if stop - start > 1 else str(start) for start, stop in self.spans
        )

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(range(start, stop) for start, stop in self.spans)

    def __contains__(self, number: object) -> bool:
        return any(number in range(start, stop) for start, stop in self.spans)

    def __len__(self) -> int:
        return sum(stop - start for start, stop in self.spans)

    def plus(self, numbers: Iterable[int]) -> "BlockRanges":
        spans = list(self.spans)
        for number in numbers:
            if spans and spans[-1][1] == number:
                spans[-1] = (spans[-1][0], number + 1)
            else:
                spans.append((number, number + 1))
        return BlockRanges(tuple(spans))

    def first(self, count: int) -> "BlockRanges":
        spans = []
        for start, stop in self.spans:
            if count <= 0:
                break
            spans.append((start, min(stop, start + count)))
            count -= stop - start
        return BlockRanges(tuple(spans))

    def without(self, other: "BlockRanges") -> list[int]:
        """The numbers that `other` lacks, in time proportional to the difference."""
        covers = sorted(other.spans)
        stops = [stop for _, stop in covers]
        missing: list[int] = []
        for start, stop in self.spans:
            index = bisect_right(stops, start)
            while index < len(covers) and covers[index][0] < stop:
                missing += range(start, covers[index][0])
                start = covers[index][1]
                index += 1
            missing += range(start, stop)
        return missing
