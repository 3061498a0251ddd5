"""Live sessions that change the same file in the same worktree."""

from msgspec import Struct


class Resident(Struct, frozen=True):
    """A live main session, in one of the worktrees in which it works."""

    id: str
    agent: str
    project: str
    root: str
    """The top of the worktree, as the session spells it."""


class FileTouch(Struct, frozen=True):
    """A session's latest change to a file."""

    main_id: str
    session_id: str
    """The main session, or one of its sub-agents."""
    path: str
    at: float
    head: str | None = None
    """The commit that was checked out, if a snapshot tells."""


class Commit(Struct, frozen=True):
    id: str
    at: int
    paths: frozenset[str]


class Collision(Struct, frozen=True):
    """The files that a session and one other have both changed, as the first of them sees it."""

    session_id: str
    other: Resident
    paths: tuple[str, ...]
    """The latest first."""
