"""What hooks are given and what they print. Codex follows Claude Code's format."""

import json
from typing import Any

from msgspec.structs import replace

from anna_tui.agents.markers import kind_of_user_text, typed_in
from anna_tui.jsonio import Json, Unreadable, as_name, as_object, as_objects, as_text, decode
from anna_tui.memory.briefs.frame import OPENING
from anna_tui.model.briefs import BriefTrigger, Occasion, ToolUse
from anna_tui.model.parts import Kind
from anna_tui.service.hooks import HookEvent
from anna_tui.service.steps.hooked import HookedCall
from anna_tui.wire.callers import subagent_id

STOP = "Stop"
PAUSE = "Pause"
"""anna's name for a stop after which the turn goes on, since a sub-agent has yet to report."""
_FRAMES = {"<pinned": "your pins", "<anna-note>": "a note", OPENING: "a brief"}


def read_event(agent: str, data: bytes) -> HookEvent:
    payload = as_object(decode(data))
    name, session_id = as_text(payload.get("hook_event_name")), as_name(payload.get("session_id"))
    if not name or not session_id:
        raise Unreadable("it names no event or no session")
    start = BriefTrigger(Occasion.START, session_id, agent, as_name(payload.get("cwd")))
    if child := as_name(payload.get("agent_id")):
        start = replace(start, session_id=subagent_id(session_id, child))
    if name == STOP:
        is_waiting = any(
            each.get("type") == "subagent" for each in as_objects(payload.get("background_tasks"))
        )
        name = PAUSE if is_waiting else STOP
        return HookEvent(name, replace(start, occasion=Occasion.TOOL), main_session_id=session_id)
    if name == "PermissionRequest":
        asked = replace(start, occasion=Occasion.TOOL, use=_use(payload, failed=False))
        return HookEvent(name, asked, asks_permission=True, main_session_id=session_id)
    transcript, is_fork = as_name(payload.get("transcript_path")), payload.get("source") == "fork"
    trigger, call = _trigger(name, payload, start), None
    if trigger.use:
        leaves_job = bool(as_object(payload.get("tool_response")).get("backgroundTaskId"))
        call = HookedCall(
            agent, trigger.session_id, trigger.use, name != "PreToolUse", leaves_job, transcript
        )
    return HookEvent(
        name,
        trigger,
        transcript,
        is_subagent=bool(child),
        is_fork=is_fork,
        main_session_id=session_id,
        call=call,
        submitted=as_text(payload.get("prompt")) if name == "UserPromptSubmit" else None,
    )


def answer_to(event: HookEvent, text: str) -> bytes:
    output = {"hookEventName": event.name, "additionalContext": text}
    return json.dumps({"hookSpecificOutput": output, "systemMessage": _shown(text)}).encode() + b"\n"


def _shown(text: str) -> str:
    """The line that tells the user what the agent was given, since agents hide a hook's text."""
    given = (what for opening, what in _FRAMES.items() if f"\n{opening}" in f"\n{text}")
    return f"anna gave the agent {' and '.join(given)}. `anna` shows the text."


def _trigger(name: str, payload: Json, start: BriefTrigger) -> BriefTrigger:
    if name in ("SessionStart", "SubagentStart"):
        return replace(start, occasion=Occasion.COMPACTION) if payload.get("source") == "compact" else start
    if name == "UserPromptSubmit":
        prompt = as_name(payload.get("prompt")) or ""
        is_typed = kind_of_user_text(prompt) is Kind.MESSAGE  # a sub-agent's report comes this way too
        return replace(start, occasion=Occasion.PROMPT, prompt=typed_in(prompt) if is_typed else "")
    if name in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        return replace(start, occasion=Occasion.TOOL, use=_use(payload, failed=name == "PostToolUseFailure"))
    raise Unreadable(f"anna has no hook for {name}")


def _use(payload: Json, *, failed: bool) -> ToolUse:
    tool, arguments = as_name(payload.get("tool_name")) or "", payload.get("tool_input")
    if tool == "apply_patch":  # on the wire, the patch is all of the call's input
        arguments = as_text(as_object(arguments).get("command")) or arguments
    output = _output(payload.get("error" if failed else "tool_response"))
    return ToolUse(tool, arguments, as_name(output) or "", failed, as_name(payload.get("tool_use_id")))


def _output(response: Any) -> str:
    """A tool's result as text. Claude Code gives hooks an object, of which the model reads the streams."""
    fields = as_object(response)
    streams = (as_text(fields.get(name)) for name in ("stdout", "stderr"))
    return as_text(response) or "\n".join(filter(None, streams))
