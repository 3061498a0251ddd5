"""The paths that a call names as ones that it will change.

The readers of edits leave out what is no part of the work, such as logs and build output. This does not.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.tools import ToolKind
from anna_tui.tools.call import ToolCall
from anna_tui.tools.edits.commands import changes_by_command
from anna_tui.tools.edits.files import transfers
from anna_tui.tools.edits.git import subcommand
from anna_tui.tools.edits.patches import codex_patch
from anna_tui.tools.options import arguments_of
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command, hidden_commands

_EDITORS = (ToolKind.EDIT, ToolKind.WRITE, ToolKind.EDIT_NOTEBOOK)
_REMOVERS = ("rm", "unlink", "rmdir", "trash")
_WRITES_OPERANDS = {
    "tee": "",
    "sponge": "",
    "touch": "-r -d -t --reference --date",
    "truncate": "-s --size -r --reference",
    "shred": "-n -s",
}
"""Each with its options that take a value."""
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output"}
_INSTALL_OPTIONS = "-m --mode -o --owner -g --group -S --suffix -t --target-directory"
_KEEPS_MANIFEST = {"pip", "pip3", "update", "upgrade", "up"}
_SAVES_NOTHING = {"-diff", "--no-save"}
_MOST_ROUNDS = 50


class WriteTarget(Struct, frozen=True):
    path: str
    """It can be a folder or a shell's pattern, and can hold a variable."""
    is_removed: bool = False
    """If it is a folder, all that is in it goes too."""


def targets_of(call: ToolCall) -> Iterator[WriteTarget]:
    if call.kind in _EDITORS and call.path:
        yield WriteTarget(absolute(call.path, call.folder))
    for patch in call.patches:
        yield from (WriteTarget(change.file) for change in codex_patch(patch, call.folder))
    commands = [*_unrolled(call.commands), *hidden_commands(call.commands)]
    for step in changes_by_command(commands):
        for change in step.changes:
            if _is_certain(change, step.command):
                yield WriteTarget(
                    change.file, change.way is ChangeKind.DELETE and _takes_folders(step.command)
                )
        yield from _named_by(step.command)


def _is_certain(change: Change, command: Command) -> bool:
    """Whether the file itself changes. Memory notes any change of dependencies under their manifest."""
    keeps_it = _KEEPS_MANIFEST & {command.program, *command.words[1:2]} or _SAVES_NOTHING & {*command.words}
    return not (change.way is ChangeKind.DEPENDENCY and keeps_it)


def _takes_folders(command: Command) -> bool:
    """Whether a folder that it is told to remove goes, with all that is in it. `rm *` leaves folders."""
    command = subcommand(command) if command.program == "git" else command
    if command.program == "rm":
        return arguments_of(command.words[1:]).has("-r", "-R", "--recursive")
    return command.program not in ("rmdir", "unlink")


def _named_by(command: Command) -> Iterator[WriteTarget]:
    yield from (WriteTarget(command.path(name)) for name in command.redirected_files if name)
    if command.program == "git" and (inner := subcommand(command)).program in ("mv", "rm"):
        if arguments_of(inner.words[1:]).has("--cached", "-n", "--dry-run"):
            return
        command = inner
    program, arguments = command.program, command.words[1:]
    written: Sequence[str] = []
    removed: Sequence[str] = []
    if program in _REMOVERS:
        removed = arguments_of(arguments).operands
    elif program in ("mv", "cp", "ln"):
        written = [target for _, target in transfers(command)]
        removed = [source for source, _ in transfers(command) if program == "mv"]
    elif program == "install":
        written = _installed_by(command)
    elif program in _WRITES_OPERANDS:
        written = arguments_of(arguments, _WRITES_OPERANDS[program]).operands
    elif options := _OUTPUT_OPTIONS.get(program):
        written = arguments_of(arguments, options).values(*options.split())
    elif program == "dd":
        written = [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    elif (
        program in ("awk", "gawk") and (given := arguments_of(arguments, "-i -v -F")).value("-i") == "inplace"
    ):
        written = given.operands[1:]
    elif program == "yq" and (given := arguments_of(arguments)).has("-i", "--inplace"):
        written = given.operands[-1:]
    yield from (WriteTarget(command.path(name)) for name in written if name)
    yield from (WriteTarget(command.path(name), _takes_folders(command)) for name in removed if name)


def _installed_by(command: Command) -> list[str]:
    given = arguments_of(command.words[1:], _INSTALL_OPTIONS)
    if given.has("-d", "--directory"):
        return given.operands
    folder = given.value("-t", "--target-directory")
    as_copy = replace(command, words=["cp", *(["-t", folder] if folder else []), "--", *given.operands])
    return [target for _, target in transfers(as_copy)]


def _unrolled(commands: Sequence[Command]) -> Iterator[Command]:
    """The commands, with one that uses the variable of `for NAME in WORDS` repeated for each word."""
    name, values = "", list[str]()
    for command in commands:
        if command.program == "for" and command.words[2:3] == ["in"]:
            name, values = command.words[1], command.words[3 : 3 + _MOST_ROUNDS]
        if not (values and any(_with(word, name, "") != word for word in _words_and_files(command))):
            yield command
            continue
        for value in values:
            words = [_with(word, name, value) for word in command.words]
            writes = [(_with(file, name, value), appends) for file, appends in command.writes]
            others = [_with(file, name, value) for file in command.also_writes]
            yield replace(command, words=words, writes=writes, also_writes=others)


def _words_and_files(command: Command) -> list[str]:
    return [*command.words, *command.redirected_files]


def _with(word: str, name: str, value: str) -> str:
    return re.sub(rf"\$(?:{re.escape(name)}\b|\{{{re.escape(name)}\}})", lambda _: value, word)
