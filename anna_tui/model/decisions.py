"""Immutable records of a choice and its reasons. A change is a new decision that supersedes the old."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import astuple

DAY = 86_400


class Priority(StrEnum):
    """How much a decision matters, the most important first."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class DecisionType(StrEnum):
    ROUTING = "routing"
    TASK = "task"
    ERROR = "error"
    RULE = "rule"
    LESSON = "lesson"
    NOTE = "note"


PROPOSAL_DAYS = 30
TERMS: dict[DecisionType, tuple[Priority, int | None]] = {
    DecisionType.ROUTING: (Priority.HIGH, 30),
    DecisionType.TASK: (Priority.MEDIUM, 7),
    DecisionType.ERROR: (Priority.CRITICAL, 90),
    DecisionType.RULE: (Priority.CRITICAL, None),
    DecisionType.LESSON: (Priority.HIGH, 90),
    DecisionType.NOTE: (Priority.LOW, 30),
}
"""Each type's priority, and the days for which it is kept."""


class Decider(StrEnum):
    USER = "user"
    AGENT = "agent"
    ANNA = "anna"  # from traffic


class DecisionScope(StrEnum):
    SESSION = "session"
    PROJECT = "project"


class DecisionState(StrEnum):
    PROPOSED = "proposed"  # a rule that the user has yet to confirm
    ACTIVE = "active"
    ARCHIVED = "archived"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


CURRENT = (DecisionState.PROPOSED, DecisionState.ACTIVE, DecisionState.ARCHIVED)
"""The states of a decision that nothing has taken back."""


class Relation(StrEnum):
    """How a decision relates to one that it stems from."""

    SUPERSEDES = "supersedes"
    IMPLEMENTS = "implements"
    DELEGATED_BY = "delegated-by"
    CAUSED_BY = "caused-by"
    AROSE_IN = "arose-in"
    FIXES = "fixes"
    REPEATS = "repeats"
    FOLLOWS = "follows"
    RELATES_TO = "relates-to"


INVERSES = {
    Relation.SUPERSEDES: "superseded-by",
    Relation.IMPLEMENTS: "implemented-by",
    Relation.DELEGATED_BY: "delegated",
    Relation.CAUSED_BY: "caused",
    Relation.AROSE_IN: "met",
    Relation.FIXES: "fixed-by",
    Relation.REPEATS: "repeated-by",
    Relation.FOLLOWS: "followed-by",
    Relation.RELATES_TO: "relates-to",
}


class TaskOutcome(StrEnum):
    """How a request's work ended."""

    PASSED = "passed"
    FAILED = "failed"
    UNTESTED = "untested"  # there were edits after the last test run
    ANSWERED = "answered"  # with no edit or test run
    INTERRUPTED = "interrupted"


class RoutingDetails(Struct, frozen=True, tag="routing", tag_field="kind"):
    request: str
    intent: str
    choice: str
    """The kind of thing that was chosen, by which patterns are counted."""
    steps: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    """The identifiers that it names."""
    alternatives: tuple[str, ...] = ()
    confidence: str | None = None


class TaskDetails(Struct, frozen=True, tag="task", tag_field="kind"):
    request: str
    approach: str
    files: tuple[str, ...]
    tests_written: tuple[str, ...]
    outcome: TaskOutcome


class ErrorDetails(Struct, frozen=True, tag="error", tag_field="kind"):
    error: str
    root_cause: str | None
    recovery_steps: tuple[str, ...]
    """What was tried. If there is a resolution, the last step brought it."""
    resolution: str | None
    breakage_id: str | None = None


class Enforcement(Struct, frozen=True, tag="enforcement", tag_field="kind"):
    """How hooks hold an agent to a rule. It is false if it is empty."""

    protect: tuple[str, ...] = ()
    """Globs of the files that may not change."""
    forbid: tuple[str, ...] = ()
    """The commands that may not run."""
    require: tuple[str, ...] = ()
    """The commands that have to pass after a turn's last edit."""

    def __bool__(self) -> bool:
        return any(astuple(self))

    def __or__(self, other: "Enforcement") -> "Enforcement":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Enforcement(*(tuple(dict.fromkeys(ours + theirs)) for ours, theirs in pairs))


Details = RoutingDetails | TaskDetails | ErrorDetails | Enforcement


class Decision(Struct, frozen=True):
    id: str
    type: DecisionType
    project: str
    session_id: str | None
    at: float
    priority: Priority
    keep_until: float | None
    """When it is archived. With None it is kept until it is withdrawn."""
    author: Decider
    scope: DecisionScope
    text: str
    block_id: str | None = None
    """The block that shows it."""
    details: Details | None = None
    state: DecisionState = DecisionState.ACTIVE
    """Where its audit trail has left it. Nothing else about it ever changes."""
    project_folder: str = ""
    """Where its project is now."""

    @property
    def enforced(self) -> Enforcement | None:
        return self.details if isinstance(self.details, Enforcement) else None


class Link(Struct, frozen=True):
    source_id: str
    relation: Relation
    target_id: str

    def seen_from(self, decision_id: str) -> tuple[str, str]:
        """The relation's name in that direction, and the other decision."""
        if decision_id == self.source_id:
            return self.relation, self.target_id
        return INVERSES[self.relation], self.source_id


class AuditAction(StrEnum):
    RECORDED = "recorded"
    PROPOSED = "proposed"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"
    ARCHIVED = "archived"
    PINNED = "pinned"
    UNPINNED = "unpinned"
    ENFORCED = "enforced"  # it refused a call, or sent the agent back
    CARRIED = "carried"
    SUMMARISED = "summarised"
    LISTED = "listed"  # by its id alone


class AuditEvent(Struct, frozen=True):
    """An entry in a decision's audit trail."""

    decision_id: str
    at: float
    act: AuditAction
    by: Decider
    note: str = ""


class DecisionRecord(Struct, frozen=True):
    decision: Decision
    links: tuple[Link, ...]
    trail: tuple[AuditEvent, ...]


class Branch(Struct, frozen=True):
    """A decision's place in a lineage, which lists its tree from the top down."""

    decision: Decision
    depth: int
    parent_id: str | None
    relation: str | None
    """The relation of its parent to it. A root has none."""


class PendingLink(Struct, frozen=True):
    """One end of a link. Decisions come in any order, so a link is made once both ends are there."""

    subject: str
    relation: Relation
    is_source: bool


class Draft(Struct, frozen=True):
    """A decision as derived from a session. It supersedes an earlier one on its subject that differs."""

    subject: str
    type: DecisionType
    session_id: str
    at: float
    block_id: str
    text: str
    details: Details | None = None
    pending_links: tuple[PendingLink, ...] = ()
