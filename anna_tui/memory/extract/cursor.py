"""What the extractor is given, what it keeps between two blocks, and what it finds."""

from typing import Any

from msgspec import Struct, field

from anna_tui.memory.extract.stumbles import CommandFindings, CommandState
from anna_tui.memory.extract.worktree import GitState
from anna_tui.model.blocks import Content
from anna_tui.model.checks import CheckKind
from anna_tui.model.memory import Backdrop, Checkout, Claim, Edit, Origin, SuiteRun, Task
from anna_tui.model.parts import Kind, Role
from anna_tui.tools.edits.aider import TextEdit


class BlockText(Struct, frozen=True):
    origin: Origin
    kind: Kind
    role: Role
    tool: str | None
    content: Content


class PendingToolCall(Struct, frozen=True):
    origin: Origin
    tool: str | None
    arguments: Any
    folder: str
    reason: str
    task_id: str | None
    said_earlier: tuple[str, ...] = ()


class RunningCheck(Struct, frozen=True):
    """A call with checks that have yet to finish."""

    call: PendingToolCall
    names: tuple[str, ...]
    output: str
    stashed: bool
    backdrop: Backdrop = Backdrop()


class AiderProposal(Struct, frozen=True):
    """The edits in a reply to Aider, until it says what became of them."""

    call: PendingToolCall
    edits: list[TextEdit]
    assumed: list[str]
    """The ids under which they are on record meanwhile."""
    task: Task | None
    """The task as it was without them."""
    reply_id: str = ""
    """It stands for a call's id in the reply's step."""


class ExtractorState(Struct):
    checkout: Checkout
    folder: str
    """Where the agent's shell stands."""
    next_number: int = 0
    task: Task | None = None
    reason: str = ""
    said_earlier: tuple[str, ...] = ()
    """What the reply with that reason had said about code before it."""
    calls_since_reason: int = 0
    waiting: dict[str, PendingToolCall] = field(default_factory=dict)
    running: dict[str, RunningCheck] = field(default_factory=dict)
    git: GitState = field(default_factory=GitState)
    backdrop: Backdrop = Backdrop()
    commands: CommandState = field(default_factory=CommandState)
    prediction: Claim | None = None
    untested: bool = False
    red_run_id: str | None = None
    proposal: AiderProposal | None = None
    on_wire: bool = False
    """Whether the last reply to Aider came from the wire, and not from its history."""
    whole_files: bool | None = None
    """Whether Aider asks for whole files. None if its system prompt has not been seen."""
    last_output: str = ""
    """A digest of the command output that Aider has just reported. It sends a test's output twice."""
    watched_until: float = 0
    """The time of the latest snapshot that has been read."""
    pulls: list[float] = field(default_factory=list)
    """When git brought in code outside the agent, until a call comes after that."""
    taken: dict[str, list[str]] = field(default_factory=dict)
    """For each of the latest steps that several calls made, the files that one of them has taken."""
    former_project: str | None = None
    """The project's id before a restore. Ids are made from it, so that the restore does not change them."""


class Extracted(Struct):
    tasks: dict[str, Task] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    index: dict[str, tuple[str | None, list[str]]] = field(default_factory=dict)
    """Each edit's fingerprint and words, by its id."""
    runs: dict[str, SuiteRun] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    commands: CommandFindings = field(default_factory=CommandFindings)
    withdrawn: dict[str, float] = field(default_factory=dict)
    """The edits from earlier findings that were not made after all, with their times."""

    @property
    def has_failing_tests(self) -> bool:
        return any(run.report.failed for run in self.runs.values() if run.report.kind is CheckKind.TEST)
