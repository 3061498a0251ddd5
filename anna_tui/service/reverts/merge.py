"""Works out what a snapshot's files would be without some earlier steps. It writes none of them."""

from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from anna_tui.model.reverts import Conflict
from anna_tui.model.snapshots import LINK_MODE, Snapshot, TreeChange, TreeEntry
from anna_tui.model.steps import Step, StepFile
from anna_tui.redact import encodable
from anna_tui.snapshots.merges import merge
from anna_tui.snapshots.moves import committed_bytes
from anna_tui.snapshots.store import ObjectStore


class _Clash(Exception):
    def __init__(self, path: str, reason: str, lines: tuple[tuple[int, int], ...] = ()) -> None:
        self.conflict = Conflict(encodable(path), encodable(reason), lines)


class Reversal:
    """A worktree's files, out of which steps are taken, newest first. Its methods block."""

    def __init__(self, store: ObjectStore, top: Path, now: Snapshot) -> None:
        self._store, self._top, self._now = store, top, now
        self._present = store.entries(now.tree)
        self._files: dict[str, TreeEntry | None] = dict(self._present)
        self.conflicts: dict[str, Conflict] = {}

    @property
    def changes(self) -> list[TreeChange]:
        changed = (path for path, entry in self._files.items() if entry != self._present.get(path))
        return [TreeChange(path, self._present.get(path), self._files[path]) for path in sorted(changed)]

    def take_out(self, step: Step) -> None:
        changes = {change.path: change for change in self._edits_in(step)}
        moves = self._moves_in(step, changes.values())
        since = self._moves_since(step, changes.values())
        for change in changes.values():
            try:
                if change.path in moves:
                    self._move_back(change, changes[moves[change.path]])
                elif change.path not in moves.values():
                    self._undo(change, since.get(change.path, change.path))
            except _Clash as clash:
                self._note(clash.conflict)

    def _edits_in(self, step: Step) -> Iterator[TreeChange]:
        """The step's changes, less what git brought and the files of which there may be no other copy."""
        files = {file.path: file for file in step.files}
        for change in self._store.changes(step.before, step.after):
            path = encodable(change.path)
            file = files.get(path, StepFile(path, change.status))  # its name may have been redacted since
            if file.is_from_git or (file.is_from_elsewhere and not change.before):
                continue
            if not (file.git_blob and change.before):
                yield change
            elif (brought := committed_bytes(self._top, file.git_blob)) is not None:
                yield replace(change, before=replace(change.before, blob=self._store.write(brought)))
            else:
                self._note(Conflict(file.path, "git changed it in the same step, and that commit is gone"))

    def _note(self, conflict: Conflict) -> None:
        entry = self._files.get(conflict.path)
        if entry != self._present.get(conflict.path):  # taking out a later step has moved the lines
            conflict = replace(conflict, lines=())
        self.conflicts.setdefault(conflict.path, conflict)

    def _moves_in(self, step: Step, changes: Collection[TreeChange]) -> dict[str, str]:
        """The new name of each file that the step renamed, and that later work has changed."""
        deleted = {change.path for change in changes if not change.after}
        changed = {
            change.path
            for change in changes
            if not change.before and self._files.get(change.path) not in (None, change.after)
        }
        renames = self._store.renames(step.before.tree, step.after.tree) if deleted and changed else {}
        return {old: new for old, new in renames.items() if old in deleted and new in changed}

    def _moves_since(self, step: Step, changes: Collection[TreeChange]) -> dict[str, str]:
        """The new name of each of the step's files that later work has renamed."""
        missing = {change.path for change in changes if change.after and not self._files.get(change.path)}
        renames = self._store.renames(step.after.tree, self._now.tree) if missing else {}
        return {
            old: new
            for old, new in renames.items()
            if old in missing and self._files.get(new) and not self._is_out_of_view(old)
        }

    def _move_back(self, old: TreeChange, new: TreeChange) -> None:
        moved = self._merged(new.path, old.before, new.after)
        if self._files.get(old.path) not in (None, moved):
            raise _Clash(old.path, "it has been made again since")
        self._files[old.path], self._files[new.path] = moved, None

    def _undo(self, change: TreeChange, path: str) -> None:
        """Undoes a change in its file, which is now at `path`."""
        if self._is_out_of_view(path):
            raise _Clash(path, "snapshots now leave it out, so anna could not bring it back")
        if path != change.path and not change.before:
            raise _Clash(change.path, f"it has been renamed to {path} since")
        self._files[path] = self._merged(path, change.before, change.after)

    def _merged(self, path: str, before: TreeEntry | None, after: TreeEntry | None) -> TreeEntry | None:
        now = self._files.get(path)
        if now in (before, after):
            return before
        if not now:
            raise _Clash(path, "it has been deleted since")
        if not after:
            raise _Clash(path, "it has been made again since")
        if not before:
            if now.blob == after.blob:
                return None
            raise _Clash(path, "the step made it, and it has been changed since")
        if LINK_MODE in (before.mode, after.mode, now.mode):
            raise _Clash(path, "it is or was a link, and has been changed since")
        blobs = self._store.read_many({before.blob, after.blob, now.blob})
        merged = merge(blobs[after.blob], blobs[now.blob], blobs[before.blob])
        if merged.content is None and merged.conflicts:
            raise _Clash(path, "later work changed the same lines, or those next to them", merged.conflicts)
        if merged.content is None:
            raise _Clash(path, "it is binary, and has been changed since")
        mode = before.mode if now.mode == after.mode else now.mode
        return TreeEntry(mode, self._store.write(merged.content))

    def _is_out_of_view(self, path: str) -> bool:
        return path not in self._present and self._now.omits(path) and (self._top / path).is_file()
