"""Times, however a transcript or the tool that rewrote it spells them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from anna_tui.regexes import Regex

_EARLIEST, _LATEST = 1e9, 1e10  # the years 2001 and 2286
_NUMBER = Regex(r"\d{10,19}(?:\.\d+)?")
_YEAR_FIRST = Regex(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_UTC_NAME = Regex(r" ?(?:UTC|GMT|Z)$|(?: UTC| GMT)(?=[+-])| (?=[+-]\d)")


def parse_time(value: Any, zone: tzinfo | None = UTC) -> float | None:
    """A time in seconds, or None if it is unclear, like `01/02/2026`. A `zone` of None is the local one."""
    with suppress(TypeError, ValueError):
        if (moment := datetime.fromisoformat(value)).tzinfo:
            return _plausible(moment.timestamp())
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = float(value)
    if isinstance(value, int | float) and 0 < value < 1e20:
        return next(filter(None, (_plausible(value / 1000**power) for power in range(4))), None)
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            moment = _moment(value.strip())
            return _plausible((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp())
    return None


def _moment(text: str) -> datetime:
    if date := _YEAR_FIRST.match(text):
        rest = text[date.end() :].upper()
        clock = _UTC_NAME.sub(lambda name: "Z" if name.end() == len(rest) else "", rest)
        return datetime.fromisoformat(f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{clock}")
    if text[:1].isdecimal() and not re.search(r"[a-z]{3}", text):
        return datetime.fromisoformat(text)
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    if re.search(r"\b[AP]M\b", text.upper()):  # it would take the afternoon for the morning
        raise ValueError(text)
    return parsedate_to_datetime(text.replace("GMT+", "+").replace("GMT-", "-"))


def _plausible(seconds: float) -> float | None:
    return seconds if _EARLIEST <= seconds < _LATEST else None
