"""The patches that Codex logs as applied, where a script built them as it ran and so no call spells them."""

from collections.abc import Iterator
from posixpath import basename

from msgspec.structs import replace

from anna_tui.jsonio import Json, as_name, as_object, as_text
from anna_tui.model.changes import Change
from anna_tui.model.parts import Kind, Part
from anna_tui.model.tools import ToolKind
from anna_tui.tools.call import read_call
from anna_tui.tools.catalog import kind_of
from anna_tui.tools.edits.detect import intended_changes
from anna_tui.tools.edits.patches import logged_changes
from anna_tui.tools.outcome import read_result, with_applied


class AppliedPatches:
    """Hands each such patch to the next result of a script, for memory. The model is never told of it."""

    def __init__(self) -> None:
        self._known_ids: set[str | None] = set()
        """The patches that are calls of their own, or were noted. One may be logged in two ways."""
        self._running: dict[str | None, Part] = {}
        self._changes: list[Change] = []

    def note_event(self, event: Json) -> None:
        item = as_object(event.get("item"))
        if event.get("type") == "patch_apply_end" and event.get("success"):
            self._note(event.get("call_id"), event)
        elif event.get("type") == "item_completed" and item.get("type") == "FileChange":
            if item.get("status", "completed") == "completed":
                self._note(item.get("id"), item)
        elif event.get("type") == "task_started":
            self._running, self._changes = {}, []

    def attached_to(self, part: Part) -> Part:
        """The next part of the conversation, with the changes so far if it is a script's result."""
        if part.kind is Kind.TOOL_CALL:
            if kind_of(part.tool) in (ToolKind.SHELL, ToolKind.POLL):
                self._running[part.call_id] = part
            else:
                self._known_ids.add(part.call_id)
        elif part.kind is Kind.TOOL_RESULT and part.call_id in self._running:
            if not read_result(part.text[:200], False).jobs:
                del self._running[part.call_id]
            if changes := self._changes:
                self._changes = []
                return replace(part, raw=with_applied(part.raw, changes))
        return part

    def _note(self, id: object, patch: Json) -> None:
        if (name := as_name(id)) and name in self._known_ids:
            return
        self._known_ids.add(name)
        spelled = list(self._spelled())
        for path, logged in as_object(patch.get("changes")).items():
            changes = logged_changes(as_text(path), as_object(logged))
            self._changes += [new for new in changes if not any(_covers(each, new) for each in spelled)]

    def _spelled(self) -> Iterator[Change]:
        for call in self._running.values():
            yield from intended_changes(read_call(call.tool, call.arguments, ""))


def _covers(spelled: Change, applied: Change) -> bool:
    """Codex compares the file anew, so it may log as added a line that the patch only had for context."""
    lines = {line[1:] for line in spelled.diff.split("\n") if not line.startswith("-")}
    return basename(spelled.file) == basename(applied.file) and lines.issuperset(applied.added)
