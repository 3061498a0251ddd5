"""Taking steps back: what that would change, and what it did."""

from msgspec import Struct

from anna_tui.model.snapshots import TreeChange
from anna_tui.model.steps import Step, StepFile


class Conflict(Struct, frozen=True):
    path: str
    reason: str
    """A clause, such as "it has been deleted since"."""
    lines: tuple[tuple[int, int], ...] = ()
    """The first and last line of each clash, in the file as it is now."""


class RevertPlan(Struct, frozen=True):
    """A preview. Making one changes nothing."""

    steps: tuple[Step, ...]
    """Those to take back, oldest first."""
    worktree: str
    changes: tuple[TreeChange, ...]
    """From each file as it is now to what it would become."""
    files: tuple[StepFile, ...]
    """The same changes, for showing."""
    conflicts: tuple[Conflict, ...]
    """If there is one, the plan cannot be applied."""
    warnings: tuple[str, ...]
    broke: str = ""
    """What failed, if the plan was asked for by a breakage."""


class DeadEnd(Struct, frozen=True):
    """The calls whose work was taken back, and their results, where the model still reads them."""

    block_ids: tuple[str, ...]
    tokens: int
    lesson: str
    """A suggestion, for the user to accept or rewrite."""


class RevertOutcome(Struct, frozen=True):
    step: Step | None
    """Anna's own step. There is none if snapshots now leave out all that it changed."""
    told: tuple[str, ...]
    """The sessions whose next request tells their agent."""
    dead_end: DeadEnd | None
