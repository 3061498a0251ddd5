"""What a pull, a checkout or the like brought into a working tree, going by HEAD's reflog."""

from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from anna_tui.model.snapshots import DEADLINE, SnapshotFailure, TreeChange
from anna_tui.snapshots.git import Deadline, Git, GitFailure, users_git

_MOST_ENTRIES = 200


class Move(Struct, frozen=True):
    action: str
    """The git command, such as `pull`. Of several, the latest."""
    blobs: dict[str, tuple[str, str]]
    """Each file that differs between the commits that it moved from and to, with its ids in them."""

    def explains(self, change: TreeChange) -> bool:
        """Whether it brought all of a change, with no edit after it and no uncommitted work thrown away."""
        if change.path not in self.blobs:
            return False
        old, new = self.blobs[change.path]
        was_committed = not change.before or change.before.blob == old
        if change.before and change.after:  # if git alters a file's line ends, its ids match on neither side
            return was_committed == (change.after.blob == new)
        return was_committed or self.action != "reset"

    def blob_beneath(self, change: TreeChange) -> str:
        """The blob that it brought, if the change also has an edit on top of that."""
        old, new = self.blobs.get(change.path, ("", ""))
        is_edited = change.before and change.after and change.before.blob == old and change.after.blob != new
        return new if is_edited and new.strip("0") else ""


def committed_bytes(top: Path, blob: str) -> bytes | None:
    """None if the user's repository no longer has them."""
    try:
        return users_git(top, Deadline()).run("cat-file", "blob", blob)
    except GitFailure:
        return None


def move_between(top: Path, before: str | None, after: str | None) -> Move | None:
    """How HEAD got from one commit to another. None if it only followed commits, or git cannot tell."""
    if before == after or not (before and after):
        return None
    git = users_git(top, Deadline(DEADLINE))
    blobs: dict[str, tuple[str, str]] = {}
    try:
        moves = _moves(git, before, after)
        for _, old, new in reversed(moves):
            fields = git.fields("diff-tree", "-r", "-z", "--no-renames", old, new)
            for line, path in zip(fields[::2], fields[1::2], strict=True):
                _, _, first, last, _ = line.split()
                blobs[path] = blobs.get(path, (first, last))[0], last
    except SnapshotFailure:
        return None
    return Move(moves[0][0], blobs) if moves else None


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
