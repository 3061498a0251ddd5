"""A working tree at one moment, and how two such moments differ.

Paths are relative to the worktree, and decoded as the file system's names are.
"""

from enum import StrEnum
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct

from anna_tui.errors import AnnaError

DEADLINE = 5.0
"""The seconds for which a snapshot may hold an agent up."""
FIRST_DEADLINE = 600.0
"""The seconds for a snapshot that nobody waits for."""

FILE_MODE, EXECUTABLE_MODE, LINK_MODE = "100644", "100755", "120000"


class Omission(StrEnum):
    """Why a file is not in a snapshot."""

    IGNORED = "ignored"
    SECRET = "secret"
    LARGE = "large"
    LFS = "lfs"
    UNREADABLE = "unreadable"
    EXCLUDED = "excluded"
    """It is anna's own, or in an excluded project, or in another worktree of the repository."""


class LeftOut(Struct, frozen=True, omit_defaults=True):
    path: str
    """A folder's ends with a slash, and stands for all in it that the tree does not have."""
    reason: Omission
    size: int | None = None
    modified: float | None = None
    absent: tuple[str, ...] = ()
    """The files in a folder that git tracks or tracked, and that are known not to have been there."""


class Snapshot(Struct, frozen=True, dict=True):
    tree: str
    head: str | None = None
    """The commit that was checked out, if there was one yet."""
    branch: str | None = None
    left_out: tuple[LeftOut, ...] = ()

    def omits(self, path: str) -> bool:
        """Whether a file that the tree does not have may have been there all the same."""
        places = (path, *(f"{folder}/" for folder in PurePosixPath(path).parents))
        return any(path not in self._omitted[place].absent for place in places if place in self._omitted)

    @cached_property
    def _omitted(self) -> dict[str, LeftOut]:
        return {each.path: each for each in self.left_out}


class TreeEntry(Struct, frozen=True):
    mode: str
    blob: str
    """The id of the file's bytes, or of a link's target."""


class TreeChange(Struct, frozen=True):
    """How one path differs between two trees. A renamed file is one deleted and one added."""

    path: str
    before: TreeEntry | None
    after: TreeEntry | None

    @property
    def status(self) -> Literal["added", "deleted", "modified"]:
        if self.before is None:
            return "added"
        return "deleted" if self.after is None else "modified"


class Merge(Struct, frozen=True):
    content: bytes | None
    """None if the two sides conflict."""
    conflicts: tuple[tuple[int, int], ...] = ()
    """The first and last line of each conflict in our side. A binary file's conflict has no lines."""


class FailureKind(StrEnum):
    """Why there is no snapshot."""

    REFUSED = "refused"
    """The folder is not a git working tree, or is a home folder, or git is not installed."""
    TOO_LARGE = "too-large"
    WARMING = "warming"
    """The worktree's first snapshot is still being taken."""
    LATE = "late"
    NO_ROOM = "no-room"
    FAILED = "failed"


class SnapshotFailure(AnnaError):
    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class SnapshotGone(AnnaError):
    def __init__(self) -> None:
        super().__init__("That snapshot is no longer kept.")
