"""The net effect of several changes made by one call."""

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.edits import diffs

_MADE = (ChangeKind.WRITE, ChangeKind.CREATE, ChangeKind.MOVE)


def merged(changes: list[Change]) -> list[Change]:
    """One change for each file, in the order in which they were first touched."""
    if len(changes) < 2:
        return changes
    by_file: dict[str, list[Change]] = {}
    for change in _without_round_trips(changes):
        by_file.setdefault(change.file, []).append(change)
    return [
        Change(file, _net_kind(history), diffs.joined(change.diff for change in history))
        for file, history in by_file.items()
        if not _is_renamed_draft(history)
    ]


def _without_round_trips(changes: list[Change]) -> list[Change]:
    """The changes, less each stash that the same call takes back."""
    cancelled: set[int] = set()
    stashed: list[int] = []
    for index, change in enumerate(changes):
        if change.way is ChangeKind.STASH:
            stashed.append(index)
        elif change.way is ChangeKind.UNSTASH and stashed:
            cancelled.update(stashed, [index])
            stashed = []
    return [change for index, change in enumerate(changes) if index not in cancelled]


def _is_renamed_draft(history: list[Change]) -> bool:
    return history[0].way is ChangeKind.WRITE and history[-1].way is ChangeKind.MOVE


def _net_kind(history: list[Change]) -> ChangeKind:
    """The kind of a file's net change: its last, unless that only touches the file up."""
    way = history[0].way
    for change in history[1:]:
        if way is ChangeKind.DELETE and change.way is ChangeKind.CREATE:
            way = ChangeKind.WRITE
        elif change.way is not ChangeKind.FORMAT and not (change.way is ChangeKind.MODIFY and way in _MADE):
            way = change.way
    return way
