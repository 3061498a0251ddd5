"""Which blocks cannot be changed, and why."""

from typing import Any

from anna_tui.errors import AnnaError
from anna_tui.model.directives import Verb
from anna_tui.model.entries import Entry
from anna_tui.model.parts import Kind
from anna_tui.model.privacy import NO_TEXT, is_withheld
from anna_tui.model.views import ContextView
from anna_tui.wire.keys import is_from_held_history
from anna_tui.wire.rewrite import is_changeable

_BY_KIND = {
    Kind.THINKING: "thinking is signed, and the provider refuses it if it is altered",
    Kind.UNSEEN: "it stands for text that anna has not seen",
    Kind.NOTE: "anna added it. Undo the note, or unpin what it restates. A brief stays until compaction",
}


def is_steerable(view: ContextView) -> bool:
    return not any(is_from_held_history(entry.block.key) for entry in view.entries)


def check_steerable(view: ContextView) -> None:
    if not is_steerable(view):
        raise AnnaError(
            "The provider holds this session's history, so no request carries it for anna to change."
        )


def why_not(entry: Entry, verb: Verb, raw: Any, text: str, view: ContextView) -> str | None:
    """Why the block cannot be changed in that way, or None if it can."""
    block = entry.block
    if block.kind in _BY_KIND:
        return _BY_KIND[block.kind]
    if entry.pin and verb is not Verb.EDIT:
        return "it is pinned. Unpin it first"
    if block.kind is Kind.TOOL_DEFINITION:
        return _why_not_tool(entry, verb, view)
    if block.key.startswith("compaction:"):
        return "the provider wrote this summary, and needs it back as it was"
    if verb is not Verb.DROP and is_withheld(block):
        return f"{NO_TEXT}. It can be dropped"
    if not is_changeable(block.kind, raw, text):
        if block.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT) or "type" not in raw:
            return "it belongs to one of the provider's own tools, whose calls and results it checks"
        return f"it is a {raw['type']} block, which the provider acts on, so no text can take its place"
    if verb is not Verb.DROP and not block.size.characters and block.kind is not Kind.TOOL_RESULT:
        return "it has no text. It can be dropped"
    return None


def _why_not_tool(entry: Entry, verb: Verb, view: ContextView) -> str | None:
    if verb is not Verb.DROP:
        return "a tool definition can only be dropped, which leaves it out of new sessions"
    if not view.session.project:
        return "the session has no project whose new sessions could leave the tool out"
    is_used = any(other.block.kind is Kind.TOOL_CALL and other.tool == entry.tool for other in view.entries)
    return f"{entry.tool} is in use in this session" if is_used else None
