"""What memory answers with."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.breakages import Breakage, EditRole
from anna_tui.model.memory import Claim, Edit, Origin, Revert, Task


class Outcome(StrEnum):
    BROKE = "broke"
    REVERTED = "reverted"
    FIXED = "fixed"
    CHANGED_TEST = "changed-test"
    DID_NOT_FIX = "did-not-fix"
    PASSED = "passed"  # the next test run
    RED = "red"  # the next run failed, and the edit is not blamed for it
    UNTESTED = "untested"

    @property
    def is_warning(self) -> bool:
        return self in (Outcome.BROKE, Outcome.REVERTED, Outcome.DID_NOT_FIX)


class EditOutcome(Struct, frozen=True):
    """An edit, with what led to it and what came of it."""

    edit: Edit
    request: str
    kind: Outcome
    parts: tuple[tuple[EditRole, Breakage], ...]
    reverted: Revert | None
    undid: tuple[str, ...]


class Match(Struct, frozen=True):
    """Earlier work that resembles a description."""

    score: float
    task: Task | None
    outcomes: tuple[EditOutcome, ...]
    """Its edits that match, best first."""


class Chain(Struct, frozen=True):
    breakage: Breakage
    edits: dict[str, Edit]
    request: str
    """The request that its culprit was made for."""
    claims: list[Claim]
    repeats: Breakage | None


class PatternKind(StrEnum):
    BREAKING = "breaking"
    SUCCESS = "success"
    CAUTION = "caution"


class Tally(Struct, frozen=True):
    count: int
    chances: int
    examples: tuple[str, ...] = ()
    """The ids of some cases, newest first."""
    seconds_to_revert: float | None = None
    """The mean time to a revert, over those of its edits that were reverted."""


class Pattern(Struct, frozen=True):
    kind: PatternKind
    text: str
    tally: Tally
    confidence: float
    file: str | None = None
    tests: tuple[str, ...] = ()
    is_routine: bool = False
    """Whether it could be chance, or gives nothing to act on."""


class Rate(Struct, frozen=True):
    id: str
    name: str
    count: int
    cases: int
    earlier: float | None
    lately: float | None
    """With `earlier`, the trend: the shares in the two halves of its latest cases."""


class Accuracy(Struct, frozen=True):
    agent: str
    model: str
    held: int
    tested: int


class TaskAdvice(Struct, frozen=True):
    """A session's current task, and what memory has to say about it."""

    task: Task | None
    related: list[Match]
    first_step: str | None
    claim: tuple[Claim, Accuracy] | None
    """A prediction that no run has tested yet, with the record of its maker."""


class Tone(StrEnum):
    """A line's colour, named as in the themes."""

    PLAIN = "foreground"
    DIM = "dim"
    HEADING = "accent"
    BAD = "error"
    GOOD = "success"
    WARNING = "warning"


class Line(Struct, frozen=True):
    """A line of a report, for the interface and the command line alike."""

    text: str = ""
    tone: Tone = Tone.PLAIN
    origin: Origin | None = None
    about: str | None = None
    """The id of the record that it is about."""


class Page(Struct, frozen=True):
    lines: list[Line]
    summary: str = ""
    left_out: int = 0
    """How many routine records it does not show."""
