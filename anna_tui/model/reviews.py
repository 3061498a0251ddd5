"""A session's work as a reviewer needs it: its steps, its net change, and what is not verified."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from anna_tui.model.breakages import Breakage
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.checks import RunStatus
from anna_tui.model.memory import Edit, Origin, SuiteRun
from anna_tui.model.sessions import Session
from anna_tui.model.steps import Actor, Gap, Step


class FindingKind(StrEnum):
    RED = "red"
    RULE_BROKEN = "rule-broken"
    FALSE_CLAIM = "false-claim"
    TEST_REMOVED = "test-removed"
    TEST_SKIPPED = "test-skipped"
    ASSERTION_CHANGED = "assertion-changed"
    UNTESTED = "untested"

    @property
    def label(self) -> str:
        return self.replace("-", " ")


class Finding(Struct, frozen=True):
    """A fact that a reviewer would want to know, with its evidence."""

    kind: FindingKind
    text: str
    origin: Origin | None = None
    """The block that shows it."""
    step: int | None = None
    """The number of the step that did it."""
    file: str | None = None
    lines: tuple[str, ...] = ()
    """The lines that changed, marked as in a diff."""
    breakage_id: str | None = None

    @property
    def id(self) -> str:
        """Tells it from a review's other findings, and stays the same as the session goes on."""
        return f"f-{self.kind} {self.file or self.breakage_id or self.text}"


class FileDiff(Struct, frozen=True):
    """What one step, or a whole session, did to a file."""

    change: Change
    is_cut: bool = False
    """The diff, or its end, was left out for its size."""
    is_from_git: bool = False
    """A pull or a checkout brought it."""

    @property
    def path(self) -> str:
        return self.change.file

    @property
    def diff(self) -> str:
        return self.change.diff

    @property
    def status(self) -> Literal["added", "deleted", "modified"]:
        if self.change.way is ChangeKind.CREATE:
            return "added"
        return "deleted" if self.change.way is ChangeKind.DELETE else "modified"

    @property
    def added(self) -> int:
        return len(self.change.added)

    @property
    def removed(self) -> int:
        return len(self.change.removed)


class NetFile(FileDiff, frozen=True):
    """The sum of the agent's changes to a file."""

    steps: tuple[int, ...] = ()
    """The numbers of the steps that it sums."""
    is_exact: bool = False
    """It compares snapshots. Otherwise it is pieced together from edits, and may lack line numbers."""
    is_shared: bool = False
    """Someone else changed the file too, or git did. The diff leaves that out."""


class ReviewStep(Struct, frozen=True):
    """A recorded step or, where there is none, the edits of one call."""

    number: int
    """Its place in the review, from 1."""
    id: str
    """The step's id, or else that of its first edit."""
    by: Actor
    author: str
    """The agent's name, `outside` or `anna`."""
    at: float
    files: tuple[FileDiff, ...]
    origin: Origin | None = None
    """Its call."""
    step: Step | None = None
    edits: tuple[Edit, ...] = ()
    request: str = ""
    reason: str = ""
    is_own: bool = True
    """It counts towards the net change: the agent made it, or it takes back what the agent made."""
    runs: tuple[SuiteRun, ...] = ()
    """The latest run of each check between it and the agent's next step."""
    broke: tuple[Breakage, ...] = ()

    @property
    def checks(self) -> RunStatus | None:
        """The worst result of those runs. None if there was no run."""
        found = {run.report.status for run in self.runs}
        worst_first = (RunStatus.FAILED, RunStatus.ERROR, RunStatus.PASSED, RunStatus.UNKNOWN)
        return next((status for status in worst_first if status in found), None)

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)

    def precedes(self, origin: Origin) -> bool:
        """Whether a call ran on this step's changes. One that edits and tests is taken to edit first."""
        return self.origin <= origin if self.origin else self.at <= origin.at


class Review(Struct, frozen=True):
    session: Session
    findings: list[Finding]
    files: list[NetFile]
    steps: list[ReviewStep]
    checks: list[SuiteRun]
    """The latest run of each check."""
    gaps: list[Gap]
    breakages: list[Breakage]
    """Those that any of its runs showed."""

    def finding(self, id: str | None) -> Finding | None:
        return next((each for each in self.findings if each.id == id), None)

    def step_behind(self, finding: Finding) -> ReviewStep | None:
        return self.steps[finding.step - 1] if finding.step else None

    def records_behind(self, subject: Finding | ReviewStep) -> list[str]:
        """The ids of a subject's steps and breakages. The first is the one to take back."""
        if isinstance(subject, Finding):
            step = self.step_behind(subject) if subject.file or not subject.breakage_id else None
            return list(filter(None, (step.id if step else None, subject.breakage_id)))
        runs = {run.id for run in subject.runs}
        red = (
            each.id
            for each in self.breakages
            if any(run.run_id in runs for run in (each.span.red, *each.span.still_red))
        )
        return [*(each.id for each in subject.broke), subject.id, *red]

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)
