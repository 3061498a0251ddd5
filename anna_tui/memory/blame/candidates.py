"""The edits that could have had a part in a failure at all, before any evidence is weighed."""

from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.memory.text.diffs import is_same_file
from anna_tui.model.breakages import FailureSpan
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind
from anna_tui.model.memory import Edit, SuiteRun
from anna_tui.regexes import Regex

_STALE_SECONDS = 7 * 86_400
_WORKTREE = Regex(r".{0,300}worktrees/[^/]+")
_LINT_SETTINGS = Regex(r"(?:^|/)\.?(?:golangci|eslint|prettier|biome|ruff|clippy|rustfmt|pre-commit)[^/]*$")


def candidates_for(span: FailureSpan, green: SuiteRun | None, timeline: CheckoutTimeline) -> list[Edit]:
    red = span.red.origin
    edits = timeline.edits_between(green.origin if green else None, red)
    cancelled = _cancelled(edits, timeline)
    return [
        edit
        for edit in edits
        if edit.id not in cancelled
        and edit.change.way not in (ChangeKind.STASH, ChangeKind.UNSTASH)
        and (green or edit.origin.session_id == red.session_id or red.at - edit.origin.at < _STALE_SECONDS)
        and can_affect(edit, span, timeline)
    ]


def can_affect(edit: Edit, span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    """Whether the check saw the edit. One to another working tree, or a tool's install, must be named."""
    if any(is_same_file(edit.file, failure.file) for failure in span.failures):
        return True
    if span.scope.kind is CheckKind.TEST and _LINT_SETTINGS.search(edit.file):
        return False
    if (diff := timeline.diff(edit)).only_adds_packages:
        return any(name in failure.text for name in diff.packages for failure in span.failures)
    return _tree_of(edit.file) == _tree_of(span.scope.folder)


def _tree_of(path: str) -> str:
    """The worktree that a path is in, `/` for any other place outside the checkout, and else nothing."""
    if worktree := _WORKTREE.match(path):
        return worktree[0]
    return "/" if path.startswith("/") else ""


def _cancelled(edits: list[Edit], timeline: CheckoutTimeline) -> set[str]:
    by_id = {edit.id: edit for edit in edits}
    cancelled = set()
    for revert in timeline.reverts:
        if (undone := by_id.get(revert.edit_id)) and (undoer := by_id.get(revert.by_edit_id)):
            cancelled.add(undone.id)
            # A patch can take back one edit and make another.
            only_undoes = timeline.diff(undoer).only_undoes(timeline.diff(undone))
            if undoer.change.way is not ChangeKind.MODIFY or only_undoes:
                cancelled.add(undoer.id)
    return cancelled
