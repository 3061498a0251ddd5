"""A project, and the repository by which it is known."""

import re

from msgspec import Struct


class Repository(Struct, frozen=True):
    """What a `.git` shows of itself. One project's repository shows the same wherever it is moved."""

    folder: str
    marks: frozenset[str]
    """Signs that a move or a copy keeps, and that no other repository has. Each may change in time."""
    inode: str | None
    """Its device and inode. They tell the original from a copy, but a new repository may reuse them."""
    origin: str | None
    """A hash of the remote's address, which all clones share."""
    created: float

    def shares_marks(self, other: "Repository") -> bool:
        return not self.marks.isdisjoint(other.marks)

    def is_same(self, other: "Repository") -> bool:
        """Whether it is the very same repository, and not a copy."""
        return self.inode == other.inode and self.shares_marks(other)

    def shares_origin(self, other: "Repository") -> bool:
        return self.origin is not None and self.origin == other.origin


class Project(Struct, frozen=True):
    id: str
    """What its records are kept under. It never changes."""
    folder: str
    """Where it was last seen, which is how the user names it."""
    repository: Repository | None = None
    missing_since: float | None = None
    """When its folder was found gone, if anna never saw it. A later repository is another project."""


def project_id(folder: str, taken: set[str]) -> str:
    """A new project's id: its first folder, with a suffix that no path has if that is taken."""
    candidates = (f"{folder}//{number}" for number in range(2, len(taken) + 2))
    return next(each for each in (folder, *candidates) if each not in taken)


def first_folder(project: str) -> str:
    return re.sub(r"//\d+$", "", project)
