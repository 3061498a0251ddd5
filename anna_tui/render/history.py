"""The history's cells and dates, as a person reads and types them."""

from datetime import datetime, timedelta
from pathlib import PurePath

from anna_tui import display
from anna_tui.errors import AnnaError
from anna_tui.model.actions import Action, ActionFilter
from anna_tui.regexes import Regex

_AGO = Regex(r"(\d{1,5})([mhdw])")
_UNITS = {"m": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400}


def parse_time(text: str, now: float) -> float:
    """Reads a local date, a date and time, `today`, `yesterday`, or an age such as `3d`."""
    word = text.strip().lower()
    if ago := _AGO.fullmatch(word):
        return now - int(ago[1]) * _UNITS[ago[2]]
    if word in ("today", "yesterday"):
        midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
        return (midnight if word == "today" else midnight - timedelta(days=1)).timestamp()
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise AnnaError(
            f"{display.one_line(text)!r} is not a time."
            " Write it like 2026-03-01, 2026-03-01T14:30, today or 7d."
        ) from None


def why_empty(wanted: ActionFilter) -> str:
    if wanted == ActionFilter():
        return "No actions yet. Run an agent through anna, or `anna import`."
    return "No action matches."


def duration_cell(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1_000:.0f}ms"
    return f"{seconds:.1f}s" if seconds < 60 else display.duration(seconds)


def command_cell(action: Action) -> str:
    """An action's command, after its tool or verb unless the command names that itself."""
    program = action.name.partition(" ")[0]
    if action.type.is_tool_call and program in action.command.split():
        return action.command
    return f"{action.name} {action.command}".rstrip()


def project_cell(folder: str | None) -> str:
    return PurePath(folder).name if folder else "-"


def share_cell(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"
