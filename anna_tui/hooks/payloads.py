"""What hooks are given and what they print. A profile's dialect says where they differ from Claude Code's."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from anna_tui.agents.hooks import HookDialect
from anna_tui.agents.markers import kind_of_user_text, typed_in
from anna_tui.agents.registry import profile_of
from anna_tui.jsonio import Json, Unreadable, as_name, as_object, as_objects, as_text, decode, value_at
from anna_tui.memory.briefs.frame import OPENING
from anna_tui.model.briefs import BriefTrigger, Occasion, ToolUse
from anna_tui.model.parts import Kind
from anna_tui.model.signals import Cue
from anna_tui.service.hooks import HookEvent
from anna_tui.service.recording.signals import HookStatus
from anna_tui.service.steps.hooked import HookedCall
from anna_tui.wire.callers import subagent_id

STOP = "Stop"
PAUSE = "Pause"
"""anna's name for a stop after which the turn goes on, since it is a sub-agent's or awaits one's report."""
_FRAMES = {"<pinned": "your pins", "<anna-note>": "a note", OPENING: "a brief"}


def read_event(caller: str, data: bytes) -> HookEvent:
    """Reads a hook's payload. `caller` is its agent, and then `:EVENT` if the payload names none."""
    agent, _, event = caller.partition(":")
    dialect = profile_of(agent).hooks
    payload = _translated(as_object(decode(data)), dialect)
    name, session_id = event or as_text(payload.get("hook_event_name")), as_name(payload.get("session_id"))
    name = dialect.events.get(name, name)
    if name == "Ready":  # a plugin has loaded, before there is any session
        return HookEvent(name, BriefTrigger(Occasion.START, "", agent, None))
    if not name or not session_id:
        raise Unreadable("it names no event or no session")
    main_id = as_name(payload.get("parent_agent_id")) or session_id
    start = BriefTrigger(Occasion.START, session_id, agent, as_name(payload.get("cwd")))
    if child := as_name(payload.get("agent_id")):
        start = replace(start, session_id=subagent_id(main_id, child))
    takes_text = name not in dialect.mute_events and payload.get("takes_text") is not False
    if name == "Status":
        use = _use(payload, failed=False) if "tool_name" in payload else None
        status = HookStatus(Cue(cue) if (cue := payload.get("cue")) else None, as_text(payload.get("text")))
        return HookEvent(
            name, replace(start, occasion=Occasion.TOOL, use=use), main_session_id=main_id, status=status
        )
    if name == STOP:
        is_waiting = any(
            each.get("type") == "subagent" for each in as_objects(payload.get("background_tasks"))
        )
        name = PAUSE if child or is_waiting else STOP
        return HookEvent(
            name, replace(start, occasion=Occasion.TOOL), main_session_id=main_id, takes_text=takes_text
        )
    if name == "PermissionRequest":
        asked = replace(start, occasion=Occasion.TOOL, use=_use(payload, failed=False))
        return HookEvent(name, asked, asks_permission=True, main_session_id=main_id)
    transcript = as_name(payload.get("transcript_path")) or _usual_transcript(dialect, main_id)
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
        is_fork=payload.get("source") == "fork",
        main_session_id=main_id,
        call=call,
        submitted=as_text(payload.get("prompt")) if name == "UserPromptSubmit" else None,
        takes_text=takes_text,
    )


def answer_to(event: HookEvent, text: str) -> bytes:
    path = profile_of(event.trigger.agent).hooks.context_path
    return encode_answer(event, _shown(text), {path: text})


def encode_answer(event: HookEvent, notice: str, values: Mapping[str, str]) -> bytes:
    """What a hook prints: a notice for the user, and each value at its path."""
    answer: Json = {"systemMessage": notice}
    for path, value in values.items():
        section, _, name = path.rpartition(".")
        (answer.setdefault(section, {"hookEventName": event.name}) if section else answer)[name] = value
    prints_progress = profile_of(event.trigger.agent).hooks.prints_progress
    lines = [{"type": "progress", "message": notice}, answer] if prints_progress else [answer]
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def _translated(payload: Json, dialect: HookDialect) -> Json:
    found = {name: value_at(payload, *path.split(".")) for name, path in dialect.fields.items()}
    return payload | {name: value for name, value in found.items() if value is not None}


def _usual_transcript(dialect: HookDialect, session_id: str) -> str | None:
    if not dialect.transcript:
        return None
    folder, path = dialect.transcript
    return str(folder.path() / path.format(session_id))


def _shown(text: str) -> str:
    """The line that tells the user what the agent was given, since agents hide a hook's text."""
    given = (what for opening, what in _FRAMES.items() if f"\n{opening}" in f"\n{text}")
    return f"anna gave the agent {' and '.join(given)}. `anna` shows the text."


def _trigger(name: str, payload: Json, start: BriefTrigger) -> BriefTrigger:
    if name in ("SessionStart", "SubagentStart"):
        return replace(start, occasion=Occasion.COMPACTION) if payload.get("source") == "compact" else start
    if name == "PreCompact":  # for an agent that has no hook after one
        return replace(start, occasion=Occasion.COMPACTION)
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
