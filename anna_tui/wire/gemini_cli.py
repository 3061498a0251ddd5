"""What Gemini CLI's tools say about its requests, which have no headers for it."""

from collections.abc import Sequence

from anna_tui.jsonio import as_object, as_text
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind, Part

_START, _FINISH = "invoke_agent", "complete_task"


def is_subagent(parts: Sequence[Part]) -> bool:
    return any(part.kind is Kind.TOOL_DEFINITION and part.tool == _FINISH for part in parts)


def delegated_tasks(reply: Sequence[Part]) -> list[str]:
    return [as_text(as_object(part.arguments).get("prompt")) for part in reply if part.tool == _START]


def has_lasting_id(part: Part | Block) -> bool:
    """Whether it is a call that the wire and a chat know by one id. The last of a task is never sent back."""
    return part.kind is Kind.TOOL_CALL and part.tool != _FINISH


def will_be_renamed(part: Part) -> bool:
    """A call without an id is sent back with one that Gemini CLI made up, unless it ended the task."""
    return part.kind is Kind.TOOL_CALL and part.call_id == part.tool != _FINISH
