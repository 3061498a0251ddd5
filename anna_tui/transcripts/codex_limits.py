"""Tells a rollout's new readings of the allowances from those that it only repeats."""

from anna_tui.jsonio import Json, as_object
from anna_tui.model.allowances import Reading
from anna_tui.transcripts.times import parse_time
from anna_tui.wire.allowances import read_codex_limits


class LimitsReader:
    def __init__(self) -> None:
        self._last: Json = {}

    def read(self, record: Json, is_inherited: bool) -> Reading | None:
        limits = as_object(as_object(record.get("payload")).get("rate_limits"))
        if not limits or (at := parse_time(record.get("timestamp"))) is None:
            return None
        # Codex logs the last figures that it got with every count, however old they are.
        is_repeated, self._last = limits == self._last, limits
        reading = None if is_repeated else read_codex_limits(limits, at)
        return Reading(at, reading.plan) if reading and is_inherited else reading
