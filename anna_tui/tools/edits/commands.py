"""What each command of a shell script would change."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.edits import files, patches, substitutions
from anna_tui.tools.edits.dependencies import MANAGERS, dependency_changes
from anna_tui.tools.edits.formatters import formatted
from anna_tui.tools.edits.git import git
from anna_tui.tools.edits.node import node
from anna_tui.tools.edits.python import python
from anna_tui.tools.edits.redirects import printed, redirected
from anna_tui.tools.shell import Command

_READERS: dict[str, Callable[[Command], Iterable[Change]]] = {
    "apply_patch": patches.apply_patch,
    "cp": files.copy,
    "git": git,
    "mv": files.move,
    "node": node,
    "patch": patches.unified_patch,
    "perl": substitutions.perl,
    "python": python,
    "rm": files.remove,
    "sed": substitutions.sed,
}
_RUNS_A_FILE = {"apply_patch", "git", "node", "patch", "python"}


class CommandChanges(Struct, frozen=True):
    command: Command
    changes: list[Change]


def changes_by_command(commands: Sequence[Command]) -> list[CommandChanges]:
    steps: list[CommandChanges] = []
    written, origin = _WrittenFiles(), None
    for command in commands:
        if command.stdin is None and (text := _input_of(command, steps, written)):
            command = replace(command, stdin=text)
        origin = origin or command
        changes = written.carried(command, _changes_by(command))
        if command.writes or command.program == "tee":
            changes += written.note(command, list(redirected(command, origin)))
        steps.append(CommandChanges(command, changes))
        origin = origin if command.piped else None
    return steps


def _changes_by(command: Command) -> list[Change]:
    program = command.program
    changes = list(_READERS[program](command)) if program in _READERS else []
    if program in MANAGERS:
        changes += dependency_changes(command)
    return changes + formatted(command)


def _input_of(command: Command, steps: list[CommandChanges], written: "_WrittenFiles") -> str | None:
    if steps and steps[-1].command.piped:
        return printed(steps[-1].command)
    return written.text_for(command) if command.program in _RUNS_A_FILE else None


class _WrittenFiles:
    """Files that the script has written, and may go on to run, apply or put in place.

    Each is used once, which keeps the work linear.
    """

    def __init__(self) -> None:
        self._texts: dict[str, str | None] = {}
        self._changes: dict[str, Change] = {}

    def note(self, command: Command, changes: list[Change]) -> list[Change]:
        text = printed(command)
        for change in changes:
            self._texts[change.file], self._changes[change.file] = text, change
        return changes

    def text_for(self, command: Command) -> str | None:
        if not self._texts or (command.program == "git" and "apply" not in command.words):
            return None
        names = [command.reads] if command.reads else command.words[1:]
        return next(filter(None, (self._texts.pop(command.path(name), None) for name in names)), None)

    def carried(self, command: Command, changes: list[Change]) -> list[Change]:
        """The changes of a `cp` or `mv`, with the lines of a file that the script wrote before.

        `sed … a > b; mv b a` is an edit of `a` alone.
        """
        if not self._changes or command.program not in ("cp", "mv"):
            return changes
        by_file = {change.file: change for change in changes}
        for source, target in files.transfers(command):
            if draft := self._changes.pop(command.path(source), None):
                way, file = ChangeKind.MODIFY if draft.removed else ChangeKind.WRITE, command.path(target)
                by_file[file] = Change(file, way, draft.diff)
                if command.program == "mv":
                    by_file[draft.file] = replace(draft, way=ChangeKind.MOVE)
        return list(by_file.values())
