"""What a tool call does, told from its name and arguments."""

import json
import re
from typing import Any

from msgspec import Struct

from anna_tui.model.blocks import Activity

_READ_TOOLS = {"read", "read_file", "notebookread", "view_image"}
_EDIT_TOOLS = {"edit", "multiedit", "write", "notebookedit", "write_file", "replace"}
_SEARCH_TOOLS = {
    "grep",
    "glob",
    "ls",
    "grep_files",
    "list_dir",
    "list",
    "list_directory",
    "grep_search",
    "search_file_content",
}
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "dir_path", "path")
_SUBJECT_FIELDS = ("pattern", "query", "url", "description", "subject", "task_name", "skill", "prompt")

_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add|Delete) File: ([^\n\\\"]+)")
_SCRIPTED_COMMAND = re.compile(r"""\bcmd"?:\s*("(?:[^"\\]|\\.)*+")""")
_LEADING_CD = re.compile(r"(?:cd \S+ *(?:&&|;) *)+")
_FILE = r"""["']?(?P<path>[^\s|;&<>*"'-][^\s|;&<>*"']*)["']?"""
_WHOLE_READ = re.compile(rf"(?:cat|nl|bat)(?: -\w+)* {_FILE}")
_PARTIAL_READS = (
    re.compile(rf"(?:sed -n \S+|(?:head|tail)(?: -n)?(?: -?\+?\d+)?) {_FILE}"),
    re.compile(rf"{_WHOLE_READ.pattern} \| (?:sed -n|head|tail)[^|;&]*"),
)
_SEARCH = re.compile(r"(?:rg|grep|find|fd|ls|git grep)\b")


class CallSummary(Struct, frozen=True):
    activity: Activity
    label: str
    path: str | None = None
    partial: bool = False


def action_of(tool: str | None, arguments: Any, text: str, folder: str | None) -> CallSummary:
    name, fields = (tool or "").lower(), arguments if isinstance(arguments, dict) else {}
    if (path := _first_text(fields, _PATH_FIELDS)) and name in _READ_TOOLS | _EDIT_TOOLS:
        path = _relative(path, folder)
        if name in _EDIT_TOOLS:
            return CallSummary(Activity.EDIT, path, path)
        offset, limit = fields.get("offset"), fields.get("limit")
        extent = (f" from {offset}" if offset else "") + (f" ({limit} lines)" if limit else "")
        if "start_line" in fields or "end_line" in fields:
            extent = f" lines {fields.get('start_line', 1)} to {fields.get('end_line', 'the end')}"
        return CallSummary(Activity.READ, path + extent, path, partial=bool(extent))
    if "*** Begin Patch" in text and (files := [_relative(f, folder) for f in _PATCHED_FILE.findall(text)]):
        return CallSummary(Activity.EDIT, ", ".join(files), files[0])
    if command := _command(fields, text):
        return _shell_action(command, folder)
    activity = Activity.SEARCH if name in _SEARCH_TOOLS else Activity.OTHER
    return CallSummary(activity, _first_text(fields, (*_SUBJECT_FIELDS, *_PATH_FIELDS)) or text)


def _command(fields: dict[str, Any], text: str) -> str | None:
    command = fields.get("command") or fields.get("cmd")
    if isinstance(command, list):
        words = list(map(str, command))
        return words[-1] if words[1:2] in (["-lc"], ["-c"]) else " ".join(words)
    if isinstance(command, str):
        return command
    if fields or not (scripted := _SCRIPTED_COMMAND.findall(text)):
        return None
    return "; ".join(map(_unquote, scripted))


def _unquote(literal: str) -> str:
    try:
        return str(json.loads(literal, strict=False))
    except ValueError:  # JavaScript has escapes that JSON lacks
        return literal[1:-1]


def _shell_action(command: str, folder: str | None) -> CallSummary:
    command = command.strip()
    if change := _LEADING_CD.match(command):
        command = command[change.end() :]
    for pattern in (_WHOLE_READ, *_PARTIAL_READS):
        if read := pattern.fullmatch(command):
            return CallSummary(
                Activity.READ, command, _relative(read["path"], folder), pattern is not _WHOLE_READ
            )
    return CallSummary(Activity.SEARCH if _SEARCH.match(command) else Activity.SHELL, command)


def _first_text(fields: dict[str, Any], names: tuple[str, ...]) -> str | None:
    return next((fields[name] for name in names if fields.get(name) and isinstance(fields[name], str)), None)


def _relative(path: str, folder: str | None) -> str:
    if folder and path.startswith((f"{folder}/", f"{folder}\\")):
        return path[len(folder) + 1 :]
    return path.removeprefix("./")
