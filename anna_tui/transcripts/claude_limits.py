"""Reads a used-up allowance from the refusal that Claude Code writes in place of an answer."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from anna_tui.jsonio import Json, as_name, as_object
from anna_tui.model.allowances import SAME_RESET_SECONDS, Reading
from anna_tui.regexes import Regex
from anna_tui.transcripts.times import parse_time
from anna_tui.wire.allowances import read_claude_refusal

_REFUSAL = Regex(
    r"(?:You.ve hit your |Claude (?:AI )?)?(?P<name>session|5-hour|weekly|opus|sonnet|usage|)(?: weekly)? ?"
    r"limit(?: reached)?(?:\|(?P<stamp>\d+)|\W+(?:resets|Your limit will reset at) (?P<when>.+))",
    re.IGNORECASE,
)
_WHEN = Regex(
    r"(?:(?P<month>[A-Z][a-z]{2}) (?P<day>\d\d?)(?:, \d{4})?(?:,| at) )?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]+)\))?"
)
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_CLAIMS = {
    "session": "five_hour",
    "5-hour": "five_hour",
    "weekly": "seven_day",
    "opus": "seven_day_opus",
    "sonnet": "seven_day_sonnet",
}
_FIVE_HOURS = 5 * 3_600


def refusal_reading(record: Json, text: str) -> Reading | None:
    """What a record that the client wrote itself says. None unless a subscription's limit was hit."""
    if (at := parse_time(record.get("timestamp"))) is None:
        return None
    quota = as_object(record.get("quotaLimits"))
    quota = quota if quota.get("status") == "rejected" else {}
    claim, resets_at = as_name(quota.get("rateLimitType")), parse_time(quota.get("resetsAt"))
    if said := _REFUSAL.match(text):
        claim = claim or _CLAIMS.get(said["name"].lower())
        resets_at = resets_at or parse_time(said["stamp"]) or _next_time(said["when"] or "", at)
    elif not quota:
        return None
    if resets_at and not claim:
        claim = "five_hour" if resets_at - at <= _FIVE_HOURS + SAME_RESET_SECONDS else "seven_day"
    return read_claude_refusal(claim, resets_at, at)


def _next_time(text: str, at: float) -> float | None:
    """The moment within the next week that `4pm (Europe/Oslo)` or `Apr 23 at 4:30pm` means."""
    with suppress(ValueError, OSError, ZoneInfoNotFoundError):
        if when := _WHEN.match(text):
            today = datetime.fromtimestamp(at, ZoneInfo(when["zone"]) if when["zone"] else None)
            hour = int(when["hour"]) % 12 + (12 if when["half"] == "p" else 0)
            first = today.replace(hour=hour, minute=int(when["minute"] or 0), second=0, microsecond=0)
            date = when["month"] and (_MONTHS.split().index(when["month"]) + 1, int(when["day"]))
            for moment in (first + timedelta(days) for days in range(-1, 8)):
                # A refusal can come a little after the time that it names.
                if moment.timestamp() > at - SAME_RESET_SECONDS and date in (
                    None,
                    (moment.month, moment.day),
                ):
                    return moment.timestamp()
    return None
