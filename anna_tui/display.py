"""Text and numbers as a person is shown them, in the interface and on the command line."""

import difflib
from collections.abc import Sequence
from datetime import UTC, datetime

from anna_tui.regexes import Regex

_UNSAFE = Regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_AGES = ((86_400, "d"), (3_600, "h"), (60, "m"))


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey: escapes, control codes and bidi overrides."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 120) -> str:
    line = " ".join(text.lstrip()[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def tokens(count: float) -> str:
    if count < 1_000:
        return str(round(count))
    if count < 999_950:
        return f"{count / 1_000:.1f}".removesuffix(".0") + "k"
    return f"{count / 1_000_000:.1f}".removesuffix(".0") + "M"


def size_of(count: int, is_estimate: bool) -> str:
    return f"~{tokens(count)}" if is_estimate else tokens(count)


def age(seconds: float) -> str:
    return f"{duration(seconds)} ago" if seconds >= 60 else "just now"


def duration(seconds: float) -> str:
    return next(
        (f"{int(seconds // unit)}{name}" for unit, name in _AGES if seconds >= unit), f"{seconds:.0f}s"
    )


def moment(at: float) -> str:
    """The date and time, in the user's time zone."""
    return datetime.fromtimestamp(at).strftime("%Y-%m-%d %H:%M")


def day(at: float) -> str:
    return moment(at).partition(" ")[0]


def upcoming(at: float, now: float) -> str:
    """A time ahead, in the user's time zone, with only as much of its date as is needed."""
    date = "" if day(at) == day(now) else "%a " if at - now < 6 * 86_400 else "%b %d "
    return datetime.fromtimestamp(at).strftime(f"{date}%H:%M")


def past(at: float, now: float) -> str:
    """A time gone by, in the user's time zone, with only as much of its date as is needed."""
    if day(at)[:4] != day(now)[:4]:
        return moment(at)
    return datetime.fromtimestamp(at).strftime("today %H:%M" if day(at) == day(now) else "%b %d %H:%M")


def timestamp(at: float) -> str:
    """The time in ISO 8601 and UTC, for JSON."""
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (" and more" if len(names) > most else "")


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def changed_lines(old: str, new: str) -> list[str]:
    """A unified diff, without its file names."""
    return list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:]


def cells_of(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [
        [heading.lstrip(">").upper() for heading in headings],
        *(["" if cell is None else printable(str(cell)).replace("\n", " ") for cell in row] for row in rows),
    ]


def columns(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """The lines of a table. A heading that starts with `>` aligns its column to the right."""
    lines = cells_of(headings, rows)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    specs = [f"{'>' if h.startswith('>') else '<'}{width}" for h, width in zip(headings, widths, strict=True)]
    return ["  ".join(map(format, line, specs)).rstrip() for line in lines]
