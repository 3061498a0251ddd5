"""The files of a step, as they are stored: with diffs that are redacted and bounded."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from anna_tui.model.snapshots import DEADLINE, Snapshot, TreeChange
from anna_tui.model.steps import StepFile
from anna_tui.redact import encodable, redact
from anna_tui.redact.exposure import exposure_of_file
from anna_tui.snapshots.store import ObjectStore

_FILE_CHARACTERS, _STEP_CHARACTERS = 20_000, 200_000
_MOST_DIFFS = 200
_MARGIN = 4_000  # characters that are redacted beyond a cut, so that it never halves a secret


def step_files(
    store: ObjectStore, changes: Sequence[TreeChange], from_git: Collection[str]
) -> tuple[StepFile, ...]:
    """Describes the changes. It blocks."""
    edited = [change for change in changes if change.path not in from_git]
    diffs = store.diffs(edited[:_MOST_DIFFS])
    files, room = [], _STEP_CHARACTERS
    for change in changes:
        path = encodable(change.path)
        if change.path in from_git:
            files.append(StepFile(path, change.status, is_from_git=True))
        elif change.path not in diffs or room < _FILE_CHARACTERS:
            files.append(StepFile(path, change.status, is_cut=True))
        else:
            diff = redact(diffs[change.path][: _FILE_CHARACTERS + _MARGIN], exposure_of_file(path))
            if is_cut := len(diffs[change.path]) > _FILE_CHARACTERS:
                diff = diff[: diff.rfind("\n", 0, max(0, len(diff) - _MARGIN)) + 1]
            files.append(StepFile(path, change.status, diff, is_cut))
            room -= len(diff)
    return tuple(files)


def from_elsewhere(
    store: ObjectStore, top: Path, changes: Sequence[TreeChange], before: Snapshot, began: float
) -> set[str]:
    """The files that were written before `began`, in a place that the snapshot did not see. It blocks."""
    older = {}
    for change in changes:
        with suppress(OSError):
            # A snapshot may miss what is written while it is taken.
            if change.after and (top / change.path).lstat().st_mtime < began - 2 * DEADLINE:
                older[change.path] = change.after.blob
    known = {entry.blob for entry in store.entries(before.tree).values()} if older else set()
    return {path for path, blob in older.items() if blob not in known}
