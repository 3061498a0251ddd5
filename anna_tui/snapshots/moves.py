"""What a pull, a checkout or the like brought into a working tree, going by HEAD's reflog."""

from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from anna_tui.model.snapshots import DEADLINE, SnapshotFailure
from anna_tui.snapshots.git import Deadline, Git, users_git

_MOST_ENTRIES = 200


class Move(Struct, frozen=True):
    action: str
    """The git command, such as `pull`. Of several, the latest."""
    paths: frozenset[str]
    """The files that differ between the commits that it moved from and to."""


def move_between(top: Path, before: str | None, after: str | None) -> Move | None:
    """How HEAD got from one commit to another. None if it only followed commits, or git cannot tell."""
    if before == after or not (before and after):
        return None
    git = users_git(top, Deadline(DEADLINE))
    try:
        moves = _moves(git, before, after)
        paths = frozenset(
            path
            for _, old, new in moves
            for path in git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
        )
    except SnapshotFailure:
        return None
    return Move(moves[0][0], paths) if moves else None


def _moves(git: Git, before: str, after: str) -> list[tuple[str, str, str]]:
    """Each move that is no commit, with the commits before and after it. The latest comes first."""
    log = git.fields(
        "log", "-g", "-z", f"-{_MOST_ENTRIES}", "--no-show-signature", "--format=%H %gs", "HEAD", "--"
    )
    moves: list[tuple[str, str, str]] = []
    for (new, _, subject), (old, _, _) in pairwise(entry.partition(" ") for entry in log):
        action = subject.partition(" ")[0].removesuffix(":")
        if action != "commit" and moves and moves[-1][1] == new:  # as a rebase, which has many entries
            moves[-1] = (moves[-1][0], old, moves[-1][2])
        elif action != "commit":
            moves.append((action or "checkout", old, new))
        if old == before:
            return moves
    return [("checkout", before, after)]  # the reflog is off, or does not reach back that far
