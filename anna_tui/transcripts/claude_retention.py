"""How long Claude Code keeps its transcripts. What it deletes before an import is lost."""

from contextlib import suppress

from anna_tui.agents.claude_code import HOME, PROFILE
from anna_tui.errors import AnnaError
from anna_tui.jsonio import as_count, object_in
from anna_tui.text_files import read_text
from anna_tui.transcripts.format import Retention

_SETTING = "cleanupPeriodDays"
_DEFAULT_DAYS = 30


def retention() -> Retention | None:
    """None if the user has no such transcripts."""
    if not next(HOME.path().glob("projects"), None):
        return None
    settings, chosen = HOME.path() / "settings.json", 0
    with suppress(AnnaError):
        chosen = as_count(object_in(read_text(settings)).get(_SETTING))
    return Retention(PROFILE, chosen or _DEFAULT_DAYS, f"`{_SETTING}` in {settings}", is_default=not chosen)
