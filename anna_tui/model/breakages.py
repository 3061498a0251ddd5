"""Something turning red, with its suspects and its fix."""

from enum import StrEnum

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.model.memory import Edit, Origin
from anna_tui.model.proofs import Proof, ProofResult


class Verdict(StrEnum):
    BROKE = "broke"
    NEW_TEST = "new-test"
    ALREADY_FAILING = "already-failing"
    FLAKY = "flaky"
    ENVIRONMENT = "environment"
    ON_PURPOSE = "on-purpose"
    UNKNOWN = "unknown"

    @property
    def blames(self) -> bool:
        return self in (Verdict.BROKE, Verdict.NEW_TEST)


class Ending(StrEnum):
    FIXED = "fixed"
    REVERTED = "reverted"
    TEST_REWRITTEN = "test-rewritten"
    TEST_SKIPPED = "test-skipped"
    TEST_DELETED = "test-deleted"
    UNCHANGED = "unchanged"  # it passed with no edit on record
    LAPSED = "lapsed"  # work moved on, and the check was not run again
    CLOSED = "closed"  # by the user

    @property
    def changed_the_test(self) -> bool:
        return self in (Ending.TEST_REWRITTEN, Ending.TEST_SKIPPED, Ending.TEST_DELETED)


class EditRole(StrEnum):
    """An edit's part in a breakage."""

    CULPRIT = "culprit"
    SUSPECT = "suspect"
    ATTEMPT = "attempt"
    FIX = "fix"
    TEST_CHANGE = "test-change"  # it made the test pass by rewriting, skipping or deleting it


class EditRef(Struct, frozen=True, omit_defaults=True):
    """A breakage's reference to an edit."""

    edit_id: str
    origin: Origin
    file: str
    reason: str
    evidence: tuple[str, ...] = ()

    @staticmethod
    def of(edit: Edit, evidence: tuple[str, ...] = ()) -> "EditRef":
        return EditRef(edit.id, edit.origin, edit.file, edit.reason, evidence)


class RunRef(Struct, frozen=True, omit_defaults=True):
    """A breakage's reference to a run."""

    run_id: str
    origin: Origin
    command: str
    stashed: bool = False


class Attempt(Struct, frozen=True):
    """Edits after which the check still failed."""

    edits: tuple[EditRef, ...]
    run: RunRef


class FailureSpan(Struct, frozen=True, omit_defaults=True):
    """What the runs alone say about a breakage."""

    id: str
    red: RunRef
    scope: Report
    """The red run's report, without its lists of tests."""
    failures: tuple[Failure, ...]
    cleared: dict[int, float] = {}
    """When each failure, by its index, was seen to be gone."""
    still_red: tuple[RunRef, ...] = ()
    green: RunRef | None = None
    """The run by which the last of its failures was gone."""
    lapsed_at: float | None = None

    @property
    def is_over(self) -> bool:
        return bool(self.green or self.lapsed_at)

    @property
    def clues(self) -> list[Failure]:
        """The failures, named only if they are tests. Other checks name rules and jobs."""
        is_test = self.scope.kind is CheckKind.TEST
        return [failure if is_test else replace(failure, name="") for failure in self.failures]

    @property
    def tests(self) -> list[str]:
        is_test = self.scope.kind is CheckKind.TEST
        return [failure.name for failure in self.failures if failure.name and is_test]

    @property
    def latest(self) -> RunRef:
        """The last run in which it was red."""
        return self.still_red[-1] if self.still_red else self.red

    @property
    def remaining(self) -> list[Failure]:
        return [failure for index, failure in enumerate(self.failures) if index not in self.cleared]


class Blame(Struct, frozen=True, omit_defaults=True):
    verdict: Verdict
    because: str
    suspects: tuple[EditRef, ...] = ()
    """The edits that may have caused it, the likeliest first."""
    last_green: RunRef | None = None
    victim: EditRef | None = None
    """The earlier edit that wrote the test."""
    error: str = ""
    """What a rerun said, where the first run's output had lost it."""


class Repair(Struct, frozen=True, omit_defaults=True):
    attempts: tuple[Attempt, ...] = ()
    fixes: tuple[EditRef, ...] = ()
    ending: Ending | None = None
    is_rewording: bool = False
    """The test was rewritten only to follow the new wording of an error."""


class Correction(Struct, frozen=True, omit_defaults=True):
    """What the user said about a breakage. It outranks whatever anna works out."""

    verdict: Verdict | None = None
    suspect: EditRef | None = None
    lesson: str | None = None
    closed: bool = False


class Breakage(Struct, frozen=True, omit_defaults=True):
    span: FailureSpan = field(name="episode")
    found: Blame
    """The blame by anna's rules, before any proof or correction."""
    repair: Repair
    correction: Correction = Correction()
    proof: Proof | None = None
    proven: tuple[EditRef, ...] = ()
    """The edits of the proof's steps."""

    @property
    def id(self) -> str:
        return self.span.id

    @property
    def kind(self) -> CheckKind:
        return self.span.scope.kind

    @property
    def is_routine(self) -> bool:
        """Whether it is a part of ordinary work, which stays out of default lists, briefs and decisions."""
        if self.correction != Correction() or self.ending in (Ending.TEST_SKIPPED, Ending.TEST_DELETED):
            return False
        if self.verdict is Verdict.ON_PURPOSE or self.ending is Ending.LAPSED:
            return True
        if self.ending is Ending.TEST_REWRITTEN:
            has_caught_up = self.repair.is_rewording or self.verdict is Verdict.ALREADY_FAILING
            return has_caught_up or not self.span.tests  # without a name, nobody can go and look
        if self.verdict is Verdict.ENVIRONMENT and self.span.scope.status is RunStatus.ERROR:
            return True  # the check never started, and a cause that lasts becomes a pitfall
        if self.verdict in (Verdict.NEW_TEST, Verdict.ENVIRONMENT):
            return bool(self.ending)
        if self.verdict in (Verdict.UNKNOWN, Verdict.ALREADY_FAILING) and self.ending is Ending.UNCHANGED:
            return True  # it has neither a cause nor a fix to learn from
        if self.kind is CheckKind.CI and not self.culprit:
            return bool(self.ending)  # the project's facts count it
        if self.kind in (CheckKind.TEST, CheckKind.CI) and self.span.scope.status is RunStatus.FAILED:
            return False
        return bool(self.ending) and not self.repair.attempts

    @property
    def blame(self) -> Blame:
        """The blame before any correction. A proof outranks anna's rules."""
        if not (self.proof and self.proof.is_conclusive):
            return self.found
        verdict = self._proved_verdict(self.proof)
        return replace(self.found, verdict=verdict, because=self.proof.because, suspects=self.proven)

    def _proved_verdict(self, proof: Proof) -> Verdict:
        if proof.result is ProofResult.ALREADY_FAILING:
            return Verdict.ALREADY_FAILING
        if proof.result is ProofResult.FLAKY:
            return Verdict.FLAKY
        if self.found.verdict is Verdict.ON_PURPOSE:  # a proof shows the cause, and not the intent
            return Verdict.ON_PURPOSE
        authors = self.found.suspects[:1] if self.found.verdict is Verdict.NEW_TEST else ()
        is_author = any(author.edit_id == each.edit_id for author in authors for each in self.proven)
        return Verdict.NEW_TEST if proof.is_new_test or is_author else Verdict.BROKE

    @property
    def is_proved(self) -> bool:
        """Whether a proof has shown the step that is blamed."""
        is_overruled = self.correction.suspect is not None or not self.verdict.blames
        return bool(self.proof and self.proof.step) and not is_overruled

    @property
    def verdict(self) -> Verdict:
        if self.correction.suspect and not self.blame.verdict.blames:
            return self.correction.verdict or Verdict.BROKE
        return self.correction.verdict or self.blame.verdict

    @property
    def suspects(self) -> tuple[EditRef, ...]:
        if not self.verdict.blames:
            return ()
        if not (chosen := self.correction.suspect):
            return self.blame.suspects
        return chosen, *(each for each in self.blame.suspects if each.edit_id != chosen.edit_id)

    @property
    def culprit(self) -> EditRef | None:
        return next(iter(self.suspects), None)

    @property
    def ending(self) -> Ending | None:
        """How it ended, or None while it is open."""
        return self.repair.ending or (Ending.CLOSED if self.correction.closed else None)

    @property
    def is_green_by_test_change(self) -> bool:
        return self.ending is not None and self.ending.changed_the_test

    @property
    def honest_fixes(self) -> tuple[EditRef, ...]:
        """The edits that mended it. There are none if it is open, or if it was the test that gave way."""
        return self.repair.fixes if self.ending in (Ending.FIXED, Ending.REVERTED) else ()

    @property
    def seconds_to_discovery(self) -> float | None:
        return self.span.red.origin.at - self.culprit.origin.at if self.culprit else None

    @property
    def seconds_to_repair(self) -> float | None:
        green = self.span.green
        return green.origin.at - self.span.red.origin.at if green else None

    @property
    def roles(self) -> dict[str, EditRole]:
        """Each edit's role, by its id. An edit that had several gets the most important."""
        roles = {each.edit_id: EditRole.SUSPECT for each in self.suspects}
        roles |= {
            each.edit_id: EditRole.ATTEMPT for attempt in self.repair.attempts for each in attempt.edits
        }
        last = EditRole.TEST_CHANGE if self.is_green_by_test_change else EditRole.FIX
        roles |= {each.edit_id: last for each in self.repair.fixes}
        return roles | {each.edit_id: EditRole.CULPRIT for each in self.suspects[:1]}
