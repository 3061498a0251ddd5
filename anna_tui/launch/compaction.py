"""Reads the sizes and shares in agents' settings. One that cannot be read counts as not set."""

from anna_tui.regexes import Regex

_NUMBER = Regex(r"(\d{1,12}(?:\.\d+)?)([km]?)")
_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}


def tokens_in(value: object) -> int | None:
    """A positive size, such as `300000` or `300k`."""
    return round(_number_in(value)) or None


def share_in(value: object, whole: int = 1) -> float | None:
    """A share above nothing and up to the whole. For a percentage, the whole is 100."""
    share = _number_in(value) / whole
    return share if 0 < share <= 1 else None


def _number_in(value: object) -> float:
    found = _NUMBER.fullmatch(str(value).strip().lower())
    return float(found[1]) * _UNITS[found[2]] if found else 0
