"""Where a session's work stands, and what is kept of that once it has gone idle."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.checks import CheckKind
from anna_tui.model.memory import Origin
from anna_tui.model.sessions import Session, Waiting


class Remark(Struct, frozen=True):
    block_id: str
    at: float
    text: str


class RecentCall(Struct, frozen=True):
    block_id: str
    at: float
    tool: str
    text: str
    failed: bool | None
    """Whether it failed, or None until its result is in."""


class PlanStepStatus(StrEnum):
    PENDING = "pending"
    ACTIVE = "in_progress"
    DONE = "completed"
    CANCELLED = "cancelled"


class PlanStep(Struct, frozen=True):
    text: str
    progress: PlanStepStatus


class AgentPlan(Struct, frozen=True):
    block_id: str
    """The call that last changed it."""
    title: str | None
    steps: tuple[PlanStep, ...]
    requests_since: int
    edits_since: int = 0
    shipped_since: bool = False
    """The agent has committed or published work since it last changed the plan."""

    @property
    def remaining(self) -> list[PlanStep]:
        return [
            step for step in self.steps if step.progress in (PlanStepStatus.PENDING, PlanStepStatus.ACTIVE)
        ]

    @property
    def step(self) -> int | None:
        """The step in progress, or else the next, counted from 1."""
        progress = [step.progress for step in self.steps]
        return next(
            (progress.index(p) + 1 for p in (PlanStepStatus.ACTIVE, PlanStepStatus.PENDING) if p in progress),
            None,
        )


class Entities(Struct, frozen=True):
    """What a session has mentioned, each kind with the latest first."""

    files: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()


class SuiteCommand(Struct, frozen=True, order=True):
    text: str
    folder: str = ""
    """Where it ran, from the top of the checkout."""


class Slots(Struct, frozen=True):
    target: tuple[str, ...] = ()
    verify: SuiteCommand | None = None
    constraints: tuple[str, ...] = ()

    @property
    def open(self) -> list[str]:
        return [name for name in self.__struct_fields__ if not getattr(self, name)]


class StateFlag(StrEnum):
    AWAITING_CONFIRMATION = "awaiting-confirmation"
    TESTS_RED = "tests-red"
    LOOPING = "looping"
    NEAR_COMPACTION = "near-compaction"


class WorkingState(Struct, frozen=True):
    user: str | None
    last_active: float
    request: Remark | None
    intent: str | None
    entities: Entities
    plan: AgentPlan | None
    slots: Slots
    messages: tuple[Remark, ...]
    """The user's latest messages, oldest first, as are the replies and the actions."""
    replies: tuple[Remark, ...]
    actions: tuple[RecentCall, ...]
    waiting: Waiting | None
    flags: dict[StateFlag, str]
    """The flags that are up, each with its evidence."""
    edited: tuple[str, ...]
    failing: tuple[str, ...]
    cut_short: bool
    """Its last words were not a reply: the agent is at work, or was stopped."""
    test_command: SuiteCommand | None
    """The widest test command that it has lately run."""
    shipped: bool = False
    """Since its last edit, it has committed, pushed, or opened a pull request or a release."""
    requests_since: int = 0
    """How many of the user's messages came after the request, apart from a bare "go on"."""
    moved_on: bool = False
    """The agent has replied to the request, and the user has since asked for something else."""
    uncommitted: tuple[str, ...] = ()
    """The files edited since it last shipped, if any of them was for the request."""
    edited_since_tests: bool = False


class Digest(Struct, frozen=True, omit_defaults=True):
    """The summary of a working state that is kept once it is archived."""

    summary: str
    request: str = ""
    edited: tuple[str, ...] = ()
    steps_left: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    cut_short: bool = False
    """It stopped in the middle of changing files."""


class Archive(Struct, frozen=True):
    session_id: str
    agent: str
    root: str
    """The top of its checkout."""
    last_active: float
    archived_at: float | None
    """When it was archived, or None while the session is still active."""
    live: bool
    digest: Digest


class SessionState(Struct, frozen=True):
    session: Session
    state: WorkingState
    summary: str
    archived_at: float | None
    metadata: dict[str, str]


class TestingFact(Struct, frozen=True):
    command: SuiteCommand
    sessions: int
    at: float
    """When it was last run."""
    latest: Archive
    is_documented: bool = False


class CheckFact(Struct, frozen=True):
    """How a build, a type check or a linter is run."""

    kind: CheckKind
    tool: str
    command: SuiteCommand
    sessions: int
    latest: Origin
    is_documented: bool = False
    """The project's instructions for agents give the command."""


class Catch(Struct, frozen=True):
    """A git hook or a CI job that was red on work which the agent took to be done."""

    gate: CheckKind
    step: str
    sessions: int
    breakage_id: str
    latest: Origin
    command: SuiteCommand | None
    """What runs the same check beforehand, if the record shows that."""


class Facts(Struct, frozen=True):
    """The lasting facts of a project. Each list has the most important first."""

    project: str
    """The project's folder."""
    testing: list[TestingFact]
    checking: list[CheckFact]
    catches: list[Catch]
    unfinished: list[Archive]
    archives: list[Archive]
