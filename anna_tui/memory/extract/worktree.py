"""The state of the agent's working tree, as far as its own commands show it."""

from collections.abc import Collection, Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.memory.text.diffs import is_within
from anna_tui.model.changes import WHOLE_TREE, Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall
from anna_tui.tools.paths import HOME, absolute, without_tilde

_MOST_EDITS = 300
_SCRATCH = Regex(rf"(?:/private)?/(?:tmp|var|dev)/|\$|(?:~|{HOME.pattern})/(?:\.|AppData/)")
_WORKTREE = Regex(r"/\.?(?:worktrees?|workspaces)/")  # tools keep these in hidden folders
_LAST_COMMIT = Regex(r"git revert\b.{0,40}\bHEAD(?![~^])|\bHEAD(?:~1?|\^)(?![\d^~])")
_STASH_QUERIES = {"list", "show", "drop", "clear"}


class GitState(Struct):
    uncommitted: dict[str, str] = field(default_factory=dict)
    """The file of each edit, by its id."""
    committed: dict[str, str] = field(default_factory=dict)
    """The same for the edits in the latest commit."""
    stashed: bool = False

    def edited(self, edit_id: str, change: Change) -> tuple[str, ...]:
        """Notes an edit, and returns the ids of those that it threw away."""
        if change.way in (ChangeKind.STASH, ChangeKind.UNSTASH):
            return ()
        if change.way is not ChangeKind.RESTORE:
            self.uncommitted[edit_id] = change.file
            if len(self.uncommitted) > _MOST_EDITS:
                del self.uncommitted[next(iter(self.uncommitted))]
            return ()
        holders = [] if "git revert" in change.diff else [self.uncommitted]
        if _LAST_COMMIT.search(change.diff):
            holders.append(self.committed)
        undone = [id for holder in holders for id, file in holder.items() if is_within(file, change.file)]
        for holder in holders:
            for id in undone:
                holder.pop(id, None)
        return tuple(undone)

    def commit(self) -> None:
        self.committed, self.uncommitted = self.uncommitted, {}

    def follow_stash(self, tool_call: ToolCall, changes: list[Change]) -> bool:
        """Follows `git stash`, and returns whether the agent's changes were put aside as the call ran."""
        if any(change.way not in (ChangeKind.STASH, ChangeKind.UNSTASH) for change in changes):
            self.stashed = False  # it has moved on without them
        during = self.stashed
        for command in tool_call.commands:
            if command.words[:2] == ["git", "stash"] and not _STASH_QUERIES.intersection(command.words):
                self.stashed = not {"pop", "apply"}.intersection(command.words)
                during = self.stashed or (during and command is not tool_call.commands[0])
        return during


def relative(path: str, root: str) -> str | None:
    """A path from the top of the checkout. One outside it stays as it is, and a scratch file has none."""
    root = absolute(root, "") if root else ""
    path = without_tilde(path, root)
    if path == root:
        return WHOLE_TREE
    if root and path.startswith(inside := root.rstrip("/") + "/"):
        return path.removeprefix(inside)
    return None if _SCRATCH.match(path) and not _WORKTREE.search(path) else path


def in_checkout(changes: Iterable[Change], root: str, others: Collection[str] = ()) -> list[Change]:
    """The changes with paths from the checkout's top. `others` are where it was before any move."""

    def file_of(path: str) -> str | None:
        holders = (each for each in (root, *others) if path.startswith(f"{each}/"))
        return relative(path, next(holders, root))

    return [replace(change, file=file) for change in changes if (file := file_of(change.file))]
