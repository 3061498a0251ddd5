"""What becomes of thinking that a change has cut off from the history before it.

Such thinking is marked whatever the model, since the session may go on with another. Each request then
gets the mark that its own model needs: sent as it is, left out by the provider, or removed by anna.
"""

from collections.abc import Mapping

from anna_tui.context.models import binds_thinking, claude_version, needs_thinking_back
from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import BINDING_KEY, Effect, Rewrite, thinking_key
from anna_tui.steering.rewrites import RequestIndex
from anna_tui.wire.request import Request
from anna_tui.wire.rewrite import can_bind

MARKS = (Effect.STALE, Effect.VOID, Effect.REMOVE)


def thinking_rewrites(
    indexed: RequestIndex, active: Mapping[str, Rewrite], changed: int | None = None, *, accepted: bool = True
) -> list[Rewrite]:
    """Marks the thinking after the part at `changed`, and fits the earlier marks to the request's model."""
    request, marks = indexed.request, _marks(active)
    if not request.format.signs_thinking or (changed is None and not marks):
        return []
    mark = mark_for(request, active)
    # Claude must never see removed thinking again. Other models refuse a tool call without it.
    is_wanted_back = mark is Effect.STALE and (
        needs_thinking_back(request.model) or thinking_key(request.model) in active
    )
    settled = {mark} if is_wanted_back else {mark, Effect.REMOVE}
    due = {key for key, effect in marks.items() if key in indexed.keys and effect not in settled}
    if due and mark is Effect.REMOVE:  # what is kept must have no gap
        first = min(indexed.keys[key] for key in due) - 1
        changed = first if changed is None else min(changed, first)
    if changed is not None:
        due |= {key for key in _signed_after(indexed, changed) if marks.get(key) not in settled}
    rewrites = [Rewrite(key, mark, accepted=accepted) for key in sorted(due, key=indexed.keys.__getitem__)]
    if rewrites and mark is Effect.VOID and not _is_bound(active):
        rewrites.append(Rewrite(BINDING_KEY, Effect.BIND, accepted=accepted))
    return rewrites


def asks_to_bind(request: Request, active: Mapping[str, Rewrite]) -> bool:
    return _is_bound(active) and mark_for(request, active) is Effect.VOID


def mark_for(request: Request, active: Mapping[str, Rewrite]) -> Effect:
    """What this request's model needs done with thinking that a change has cut off.

    Where it can, a session asks the provider to leave it out, which is safe in a tool loop too. Otherwise
    anna removes it. A session stays on the route that it took first, until that is refused.
    """
    if not request.format.signs_thinking:
        return Effect.STALE
    if learned := active.get(thinking_key(request.model)):
        mark = Effect(learned.text)
        return Effect.REMOVE if mark is Effect.VOID and not can_bind(request) else mark
    if not binds_thinking(request.model):
        return Effect.STALE
    if claude_version(request.model):
        prefers_binding = _is_bound(active) or Effect.REMOVE not in _marks(active).values()
    else:  # the name may stand for a model that cannot be told to think adaptively
        prefers_binding = _is_bound(active) and "thinking" in request.fields
    return Effect.VOID if prefers_binding and can_bind(request) else Effect.REMOVE


def _is_bound(active: Mapping[str, Rewrite]) -> bool:
    return BINDING_KEY in active and active[BINDING_KEY].effect is Effect.BIND


def _marks(active: Mapping[str, Rewrite]) -> dict[str, Effect]:
    return {key: r.effect for key, r in active.items() if r.effect in MARKS and key.startswith("thinking:")}


def _signed_after(indexed: RequestIndex, changed: int) -> list[str]:
    later = ((key, indexed.request.parts[index]) for key, index in indexed.keys.items() if index > changed)
    return [key for key, part in later if part.kind is Kind.THINKING and part.opaque]
