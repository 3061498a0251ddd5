"""What changed in a working tree between two snapshots, and who changed it."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from anna_tui.model.snapshots import Snapshot


class Actor(StrEnum):
    AGENT = "agent"
    OUTSIDE = "outside"  # no call was running: the user, an editor, a watcher
    ANNA = "anna"


UNNAMED = "unnamed-"
"""How the id begins that a call has until it is found in the conversation, if its hooks gave it none."""


class Call(Struct, frozen=True, omit_defaults=True):
    """A tool call, in the session that made it, which may be a sub-agent's."""

    session_id: str
    id: str
    is_background: bool = False
    """It had returned, and left a job running."""
    part: str = ""
    """If the call is a script that uses tools, the id of one such use. A step names the whole call."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.session_id, self.id, self.part


class StepFile(Struct, frozen=True, omit_defaults=True):
    path: str
    """From the worktree's root, with U+FFFD for what is not UTF-8."""
    status: Literal["added", "deleted", "modified"]
    diff: str = ""
    """Redacted hunks without a file header. It is empty for a binary file, and for one that git brought."""
    is_cut: bool = False
    """The diff, or its end, was left out for its size."""
    is_from_git: bool = False
    """It came with the step's pull or checkout, so nobody edited it."""
    git_blob: str = ""
    """If it was edited after the step's pull or checkout: what git brought, in the user's repository."""
    is_from_elsewhere: bool = False
    """Its bytes are older than the step, and the snapshot before lacks them. It may be the only copy."""


class Step(Struct, frozen=True):
    id: str
    project: str
    worktree: str
    """Its top, without symbolic links."""
    session_id: str
    """That of its first call. Without calls, the one in which it was noticed or asked for."""
    by: Actor
    began: float
    """When the snapshot before it was taken."""
    at: float
    """When the snapshot after it was taken."""
    before: Snapshot
    after: Snapshot
    files: tuple[StepFile, ...]
    calls: tuple[Call, ...] = ()
    """Those that may have made it, background jobs last. Several are a group that cannot be told apart."""
    git_action: str | None = None
    """What moved HEAD and brought files along, such as `pull` or `checkout`. A commit is none."""
    is_uncertain: bool = False
    """A snapshot or a call's end was missed, or only a background job ran. Some may be another's work."""
    precedes_session: bool = False
    """It happened before its session began. It only links that session's snapshots to the earlier ones."""
    summary: str = ""
    """What anna did, if the step is its own."""
    reverts: tuple[str, ...] = ()
    """The steps that it takes back."""
    turn: int | None = None
    """The turn that made its first call, or else the last before it. It is looked up when a step is read."""

    @property
    def call_id(self) -> str | None:
        return self.calls[0].id if self.calls else None

    @property
    def is_from_git(self) -> bool:
        """Whether a pull, a checkout or the like brought all of its files."""
        return all(file.is_from_git for file in self.files)

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]


class CallSpan(Struct, frozen=True):
    """A call that may have written, with the snapshots around it, whether or not they differ."""

    call: Call
    project: str
    worktree: str
    began: float
    ended: float | None = None
    before: Snapshot | None = None
    """What it ran on. None is a gap."""
    after: Snapshot | None = None
    """What it left. None is a gap, unless it is still running."""
    files: tuple[str, ...] | None = None
    """The only files that it can change, if it names them."""
    is_shared: bool = False
    """Other calls ran between the same two snapshots, so it may have run on neither."""


class Gap(Struct, frozen=True):
    """A snapshot that failed or came too late."""

    project: str
    session_id: str
    at: float
    call_id: str
    side: Literal["before", "after"]
    reason: str
