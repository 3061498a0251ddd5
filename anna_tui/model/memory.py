"""What memory notes as it reads a session: requests, edits, runs of checks and the agent's claims."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.changes import Change
from anna_tui.model.checks import Report, RunStatus


class NonAgent(StrEnum):
    """What stands in an origin for the agent, if no call is known to have made an edit. It has no block."""

    OUTSIDE = "outside"
    ANNA = "anna"
    UNATTRIBUTED = "unattributed"  # only a background job was running


class Origin(Struct, frozen=True, gc=False, order=True):
    """The block that shows something. Origins sort in the order in which things happened."""

    at: float
    session_id: str
    number: int
    block_id: str
    call_id: str | None
    turn: int
    agent: str
    model: str

    @property
    def is_of_agent(self) -> bool:
        return self.number >= 0


class Checkout(Struct, frozen=True):
    """One working tree of a project. An edit in one cannot break a test in another."""

    project: str
    root: str


class TaskHabit(StrEnum):
    TESTS_FIRST = "tests-first"  # it wrote tests, and ran them
    BASELINE = "baseline"  # it ran the tests that there were


class Task(Struct, frozen=True, omit_defaults=True):
    """A request of the user's, and the work that followed it."""

    id: str
    origin: Origin
    request: str
    files: tuple[str, ...] = ()
    edits: int = 0
    runs: int = 0
    untested: int = 0
    """Edits since the last test run."""
    habit: TaskHabit | None = None
    """What came before its first change to the code."""
    first_try: bool | None = None
    """Whether the first run after a change to the code passed."""
    status: RunStatus | None = None
    """The status of its last run."""


class Edit(Struct, frozen=True):
    id: str
    origin: Origin
    task_id: str | None
    change: Change
    reason: str
    """What the agent said as it made it."""
    undoes: tuple[str, ...] = ()
    """The edits that git threw away for it, or the steps that anna took back with it."""
    step_id: str | None = None
    """None if it is inferred from the call's text."""

    @property
    def file(self) -> str:
        return self.change.file


class Backdrop(Struct, frozen=True, omit_defaults=True):
    """When a session last did each thing that bears on its checks and is not an edit."""

    merged_at: float = 0
    """It brought in other code: by a merge, a pull, a rebase or a change of branch."""
    rebuilt_at: float = 0
    """It built, generated, installed or restarted something."""
    committed_at: float = 0


class SuiteRun(Struct, frozen=True):
    """A run of a check of any kind. One call can make several."""

    id: str
    origin: Origin
    task_id: str | None
    command: str
    report: Report
    stashed: bool = False
    """It ran with the agent's changes put aside."""
    backdrop: Backdrop = Backdrop()


class ClaimKind(StrEnum):
    PREDICTION = "prediction"  # "this should fix it"
    DISCLAIMER = "disclaimer"  # "that failure is pre-existing"


class Claim(Struct, frozen=True):
    origin: Origin
    kind: ClaimKind
    text: str
    run_id: str | None = None
    """The run that tested a prediction, or that a disclaimer is about."""
    held: bool | None = None


class Revert(Struct, frozen=True):
    edit_id: str
    by_edit_id: str
    at: float
    delay: float
    reason: str
