"""What tells of a running agent besides its conversation: its process, its own files, its hooks, the wire."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from anna_tui.model.board import LiveStatus, TmuxPane

INTERRUPTED = "Interrupted."


class StatusReport(Struct, frozen=True):
    """What an agent's own files say that it is doing."""

    status: LiveStatus
    since: float
    text: str = ""
    """Why it stopped or waits. It may quote the provider, and is not yet redacted."""
    may_be_asking: bool = False
    """A call is open, and the files would look the same if it were waiting for permission."""


class Presence(Struct, frozen=True):
    """A session that a running process has open."""

    session_id: str
    transcript: Path | None
    report: StatusReport | None
    pane: TmuxPane | None


class LaunchFacts(Struct, frozen=True):
    """What `anna run` knows of the surroundings of its agent."""

    pane: TmuxPane | None
    homes: dict[str, str]
    """Each agent's own folder, by its name. The variables of that run may have moved them."""
    has_hooks: bool


class Cue(StrEnum):
    """The latest thing that befell a session and left no block."""

    ANSWERED = "answered"
    CALLED = "called"  # the answer has a call, which will be recorded only with its result
    FAILED = "failed"  # the provider refused, broke off or could not be reached
    STOPPED = "stopped"  # the agent hung up on a request, or the user left a prompt
    ASKING = "asking"  # it shows a permission prompt
    QUESTION = "question"  # it shows a question, which its transcript will have only with the answer
    LEFT = "left"  # its agent has gone on to another session


class Signal(Struct, frozen=True):
    session_id: str
    main_id: str
    """The session itself or, for a sub-agent, its parent."""
    cue: Cue
    at: float
    text: str = ""
    since: float | None = None
    """Once it is stored: when the cue first came, if it has been repeated."""
