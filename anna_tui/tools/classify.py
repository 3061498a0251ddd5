"""Sums a tool call up as a read, an edit, a search or a command, with the files that it concerns."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from anna_tui.jsonio import Json, as_text
from anna_tui.model.blocks import Activity, BlockFeatures
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.tools import ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall, first_text, read_call
from anna_tui.tools.checks.report import runs_tests
from anna_tui.tools.edits.commands import CommandChanges, changes_by_command
from anna_tui.tools.edits.merge import merged
from anna_tui.tools.edits.patches import apply_patch, codex_patch
from anna_tui.tools.exposure import exposure_of
from anna_tui.tools.names import command_name
from anna_tui.tools.options import arguments_of
from anna_tui.tools.paths import absolute, from_root
from anna_tui.tools.shell import Command

_FILE_TOOLS = (ToolKind.READ, ToolKind.EDIT, ToolKind.WRITE, ToolKind.EDIT_NOTEBOOK)
_SUBJECT_FIELDS = ("pattern", "query", "url", "description", "subject", "task_name", "skill", "prompt")
_BY_HAND = (ChangeKind.MODIFY, ChangeKind.WRITE, ChangeKind.CREATE, ChangeKind.DELETE, ChangeKind.MOVE)
_INCIDENTAL = {"cd", "mkdir", "chmod", "echo", "printf"}
_SEARCHES = {"rg", "grep", "find", "fd", "ls"}
_LEADING_CD = Regex(r"\A(?:cd [^\s;&]++ *+(?:&&|;) *+)++")
_PATCHED_FILE = Regex(r"\*\*\* (?:Update|Add|Delete) File: ([^\n\\\"]++)")
_NOT_ONE_FILE = Regex(r"[*?$`{]")


def summarize(
    tool: str | None, arguments: Any, root: str | None = None, shell_folder: str = ""
) -> BlockFeatures:
    """What the call would do if it succeeded, not yet redacted, with paths as seen from the session's `root`.

    Its label is empty if no argument names a subject.
    """
    root = root or ""
    call = read_call(tool, arguments, absolute(shell_folder, root) if shell_folder else root)
    patches = [codex_patch(patch, call.folder) for patch in call.patches]
    patches += [apply_patch(command) for command in call.commands if command.program == "apply_patch"]
    patched = [change.file for patch in patches for change in patch]
    if call.patches and not patched:  # a script puts its patch together as it runs
        patched = [absolute(name, call.folder) for name in _PATCHED_FILE.findall(as_text(arguments))]
    if call.kind in _FILE_TOOLS and call.path:
        path = from_root(absolute(call.path, call.folder), root)
        is_read = call.kind is ToolKind.READ
        summary = _read(call.fields, path) if is_read else BlockFeatures(path, Activity.EDIT, path)
    elif patched:
        files = _distinct(from_root(file, root) for file in patched)
        edited = _distinct([*files, *_edited(changes_by_command(call.commands), root)])
        summary = BlockFeatures(", ".join(files), Activity.EDIT, files[0], edited=edited)
    elif call.script:
        summary = _script(call, tool or "tool", root)
    else:
        activity = Activity.SEARCH if call.kind is ToolKind.SEARCH else Activity.OTHER
        summary = BlockFeatures(first_text(call.fields, *_SUBJECT_FIELDS) or call.path, activity)
    return replace(summary, exposure=exposure_of(call, patched), shell_folder=shell_folder)


def files_in(changes: Iterable[Change], root: str) -> tuple[str, ...]:
    """The files, folders and patterns that the changes are certain to affect, as seen from the root."""
    files = (from_root(change.file, root) for change in changes if _is_certain(change))
    return _distinct(file for file in files if file != "." and "$" not in file)


def _read(fields: Json, path: str) -> BlockFeatures:
    offset, limit = fields.get("offset"), fields.get("limit")
    extent = (f" from {offset}" if offset else "") + (f" ({limit} lines)" if limit else "")
    if "start_line" in fields or "end_line" in fields:
        extent = f" lines {fields.get('start_line', 1)} to {fields.get('end_line', 'the end')}"
    if isinstance(lines := fields.get("view_range"), list) and len(lines) == 2:
        extent = f" lines {lines[0]} to {'the end' if lines[1] == -1 else lines[1]}"
    return BlockFeatures(path + extent, Activity.READ, path, partial=bool(extent))


def _script(call: ToolCall, tool: str, root: str) -> BlockFeatures:
    """Sum up a shell script. It is an edit only if it does nothing else, but its files are always noted."""
    steps = changes_by_command(call.commands)
    edited, editors = _edited(steps, root), [step.command for step in steps if step.changes]
    is_edit = edited and all(map(_only_edits, steps))
    name = command_name(editors if is_edit else call.commands) or tool
    label = _LEADING_CD.sub("", call.script.strip())
    summary = BlockFeatures(label, Activity.SHELL, edited=edited, command_name=name)
    if is_edit:
        return replace(summary, activity=Activity.EDIT, path=edited[0])
    commands = [command for command in call.commands if command.program != "cd"]
    if not commands or editors:
        return summary
    if read := _file_read_by(commands):
        return replace(summary, activity=Activity.READ, path=from_root(read[0], root), partial=read[1])
    is_search = _is_search(commands[0]) and not runs_tests(commands)
    return replace(summary, activity=Activity.SEARCH) if is_search else summary


def _edited(steps: Sequence[CommandChanges], root: str) -> tuple[str, ...]:
    return files_in(merged([change for step in steps for change in step.changes]), root)


def _is_certain(change: Change) -> bool:
    """Whether all that it names changes. A formatter or git leaves most files in a folder as they were."""
    name = posixpath.basename(change.file)
    return change.way in _BY_HAND or ("." in name and not _NOT_ONE_FILE.search(name))


def _only_edits(step: CommandChanges) -> bool:
    if step.changes:
        return all(change.way in _BY_HAND for change in step.changes)
    return step.command.program in _INCIDENTAL or (step.command.piped and step.command.stdin is not None)


def _file_read_by(commands: list[Command]) -> tuple[str, bool] | None:
    """The one file that the commands print, and whether only a part of it."""
    first, *others = commands
    if any(command.writes for command in commands) or "xargs" in first.wrappers:
        return None
    if first.program in ("cat", "nl", "bat"):
        files, partial = arguments_of(first.words[1:]).operands, bool(others)
        if others and not (first.piped and len(others) == 1 and _excerpted(others[0]) == []):
            return None
    else:
        files, partial = [] if others else _excerpted(first) or [], True
    return (first.path(files[0]), partial) if len(files) == 1 and not _NOT_ONE_FILE.search(files[0]) else None


def _excerpted(command: Command) -> list[str] | None:
    """The files of which it prints a part. None if it is no such command."""
    if command.program in ("head", "tail"):
        operands = arguments_of(command.words[1:], "-n -c").operands
        return [name for name in operands if not name.startswith("+")]
    return command.words[3:] if command.program == "sed" and command.words[1:2] == ["-n"] else None


def _is_search(command: Command) -> bool:
    return command.program in _SEARCHES or "find" in command.wrappers or command.words[:2] == ["git", "grep"]


def _distinct(files: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(files))
