"""Tells a rollout's new readings of the allowances from those that it only repeats."""

import math

from anna_tui.jsonio import Json, as_object
from anna_tui.model.allowances import Reading
from anna_tui.transcripts.times import parse_time
from anna_tui.wire.allowances import read_codex_limits

_REPLAY_PAUSE = 1.0  # seconds; a replay is written in one go, and a model takes longer to answer


class LimitsReader:
    def __init__(self) -> None:
        self._last: Json = {}
        self._replay_until = -math.inf

    def introduce(self, meta: Json, timestamp: object) -> None:
        """Expects a replay after a fork's header, unless that says where its origin's history is."""
        is_marked = meta.get("history_base") or meta.get("subagent_history_start_ordinal")
        if (meta.get("forked_from_id") or meta.get("parent_thread_id")) and not is_marked:
            self._replay_until = (parse_time(timestamp) or 0) + _REPLAY_PAUSE

    def read(self, record: Json, is_inherited: bool) -> Reading | None:
        limits = as_object(as_object(record.get("payload")).get("rate_limits"))
        if not limits or (at := parse_time(record.get("timestamp"))) is None:
            return None
        if is_replayed := at < self._replay_until:
            self._replay_until = max(self._replay_until, at + _REPLAY_PAUSE)
        # Codex logs the last figures that it got with every count, however old they are.
        is_repeated, self._last = limits == self._last, limits
        reading = None if is_repeated else read_codex_limits(limits, at)
        return Reading(at, reading.plan) if reading and (is_replayed or is_inherited) else reading
