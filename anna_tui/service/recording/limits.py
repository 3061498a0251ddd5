"""What newly recorded steps show of a session's window, and of where its agent compacts."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.context.forecast import is_prompt
from anna_tui.context.models import LARGE_WINDOW
from anna_tui.machine.price_list import window_of
from anna_tui.model.limits import CompactionSettings, Trigger
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Session
from anna_tui.model.turns import ContextDelta, Source, Turn
from anna_tui.service.recording.session_buffer import SessionBuffer


def with_limits(
    session: Session,
    steps: Sequence[ContextDelta],
    buffer: SessionBuffer,
    model_before: str | None,
    launched: Mapping[str, CompactionSettings],
) -> Session:
    """The session with its window, its peak and its latest automatic compaction brought up to date."""
    model, rule = session.model or "", profile_of(session.agent).compaction
    if names := [name for name in launched if name in model]:
        session = replace(session, compaction_settings=launched[max(names, key=len)])
    reported = steps[-1].session.window or session.compaction_settings.window
    # Only a request shows whether a larger window is asked for. A turn from the wire has its request's time.
    relayed = buffer.last if buffer.last and buffer.last.source is Source.WIRE else None
    is_request = relayed and rule and rule.asks_for_window and relayed.at == steps[-1].at
    is_withdrawn = is_request and session.window_reported and not reported
    if is_withdrawn or session.model != model_before:
        session = replace(session, window_reported=False, peak_tokens=0)
    calls = (step.call for step in steps if step.call and step.call.model == model)
    peak = max([session.peak_tokens, *(call.usage.prompt_tokens for call in calls if call.usage)])
    session = _with_compaction(replace(session, peak_tokens=peak), steps, buffer)
    if reported or session.window_reported:
        return replace(session, window=reported or session.window, window_reported=True)
    usual = (rule.window_of(model) if rule and relayed else None) or window_of(model)
    # Some models have a larger window on request, which shows only once a context outgrows the usual one.
    is_outgrown = max(peak, session.context_tokens) > usual
    return replace(session, window=max(window_of(model), LARGE_WINDOW) if is_outgrown else usual)


def _with_compaction(session: Session, steps: Sequence[ContextDelta], buffer: SessionBuffer) -> Session:
    if not any(turn.compacted and turn.at >= steps[0].at for turn in buffer.turns.values()):
        return session
    stated = {step.at: step.session.trigger for step in steps if step.call and step.call.compacted}
    for before, turn in pairwise(sorted(buffer.turns.values(), key=lambda turn: turn.number)):
        if turn.compacted and turn.at >= steps[0].at and before.usage and before.model == turn.model:
            trigger = stated.get(turn.at) or Trigger(_is_mid_task(before, turn, buffer))
            if trigger.is_automatic:
                tokens = trigger.tokens or before.usage.prompt_tokens + before.usage.output_tokens
                session = replace(session, compacted_model=turn.model, compacted_at=tokens)
    return session


def _is_mid_task(before: Turn, turn: Turn, buffer: SessionBuffer) -> bool:
    """Whether the agent went on from a tool call with no word from the user, who then cannot have asked."""
    added = (buffer.blocks[number] for number in turn.context.without(before.after))
    has_called = any(buffer.blocks[number].kind is Kind.TOOL_CALL for number in before.reply)
    return has_called and not any(map(is_prompt, added))
