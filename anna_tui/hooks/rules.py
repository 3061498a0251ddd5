"""Brings hooks to the guard of enforced rules, and words its refusals as agents take them."""

import json

from anna_tui.hooks.payloads import STOP
from anna_tui.jsonio import Json
from anna_tui.model.enforcement import RuleRefusal
from anna_tui.service.enforcement.guard import RuleGuard
from anna_tui.service.hooks import HookEvent
from anna_tui.service.steps.tracker import Scene


def scene_of(event: HookEvent) -> Scene:
    return Scene(event.main_session_id, event.trigger.folder)


async def refusal_of(guard: RuleGuard, event: HookEvent) -> RuleRefusal | None:
    if event.name == STOP:
        return await guard.at_stop(scene_of(event))
    if event.call and not event.call.has_returned:
        return await guard.before_call(scene_of(event), event.call)
    return None


async def note_work(guard: RuleGuard, event: HookEvent) -> None:
    """Tells the guard of a prompt that was typed, or of a call that has returned."""
    if event.call and event.call.has_returned:
        await guard.after_call(scene_of(event), event.call)
    elif event.trigger.prompt and not event.is_subagent:
        guard.begin_turn(scene_of(event))


def refusing(event: HookEvent, refusal: RuleRefusal) -> bytes:
    """The answer to a hook. It is never `allow`, which would skip the user's own permission prompt."""
    answer: Json = {"systemMessage": refusal.notice}
    if event.name != STOP:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": refusal.reason}
        answer["hookSpecificOutput"] = {"hookEventName": event.name, **decision}
    elif refusal.reason:
        answer |= {"decision": "block", "reason": refusal.reason}
    return json.dumps(answer).encode() + b"\n"
