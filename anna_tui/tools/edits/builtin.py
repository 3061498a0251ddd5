"""Agents' own tools for editing and writing a file."""

from collections.abc import Callable

from anna_tui.jsonio import Json, as_objects, as_text
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.call import ToolCall
from anna_tui.tools.edits import diffs
from anna_tui.tools.shell import absolute


def tool_changes(invocation: ToolCall) -> list[Change]:
    read = _TOOLS.get(invocation.tool)
    if not read or not (file := _text(invocation.fields, "file_path", "filePath", "notebook_path", "path")):
        return []
    way, diff = read(invocation.fields)
    return [Change(absolute(file, invocation.folder), way, diff)] if diff or way is ChangeKind.WRITE else []


def _edit(fields: Json) -> tuple[ChangeKind, str]:
    edits = as_objects(fields.get("edits")) or [fields]
    pairs = [
        (_text(edit, "old_string", "oldString"), _text(edit, "new_string", "newString")) for edit in edits
    ]
    way = (
        ChangeKind.MODIFY if pairs[0][0] else ChangeKind.CREATE
    )  # replacing nothing is how these tools make a file
    return way, diffs.joined(diffs.replaced(old, new) for old, new in pairs)


def _write(fields: Json) -> tuple[ChangeKind, str]:
    return ChangeKind.WRITE, diffs.added(_text(fields, "content"))


def _edit_notebook(fields: Json) -> tuple[ChangeKind, str]:
    source = "" if fields.get("edit_mode") == "delete" else _text(fields, "new_source")
    return ChangeKind.MODIFY, diffs.added(source) or "$ NotebookEdit"


def _text(fields: Json, *names: str) -> str:
    return next(filter(None, (as_text(fields.get(name)) for name in names)), "")


_TOOLS: dict[str, Callable[[Json], tuple[ChangeKind, str]]] = {
    "edit": _edit,
    "multiedit": _edit,
    "replace": _edit,
    "write": _write,
    "write_file": _write,
    "notebookedit": _edit_notebook,
}
