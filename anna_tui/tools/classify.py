"""Sums a tool call up as a read, an edit, a search or a command, with the files that it concerns."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.jsonio import as_text
from anna_tui.model.blocks import Activity, Exposure
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.tools import ToolKind
from anna_tui.tools.call import ToolCall, first_text, read_call
from anna_tui.tools.checks.report import runs_tests
from anna_tui.tools.edits.commands import CommandChanges, changes_by_command
from anna_tui.tools.edits.merge import merged
from anna_tui.tools.edits.patches import codex_patch, patch_of
from anna_tui.tools.exposure import exposure_of
from anna_tui.tools.names import command_name
from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command, absolute, without_tilde

_EDITING_TOOLS = (ToolKind.EDIT, ToolKind.WRITE, ToolKind.EDIT_NOTEBOOK)
_SUBJECT_FIELDS = ("pattern", "query", "url", "description", "subject", "task_name", "skill", "prompt")
_BY_HAND = (ChangeKind.MODIFY, ChangeKind.WRITE, ChangeKind.CREATE, ChangeKind.DELETE, ChangeKind.MOVE)
_INCIDENTAL = {"cd", "mkdir", "chmod", "echo", "printf"}
_SEARCHES = {"rg", "grep", "find", "fd", "ls"}
_LEADING_CD = re.compile(r"\A(?:cd [^\s;&]++ *+(?:&&|;) *+)++")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add|Delete) File: ([^\n\\\"]++)")
_NOT_ONE_FILE = re.compile(r"[*?$`{]")


class CallSummary(Struct, frozen=True):
    """A call's `BlockFeatures` before redaction. Paths within the call's folder are relative to it."""

    activity: Activity
    label: str
    path: str | None = None
    partial: bool = False
    edited: tuple[str, ...] = ()
    goes_on: bool = False
    command_name: str | None = None
    exposure: Exposure | None = None


def summarize(tool: str | None, arguments: Any, folder: str | None = None) -> CallSummary:
    """What the call would do if it succeeded. Its label is empty if no argument names a subject."""
    call = read_call(tool, arguments, folder or "")
    patched = [change.file for patch in _patches(call) for change in codex_patch(*patch)]
    if call.patches and not patched:  # a script puts its patch together as it runs
        patched = [absolute(name, call.folder) for name in _PATCHED_FILE.findall(as_text(arguments))]
    if call.path and call.kind is ToolKind.READ:
        summary = _read(call)
    elif call.path and call.kind in _EDITING_TOOLS:
        path = _relative(absolute(call.path, call.folder), call)
        summary = CallSummary(Activity.EDIT, path, path)
    elif patched:
        files = _distinct(_relative(file, call) for file in patched)
        steps = changes_by_command(call.commands)
        edited = _distinct([*files, *_edited(steps, call)])
        summary = CallSummary(Activity.EDIT, ", ".join(files), files[0], False, edited, _goes_on(steps))
    elif call.script:
        summary = _script(call, tool or "tool")
    else:
        activity = Activity.SEARCH if call.kind is ToolKind.SEARCH else Activity.OTHER
        summary = CallSummary(activity, first_text(call.fields, *_SUBJECT_FIELDS) or call.path)
    return replace(summary, exposure=exposure_of(call, patched))


def _patches(call: ToolCall) -> list[tuple[str, str]]:
    """Each patch in Codex's format, with the folder that its paths start from."""
    typed = [(patch_of(each), each.folder) for each in call.commands if each.program == "apply_patch"]
    return [(patch, call.folder) for patch in call.patches] + typed


def _read(call: ToolCall) -> CallSummary:
    fields, path = call.fields, _relative(absolute(call.path, call.folder), call)
    offset, limit = fields.get("offset"), fields.get("limit")
    extent = (f" from {offset}" if offset else "") + (f" ({limit} lines)" if limit else "")
    if "start_line" in fields or "end_line" in fields:
        extent = f" lines {fields.get('start_line', 1)} to {fields.get('end_line', 'the end')}"
    return CallSummary(Activity.READ, path + extent, path, partial=bool(extent))


def _script(call: ToolCall, tool: str) -> CallSummary:
    """Sum up a shell script. It is an edit only if it does nothing else, but its files are always noted."""
    steps = changes_by_command(call.commands)
    edited, name = _edited(steps, call), command_name(call.commands) or tool
    label, goes_on = _LEADING_CD.sub("", call.script.strip()), bool(edited) and _goes_on(steps)
    summary = CallSummary(Activity.SHELL, label, edited=edited, goes_on=goes_on, command_name=name)
    if edited and all(map(_only_edits, steps)):
        name = command_name([step.command for step in steps if step.changes]) or tool
        return replace(summary, activity=Activity.EDIT, path=edited[0], command_name=name)
    commands = [command for command in call.commands if command.program != "cd"]
    if not commands or any(step.changes for step in steps) or runs_tests(commands):
        return summary
    if read := _file_read_by(commands):
        return replace(summary, activity=Activity.READ, path=_relative(read[0], call), partial=read[1])
    return replace(summary, activity=Activity.SEARCH) if _is_search(commands[0]) else summary


def _edited(steps: Sequence[CommandChanges], call: ToolCall) -> tuple[str, ...]:
    changes = merged([change for step in steps for change in step.changes])
    files = (_relative(change.file, call) for change in changes if _is_certain(change))
    return _distinct(file for file in files if file != "." and "$" not in file)


def _goes_on(steps: Sequence[CommandChanges]) -> bool:
    return bool(steps) and not steps[-1].changes and steps[-1].command.program not in _INCIDENTAL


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


def _relative(path: str, call: ToolCall) -> str:
    folder = absolute(call.folder, "")
    path = without_tilde(path, folder)
    return "." if path == folder else path.removeprefix(f"{folder}/")


def _distinct(files: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(files))
