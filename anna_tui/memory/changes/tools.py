"""Agents' own tools for editing and writing a file."""

from collections.abc import Callable

from anna_tui.memory.changes import diffs
from anna_tui.memory.invocations import Invocation
from anna_tui.memory.shell import absolute
from anna_tui.model.changes import Change, Way
from anna_tui.wire.jsonio import Json, as_objects, as_text


def tool_changes(invocation: Invocation) -> list[Change]:
    read = _TOOLS.get(invocation.tool)
    if not read or not (file := _text(invocation.fields, "file_path", "filePath", "notebook_path", "path")):
        return []
    way, diff = read(invocation.fields)
    return [Change(absolute(file, invocation.folder), way, diff)] if diff or way is Way.WRITE else []


def _edit(fields: Json) -> tuple[Way, str]:
    edits = as_objects(fields.get("edits")) or [fields]
    pairs = [
        (_text(edit, "old_string", "oldString"), _text(edit, "new_string", "newString")) for edit in edits
    ]
    way = Way.MODIFY if pairs[0][0] else Way.CREATE  # replacing nothing is how these tools make a file
    return way, diffs.joined(diffs.replaced(old, new) for old, new in pairs)


def _write(fields: Json) -> tuple[Way, str]:
    return Way.WRITE, diffs.added(_text(fields, "content"))


def _edit_notebook(fields: Json) -> tuple[Way, str]:
    source = "" if fields.get("edit_mode") == "delete" else _text(fields, "new_source")
    return Way.MODIFY, diffs.added(source) or "$ NotebookEdit"


def _text(fields: Json, *names: str) -> str:
    return next(filter(None, (as_text(fields.get(name)) for name in names)), "")


_TOOLS: dict[str, Callable[[Json], tuple[Way, str]]] = {
    "edit": _edit,
    "multiedit": _edit,
    "replace": _edit,
    "write": _write,
    "write_file": _write,
    "notebookedit": _edit_notebook,
}
