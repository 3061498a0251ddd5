"""The size at which an agent compacts a context: as it states, as on record, or by its profile's table."""

from collections.abc import Iterator
from statistics import median_low

from anna_tui.agents.profile import CompactionRule
from anna_tui.agents.registry import profile_of
from anna_tui.model.limits import Basis, CompactionSettings, Limit
from anna_tui.model.sessions import Session

_OVERSHOOT = 1.05  # an agent decides by an estimate, so a last request may pass its point
_MUCH_EARLIER = 0.7


def compaction_limit(session: Session) -> Limit:
    """The best founded point that the session's context has not outgrown."""
    rule = profile_of(session.agent).compaction
    if rule and not session.compaction_settings.is_off:
        for limit, reached in _candidates(session, rule):
            if reached <= _OVERSHOOT * limit.tokens:
                return limit
    return Limit(session.window, Basis.WINDOW)


def _candidates(session: Session, rule: CompactionRule) -> Iterator[tuple[Limit, int]]:
    """Each point, with the size that would disprove it.

    What is known of this very session may be newer than its peak, so only its present size disproves that.
    """
    settings, model = session.compaction_settings, session.model or ""
    whole = session.window if session.window_reported else rule.window_of(model) or session.window
    tuned = None if settings.is_untuned or session.window_reported else rule.tuned_window_of(model)
    point = _point(rule, min(whole, settings.ceiling or tuned or whole), settings)
    own = session.compacted_at if session.compacted_model == model else None

    if settings.ceiling or settings.share or settings.tokens or settings.reserve:
        yield Limit(point, Basis.STATED), session.context_tokens
    # A stated window gives way to a compaction that only a setting which anna has not seen can explain.
    if own and (not session.window_reported or own < _MUCH_EARLIER * point):
        yield Limit(own, Basis.RECORD), session.context_tokens
    if session.window_reported:
        yield Limit(point, Basis.STATED), session.context_tokens
        return
    if fitting := [each for each in session.compactions_on_record if each <= session.window]:
        yield Limit(median_low(fitting), Basis.RECORD), session.peak_tokens
    for window in (min(whole, tuned or whole), whole, session.window):
        yield Limit(_point(rule, window, CompactionSettings()), Basis.TABLE), session.peak_tokens


def _point(rule: CompactionRule, window: int, settings: CompactionSettings) -> int:
    room = max(window - rule.reserve, window // 2)  # an agent reserves less of a small model's window
    room = window - settings.reserve if settings.reserve else room
    point = min(round(room * (settings.share or rule.share)), max(room - rule.margin, room // 2))
    return max(1, min(settings.tokens, window) if settings.tokens else point)
