"""Agents' own tools for editing and writing a file."""

from collections.abc import Callable

from anna_tui.jsonio import Json, as_objects
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.tools import ToolKind
from anna_tui.tools.call import ToolCall, first_text
from anna_tui.tools.edits import diffs
from anna_tui.tools.shell import absolute


def tool_changes(call: ToolCall) -> list[Change]:
    if call.kind not in _READERS or not call.path:
        return []
    way, diff = _READERS[call.kind](call.fields)
    return [Change(absolute(call.path, call.folder), way, diff)] if diff or way is ChangeKind.WRITE else []


def _edit(fields: Json) -> tuple[ChangeKind, str]:
    edits = as_objects(fields.get("edits")) or [fields]
    pairs = [
        (first_text(edit, "old_string", "oldString"), first_text(edit, "new_string", "newString"))
        for edit in edits
    ]
    # Replacing nothing is how these tools make a file.
    way = ChangeKind.MODIFY if pairs[0][0] else ChangeKind.CREATE
    return way, diffs.joined(diffs.replaced(old, new) for old, new in pairs)


def _write(fields: Json) -> tuple[ChangeKind, str]:
    return ChangeKind.WRITE, diffs.added(first_text(fields, "content"))


def _edit_notebook(fields: Json) -> tuple[ChangeKind, str]:
    source = "" if fields.get("edit_mode") == "delete" else first_text(fields, "new_source")
    return ChangeKind.MODIFY, diffs.added(source) or "$ NotebookEdit"


_READERS: dict[ToolKind, Callable[[Json], tuple[ChangeKind, str]]] = {
    ToolKind.EDIT: _edit,
    ToolKind.WRITE: _write,
    ToolKind.EDIT_NOTEBOOK: _edit_notebook,
}
