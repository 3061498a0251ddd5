"""A project's files on disk, as the matching of a rule needs them."""

import glob
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from anna_tui.machine.repositories import linked_worktrees
from anna_tui.memory.text.diffs import is_within
from anna_tui.redact import encodable
from anna_tui.tools.edits.files import is_disposable

_MOST_FILES = 50_000  # an agent is waiting


class DiskFiles:
    """The files in the worktrees with these tops. Its methods block."""

    def __init__(self, tops: Iterable[str]) -> None:
        spelled = {_on_disk(top).rstrip("/") for top in tops if top.startswith("/")}
        # The deepest first, since one worktree can be inside another.
        self._tops = sorted(spelled | set(map(os.path.realpath, spelled)), key=len, reverse=True)

    @classmethod
    def around(cls, top: str, *others: str) -> "DiskFiles":
        """The files in a worktree, and in the others of its repository."""
        return cls([top, *others, *linked_worktrees(Path(top))])

    def places_of(self, path: str) -> list[str]:
        if not (path := _on_disk(path)).startswith("/"):
            return []
        return list(dict.fromkeys(map(self._place_of, (path, os.path.realpath(path)))))

    def matches_of(self, pattern: str) -> Iterable[str]:
        pattern = _on_disk(pattern)
        return islice(glob.iglob(pattern), _MOST_FILES) if pattern.startswith("/") else ()  # noqa: PTH207

    def files_in(self, path: str) -> Iterable[str]:
        return islice(_walk(_on_disk(path)), _MOST_FILES)

    def _place_of(self, path: str) -> str:
        top = next((top for top in self._tops if path == top or is_within(path, top)), None)
        return path if top is None else path[len(top) + 1 :] or "."


def _walk(path: str) -> Iterator[str]:
    if os.path.isfile(path):  # noqa: PTH113 - it does not raise
        yield path
    for folder, inner, names in () if os.path.islink(path) else os.walk(path):  # noqa: PTH114
        inner[:] = [name for name in inner if name != ".git" and not is_disposable(name)]
        yield from (f"{folder}/{name}" for name in names)


def _on_disk(path: str) -> str:
    """The path with the home spelled out, and with nothing that the system would refuse."""
    path = encodable(path).replace("\0", "\ufffd")
    for spelling in ("$HOME/", "${HOME}/", "~/"):
        if path.startswith(spelling):
            return f"{os.path.expanduser('~')}/{path.removeprefix(spelling)}"  # noqa: PTH111 - it does not raise
    return path
