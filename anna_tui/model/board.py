"""What the board shows of a session."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.allowances import Allowance
from anna_tui.model.money import Spending
from anna_tui.model.reviews import Finding
from anna_tui.model.sessions import Session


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


class LiveActivity(Struct, frozen=True):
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


class SessionActivity(Struct, frozen=True):
    session: Session
    activity: LiveActivity


class LiveRow(SessionActivity, frozen=True):
    """A live main session."""

    worktree: str | None
    branch: str | None
    context_share: float | None
    """The part of its budget that it has used. By default that is the size at which its agent compacts."""
    turns_left: int | None
    spending: Spending
    """With its sub-agents'."""
    allowance: Allowance | None
    """The fullest window of its subscription."""
    subagents: tuple[SessionActivity, ...]
    """Those that are still at work."""
    checks: CheckState = CheckState.NONE
    alerts: tuple[Alert, ...] = ()


class Board(Struct, frozen=True):
    live: list[LiveRow]
    ended: list[tuple[Session, int]]
    """Each with its depth: sub-agents follow their parents."""
    files_to_import: int


class WorkOutcome(StrEnum):
    """How a session left the code, by its review."""

    GREEN = "green"
    RED = "red"
    UNTESTED = "untested"
    NONE = "none"


class FileSize(Struct, frozen=True):
    path: str
    added: int
    removed: int


class SessionWork(Struct, frozen=True):
    """What a session and its sub-agents have done, in brief."""

    files: tuple[FileSize, ...]
    outcome: WorkOutcome
    findings: tuple[Finding, ...]
    spending: Spending
    last_words: str
