"""One conversation of one agent."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.limits import CompactionSettings, Trigger
from anna_tui.model.ranges import BlockRanges

CLOCK_SLACK = 60.0
"""The seconds by which two clocks may differ. A time that lies further ahead is wrong."""


def is_ahead(at: float, now: float) -> bool:
    """Whether a time comes from a wrong clock, or from before this one was set back."""
    return at > now + CLOCK_SLACK


class SessionFacts(Struct, frozen=True):
    """What a source can tell about a session. None means that it cannot tell."""

    id: str
    agent: str
    provider: str
    parent_id: str | None = None
    model: str | None = None
    folder: str | None = None
    title: str | None = None
    window: int | None = None
    is_headless: bool = False
    """The agent states that it runs without its interface, as `claude -p` and `codex exec` do."""
    trigger: Trigger | None = None
    """What set off its latest compaction."""
    branch: str | None = None


class Waiting(StrEnum):
    """What an agent needs from the user before it goes on."""

    PROMPT = "prompt"  # it has finished, or was stopped
    ANSWER = "answer"  # it has asked something


class Session(Struct, frozen=True):
    id: str
    agent: str
    provider: str
    started: float
    last_active: float
    parent_id: str | None = None
    model: str | None = None
    folder: str | None = None
    project: str | None = None
    """The project's id. The user knows it by `project_folder`."""
    title: str | None = None
    turns: int = 0
    context_tokens: int = 0
    window: int = 0
    window_reported: bool = False
    """The agent stated the window, so no table of models may replace it."""
    budget: int | None = None
    head: BlockRanges = BlockRanges()
    """The latest known context: the last turn's, its reply, and whatever has followed."""
    tokens_per_character: float | None = None
    revision: int = 0
    """A number that rises with every change to the session, its blocks or its directives."""
    live: bool = False
    waiting: Waiting | None = None
    root: str | None = None
    """The top of its working tree, as it was when the session began."""
    former_project: str | None = None
    """Its project's id in the store that it was restored from, if that differed."""
    project_folder: str | None = None
    compaction_settings: CompactionSettings = CompactionSettings()
    compacted_model: str | None = None
    compacted_at: int | None = None
    """The tokens at which it last compacted by itself, with `compacted_model`."""
    peak_tokens: int = 0
    """Its largest prompt with its present model and window."""
    compactions_on_record: tuple[int, ...] = ()
    """The tokens at which its agent has lately compacted by itself with this model, in any session."""
    on_plan: bool = False
    """It ran on a subscription, so its dollars are only list-price equivalents."""
    branch: str | None = None
    """The branch that it was last seen on."""


class Notice(Struct, frozen=True):
    """Something that went wrong out of the user's sight."""

    id: int
    at: float
    session_id: str | None
    text: str
