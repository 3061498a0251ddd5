"""Reads a reply as its agent will: the id and the calls that it keeps, and the tasks that it hands on."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.agents.profile import Delegation, Profile
from anna_tui.agents.registry import PROFILES
from anna_tui.jsonio import as_object, as_text
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind, Part
from anna_tui.wire import aider
from anna_tui.wire.format import Reply
from anna_tui.wire.providers import gemini

_FINISH_TOOLS = {profile.delegation.finish_tool for profile in PROFILES if profile.delegation}


def as_kept_by(profile: Profile, reply: Reply) -> Reply:
    """The reply as it will be found in the agent's next request and in its transcript."""
    if not profile.has_tool_calls:
        said = "".join(part.text for part in reply.parts if part.kind is Kind.MESSAGE)
        return replace(reply, message_id=aider.message_id(said))
    if profile.makes_call_ids:  # a call that has no id yet is recorded once, from the next request
        kept = (part for part in reply.parts if not (has_lasting_id(part) and part.call_id == part.tool))
        return replace(reply, parts=tuple(kept))
    if profile.withholds_call_ids:
        return replace(reply, parts=tuple(map(gemini.without_call_id, reply.parts)))
    return reply


def has_lasting_id(part: Part | Block) -> bool:
    """Whether it is a call that the wire and a transcript will know by one id."""
    return part.kind is Kind.TOOL_CALL and part.tool not in _FINISH_TOOLS


def delegated_tasks(delegation: Delegation, reply: Sequence[Part]) -> list[str]:
    calls = (part for part in reply if part.tool == delegation.start_tool)
    return [as_text(as_object(call.arguments).get(delegation.task_argument)) for call in calls]


def is_subagent(delegation: Delegation, parts: Sequence[Part]) -> bool:
    return any(part.kind is Kind.TOOL_DEFINITION and part.tool == delegation.finish_tool for part in parts)
