"""What re-running a failing check on snapshots has shown."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.steps import Actor, Step


class ProofResult(StrEnum):
    PROVED = "proved"
    ALREADY_FAILING = "already-failing"
    RANGE = "range"
    FLAKY = "flaky"
    NOT_REPRODUCED = "not-reproduced"


class TrialReading(StrEnum):
    """What one run says about the failure."""

    GREEN = "green"
    RED = "red"
    SKIPPED = "skipped"  # it did not build, failed in another way, or ran out of time


class TrialKind(StrEnum):
    """Why a run is made."""

    CONTROL = "control"
    ALONE = "alone"  # only the failing test, to guess where the whole check should look
    SEARCH = "search"
    REPEAT = "repeat"
    WITHOUT_STEP = "without-step"
    OLD_TEST = "old-test"  # on the new code
    NEW_TEST = "new-test"  # on the old code


class Trial(Struct, frozen=True, omit_defaults=True):
    """One run of the check on one state of the files."""

    purpose: TrialKind
    state: str
    """Such as "after s-1a2b3c"."""
    reading: TrialReading
    seconds: float
    why: str = ""
    """Why it was skipped."""


class Progress(Struct, frozen=True):
    """A proof as its next run starts."""

    trials: tuple[Trial, ...]
    purpose: TrialKind
    state: str
    candidates: int
    """How many steps may still be the cause."""


class StepRef(Struct, frozen=True):
    """A proof's reference to a step."""

    id: str
    by: Actor
    call_ids: tuple[str, ...]
    files: tuple[str, ...]

    @staticmethod
    def of(step: Step) -> "StepRef":
        return StepRef(step.id, step.by, tuple(call.id for call in step.calls), tuple(step.paths))


class Proof(Struct, frozen=True, omit_defaults=True):
    result: ProofResult
    because: str
    """The result in a sentence."""
    at: float
    command: str
    trials: tuple[Trial, ...]
    steps: tuple[StepRef, ...] = ()
    """The step that is proved, or those of the range."""
    test: str = ""
    """The test that was followed. A breakage's other tests may have other causes."""
    is_new_test: bool = False
    """The step added the test."""
    notes: tuple[str, ...] = ()
    """What else the runs showed."""
    is_isolated: bool = False
    files: tuple[str, ...] = ()
    """The step's files that are at fault, where a cross-check told its tests from its code."""

    @property
    def step(self) -> StepRef | None:
        return self.steps[0] if self.result is ProofResult.PROVED else None

    @property
    def is_conclusive(self) -> bool:
        return self.result is not ProofResult.NOT_REPRODUCED


class Rerun(Struct, frozen=True):
    """A check's command, without the rest of the script that it stood in."""

    script: str
    folder: str
    alone: str = ""
    """The same for the failing test alone, if its runner can be asked for that."""


class Limits(Struct, frozen=True):
    seconds: float
    """For each run."""
    has_network: bool = False


class ProofProposal(Struct, frozen=True):
    """What a proof would run, for the user to agree to."""

    command: str
    folder: str
    """From the worktree's root."""
    steps: int
    limits: Limits
    is_isolated: bool
    is_approved: bool
