"""What the board shows of a session."""

from enum import StrEnum

from msgspec import Struct


class LiveStatus(StrEnum):
    """Where a live session stands, in the order in which the board lists them."""

    PERMISSION = "permission"
    QUESTION = "question"
    HELD = "held"
    ERROR = "error"
    WORKING = "working"
    UNKNOWN = "unknown"
    """Its agent gives no signal that would tell."""
    DONE = "done"
    """It has finished, or was interrupted."""

    @property
    def needs_user(self) -> bool:
        return self in (LiveStatus.PERMISSION, LiveStatus.QUESTION, LiveStatus.HELD, LiveStatus.ERROR)


class TmuxPane(Struct, frozen=True):
    socket: str
    """The path of its server's socket, as `tmux -S` takes it."""
    id: str
    """Such as `%3`."""


class Activity(Struct, frozen=True):
    status: LiveStatus
    since: float
    doing: str
    """What it runs, asks or last said, in one line."""
    pane: TmuxPane | None = None


class CheckState(StrEnum):
    """What a session's checks say of the working tree as it is now."""

    GREEN = "green"
    RED = "red"
    STALE = "stale"
    """The code has changed since they passed."""
    NONE = "none"


class Alert(Struct, frozen=True):
    kind: str
    """`collision`, `near-compaction`, `near-limit`, `looping`, or the kind of a review's finding."""
    text: str
