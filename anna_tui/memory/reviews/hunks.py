"""Sums the diffs of a file that is known only through them."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from anna_tui.memory.text.diffs import distinctive
from anna_tui.tools.edits.diffs import replaced


class Hunk(Struct, frozen=True):
    heading: str
    """What follows its `@@`: the definition that it lies in, if the diff tells."""
    lines: list[str]

    @property
    def before(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def after(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]


def hunks_in(diff: str) -> list[Hunk]:
    hunks = [Hunk("", [])]
    for line in diff.split("\n"):
        if line.startswith("@@"):
            hunks.append(Hunk(line[2:].rpartition("@@")[2].strip(), []))
        elif line.startswith(("+", "-", " ")):
            hunks[-1].lines.append(line)
    return [hunk for hunk in hunks if hunk.lines]


class Excerpt(Struct):
    """A stretch of a file, as it was at first and as it is now."""

    heading: str
    before: list[str]
    after: list[str]

    def absorb(self, hunk: Hunk) -> bool:
        """Applies a hunk that changes this stretch again, and says whether it does."""
        old, new = hunk.before, hunk.after
        if (start := self._start_of(hunk)) is None:
            return self._absorb_parts_of_lines("\n".join(old), "\n".join(new))
        above, below = old[: max(0, -start)], old[len(self.after) - start :]
        self.before = [*above, *self.before, *below]
        self.after = [*self.after[: max(0, start)], *new, *self.after[start + len(old) :]]
        return True

    def _start_of(self, hunk: Hunk) -> int | None:
        """The line at which the hunk begins, which may lie above the first. A formatter may have run."""
        here, old = _unspaced(self.after), _unspaced(hunk.before)
        written = set(here) - set(_unspaced(self.before))
        best, most = None, 0
        for start in _alignments(here, old):
            shared = here[max(0, start) : start + len(old)]
            if len(shared) > most and shared == old[max(0, -start) :][: len(shared)]:
                telling = distinctive(set(shared))
                is_all = len(shared) == len(here) or (len(shared) == len(old) and len(telling) > 1)
                if is_all or telling & written:
                    best, most = start, len(shared)
        return best

    def _absorb_parts_of_lines(self, old: str, new: str) -> bool:
        text = "\n".join(self.after)
        if not old.strip() or text.count(old) != 1 or old in "\n".join(self.before):
            return False
        self.after = text.replace(old, new).split("\n")
        return True


def absorb(excerpts: list[Excerpt], diff: str) -> None:
    """Adds a later diff to what is known of a file."""
    earlier = excerpts[::-1]
    for hunk in hunks_in(diff):
        if not any(excerpt.absorb(hunk) for excerpt in earlier):
            excerpts.append(Excerpt(hunk.heading, hunk.before, hunk.after))


def diff_of(excerpts: Sequence[Excerpt]) -> str:
    diffs = ((each.heading, replaced("\n".join(each.before), "\n".join(each.after))) for each in excerpts)
    return "\n".join(f"@@ {heading}".rstrip() + f"\n{diff}" for heading, diff in diffs if diff)


def _alignments(here: list[str], old: list[str]) -> Iterator[int]:
    """Where `old` could begin: at a line like its first, or so far above that it reaches our first."""
    if here and old:
        yield from (index for index, line in enumerate(here) if line == old[0])
        yield from (-index for index, line in enumerate(old) if index and line == here[0])


def _unspaced(lines: list[str]) -> list[str]:
    return ["".join(line.split()) for line in lines]
