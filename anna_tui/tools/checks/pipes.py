"""Where a command's output goes: through a pipe, or into a file that is read afterwards."""

from collections.abc import Sequence
from itertools import takewhile

from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command

_VIEWERS = {"cat", "head", "tail", "grep", "egrep", "rg", "sed", "awk"}


def pipeline_of(commands: Sequence[Command], start: int) -> Sequence[Command]:
    """The command at `start`, and those that its output is piped through."""
    length = sum(1 for _ in takewhile(lambda command: command.piped, commands[start:]))
    return commands[start : start + 1 + length]


def pipeline_starts(commands: Sequence[Command]) -> list[Command]:
    """The commands that do not read another's output."""
    return [command for at, command in enumerate(commands) if not (at and commands[at - 1].piped)]


def logs_of(commands: Sequence[Command], start: int) -> list[str]:
    """The files that the output of the command at `start` is kept in."""
    paths: list[str] = []
    for command in pipeline_of(commands, start):
        copies = arguments_of(command.words[1:]).operands if command.program == "tee" else []
        paths += map(command.path, [*copies, *(name for name, _ in command.writes)])
    return [path for path in paths if not path.startswith("/dev/")]


def files_shown_by(command: Command) -> list[str]:
    """The paths that the command may be printing, whole or in part."""
    if command.program not in _VIEWERS:
        return []
    return [command.path(word) for word in (*command.words[1:], command.reads) if word]


def filters_of(commands: Sequence[Command], start: int) -> list[Command]:
    """What the output of the command at `start` went through, in a pipe or by way of a file."""
    found, logs = list(pipeline_of(commands, start)[1:]), set(logs_of(commands, start))
    for at in range(start + 1, len(commands)) if logs else ():
        if logs.intersection(files_shown_by(commands[at])):
            return [*found, *pipeline_of(commands, at)]
    return found
