"""Which files the user's latest commits have changed."""

from pathlib import Path

from anna_tui.model.collisions import Commit
from anna_tui.model.snapshots import DEADLINE, SnapshotFailure
from anna_tui.snapshots.git import Deadline, users_git

_MOST_COMMITS = 500
_MARK = "/"  # with which no path begins


def commits_since(top: Path, at: float) -> list[Commit]:
    """The commits that lead to HEAD, newest first. There are none where git cannot tell."""
    options = "-z", "--name-only", "--no-renames", "--no-show-signature", f"--format={_MARK}%H %ct"
    try:
        fields = users_git(top, Deadline(DEADLINE)).fields(
            "log", *options, f"-{_MOST_COMMITS}", f"--max-age={int(at)}", "HEAD", "--"
        )
    except SnapshotFailure:
        return []
    paths: dict[str, list[str]] = {}
    for field in fields:
        if field.startswith(_MARK):
            latest = paths[field.removeprefix(_MARK)] = []
        else:
            latest.append(field.removeprefix("\n"))
    return [Commit(id, int(time), frozenset(paths[f"{id} {time}"])) for id, time in map(str.split, paths)]
