"""What was done: by an agent, by the user or by anna."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.blocks import BlockFeatures


class ActionType(StrEnum):
    READ = "read"
    EDIT = "edit"
    SHELL = "shell"
    SEARCH = "search"
    OTHER = "other"
    DIRECTIVE = "directive"
    BRIEF = "brief"

    @property
    def is_tool_call(self) -> bool:
        return self not in (ActionType.DIRECTIVE, ActionType.BRIEF)


class ActionOutcome(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    CANCELLED = "cancelled"
    PENDING = "pending"  # no result has been seen yet


class Action(Struct, frozen=True, gc=False):
    at: float
    session_id: str
    type: ActionType
    number: int
    """The block's number, for a tool call. Otherwise its place among the session's directives or briefs."""
    agent: str
    user: str | None
    name: str
    """The name under which it is counted: `git status`, `Read`, `compress`."""
    command: str
    outcome: ActionOutcome
    duration: float | None = None
    error: str | None = None
    items: tuple[str, ...] = ()
    block_id: str | None = None
    subject: str | None = None
    """For a directive on a tool's output, the name of that call."""
    advice: str | None = None
    resources: dict[str, float | str] | None = None

    @property
    def by(self) -> str:
        """Who did it: the agent, `anna` or `you`."""
        if self.type.is_tool_call:
            return self.agent
        return "anna" if self.user == "anna" else "you"


class BlockHeader(Struct, frozen=True, gc=False):
    """A block without its text, but for the end of a failure."""

    number: int
    id: str
    kind: str
    role: str
    call_id: str | None
    tool: str | None
    at: float
    features: BlockFeatures
    flagged: bool
    ending: str


class ActionFilter(Struct, frozen=True):
    text: str = ""
    """Each of its words must occur in the name, the command or the error."""
    type: ActionType | None = None
    outcome: ActionOutcome | None = None
    agent: str | None = None
    since: float | None = None
    before: float | None = None
    session_id: str | None = None
    project: str | None = None


class HistoryCursor(Struct, frozen=True, order=True):
    """A place in the history, which rows that are added later do not move."""

    at: float
    is_current: bool
    """Whether the row is in the current table, and not in the archive."""
    id: int


class HistoryPage(Struct, frozen=True):
    actions: list[Action]
    """Newest first."""
    older: HistoryCursor | None
    """Where the next page starts, if there is one."""
    project_folders: dict[str, str] = {}
    """The folder of each action's project, by the id of its session."""


class CommandUse(Struct, frozen=True):
    at: float
    command: str
    source: str
    """`cli` or `key`."""
    flags: str = ""
    exit_code: int = 0
    duration: float | None = None
    interactive: bool = True
