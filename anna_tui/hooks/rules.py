"""Brings hooks to the guard of enforced rules, and words its refusals as agents take them."""

from anna_tui.agents.registry import profile_of
from anna_tui.hooks.payloads import STOP, encode_answer
from anna_tui.model.enforcement import RuleRefusal
from anna_tui.service.enforcement.guard import RuleGuard
from anna_tui.service.hooks import HookEvent
from anna_tui.service.steps.tracker import Scene


def scene_of(event: HookEvent) -> Scene:
    return Scene(event.main_session_id, event.trigger.folder)


async def refusal_of(guard: RuleGuard, event: HookEvent) -> RuleRefusal | None:
    if event.name == STOP:
        return await guard.at_stop(scene_of(event), can_go_on=event.takes_text)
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
    dialect, values = profile_of(event.trigger.agent).hooks, dict[str, str]()
    if event.name != STOP:
        values |= zip(dialect.denial, ("deny", refusal.reason), strict=True)
    elif reason := refusal.reason:
        # In its frame, it is not taken for the user's words, nor for the start of a new turn.
        framed = f"<anna-rule>\n{reason}\n</anna-rule>" if dialect.resubmits_reason else reason
        values |= {"decision": "block", "reason": framed}
    return encode_answer(event, refusal.notice, values)
