"""Git commands that change the working tree. Switching branches does not count."""

from collections.abc import Iterable

from msgspec.structs import replace

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs, files, patches
from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command

_FILE_NAME = Regex(r"(?:\A\.|/\Z|\*|\.[A-Za-z]\w{0,9}\Z(?<!\.x))")
_STASH_KINDS = {
    "push": ChangeKind.STASH,
    "save": ChangeKind.STASH,
    "pop": ChangeKind.UNSTASH,
    "apply": ChangeKind.UNSTASH,
}


def subcommand(command: Command) -> Command:
    """`git -C api rm x` as `rm x`, run in `api`."""
    given = arguments_of(command.words[1:], "-C -c --git-dir --work-tree", leading=True)
    folder = command.path(given.value("-C")) if given.has("-C") else command.folder
    return replace(command, words=given.operands, folder=folder)


def git(command: Command) -> list[Change]:
    inner = subcommand(command)
    changes = [] if "--help" in inner.words else _changes_by(inner)
    return [replace(c, diff=diffs.typed(command)) if c.diff.startswith("$") else c for c in changes]


def _changes_by(command: Command) -> Iterable[Change]:
    match command.program:
        case "apply":
            return patches.unified_patch(command)
        case "mv":
            return files.move(command)
        case "rm":
            return files.remove(command)
        case "checkout":
            return _checkout(command)
        case "restore":
            return _restore(command)
        case "stash":
            return _stash(command)
        case "reset" if "--hard" in command.words:
            return _changed(command, [], ChangeKind.RESTORE)
        case "revert" if {"--continue", "--quit"}.isdisjoint(command.words):
            return _changed(command, [], ChangeKind.RESTORE)
    return []


def _checkout(command: Command) -> list[Change]:
    if "--" in command.words:
        names = command.words[command.words.index("--") + 1 :]
    else:
        given = arguments_of(command.words[1:])
        if given.has("-b", "-B", "--orphan", "-t", "--track", "--detach"):
            return []
        names = given.operands
        if names and not (_FILE_NAME.search(names[0]) or given.has("--ours", "--theirs")):
            names = names[1:]  # a revision
    return _changed(command, names, ChangeKind.RESTORE) if names else []


def _restore(command: Command) -> list[Change]:
    given = arguments_of(command.words[1:], "-s --source")
    only_index = given.has("-S", "--staged") and not given.has("-W", "--worktree")
    return [] if only_index or not given.operands else _changed(command, given.operands, ChangeKind.RESTORE)


def _stash(command: Command) -> list[Change]:
    operands = arguments_of(command.words[1:], "-m --message").operands
    if not operands or (command.words[1].startswith("-") and operands[0] not in _STASH_KINDS):
        operands = ["push", *operands]
    way = _STASH_KINDS.get(operands[0])
    return _changed(command, operands[1:] if operands[0] == "push" else [], way) if way else []


def _changed(command: Command, names: list[str], way: ChangeKind) -> list[Change]:
    return [Change(file, way, "$") for file in command.files(names)]
