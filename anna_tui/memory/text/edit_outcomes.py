"""What came of an edit, and how edits relate to each other."""

from collections.abc import Sequence

from anna_tui.memory.text.diffs import Diff
from anna_tui.model.breakages import Breakage, EditRole, Verdict
from anna_tui.model.checks import RunStatus
from anna_tui.model.findings import EditOutcome, Outcome
from anna_tui.model.memory import Edit, Revert


def outcome_of(
    edit: Edit,
    request: str,
    parts: Sequence[tuple[EditRole, Breakage]],
    reverts: Sequence[Revert],
    next_run: RunStatus | None,
) -> EditOutcome:
    reverted = next((revert for revert in reverts if revert.edit_id == edit.id), None)
    undid = tuple(revert.edit_id for revert in reverts if revert.by_edit_id == edit.id)
    return EditOutcome(edit, request, _kind(parts, reverted, next_run), tuple(parts), reverted, undid)


def _kind(
    parts: Sequence[tuple[EditRole, Breakage]], reverted: Revert | None, next_run: RunStatus | None
) -> Outcome:
    roles = {role for role, _ in parts}
    if any(role is EditRole.CULPRIT and breakage.verdict is Verdict.BROKE for role, breakage in parts):
        return Outcome.BROKE
    if reverted:
        return Outcome.REVERTED
    if EditRole.TEST_CHANGE in roles:
        return Outcome.CHANGED_TEST
    if EditRole.FIX in roles:
        return Outcome.FIXED
    if EditRole.ATTEMPT in roles:
        return Outcome.DID_NOT_FIX
    if next_run is None:
        return Outcome.UNTESTED
    return Outcome.PASSED if next_run is RunStatus.PASSED else Outcome.RED


def is_instructive(outcome: EditOutcome) -> bool:
    """Whether it is a change to code that went wrong or mended something."""
    return (outcome.kind.is_warning or outcome.kind is Outcome.FIXED) and not Diff(
        outcome.edit.change
    ).is_prose


def relations_of(outcome: EditOutcome) -> dict[str, list[str]]:
    """The edits whose tests it broke, whose breakages it fixed, and that were otherwise involved."""
    broke = [
        b.found.victim.edit_id for role, b in outcome.parts if role is EditRole.CULPRIT and b.found.victim
    ]
    fixed = [b.culprit.edit_id for role, b in outcome.parts if role is EditRole.FIX and b.culprit]
    others = [id for _, breakage in outcome.parts for id in breakage.roles]
    others += [*outcome.undid, *([outcome.reverted.by_edit_id] if outcome.reverted else [])]
    related = [id for id in others if id not in (outcome.edit.id, *broke, *fixed)]
    return {
        name: list(dict.fromkeys(ids))
        for name, ids in {"broke": broke, "fixed": fixed, "related": related}.items()
    }
