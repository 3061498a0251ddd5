"""How long Claude Code keeps its transcripts. What it deletes before an import is lost."""

from contextlib import suppress

from anna_tui.agents.claude_code import HOME, PROFILE
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.jsonio import as_count, object_in
from anna_tui.text_files import read_text

AGENT = PROFILE.name
_SETTING = "cleanupPeriodDays"
_DEFAULT_DAYS = 30


def retention_note(*, unless_chosen: bool = False) -> str | None:
    """What to tell a user who has such transcripts. With `unless_chosen`, nothing if they set the period."""
    settings, chosen = HOME.path() / "settings.json", 0
    with suppress(AnnaError):
        chosen = as_count(object_in(read_text(settings)).get(_SETTING))
    if (chosen and unless_chosen) or not next(HOME.path().glob("projects"), None):
        return None
    return (
        f"{PROFILE.title} deletes its transcripts after {plural(chosen or _DEFAULT_DAYS, 'day')}, and anna"
        f" keeps those that it has imported. `{_SETTING}` in {settings} sets the period."
    )
