"""The tools of all the agents' profiles together: what each is for, and how it says that it did nothing."""

from collections.abc import Iterable

from anna_tui.agents.registry import PROFILES
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.regexes import Regex

SHELL_PREFIX = r"(?:\S{0,40}sh|\(eval\))(?:: ?(?:eval|-c|line \d++|\d++)){0,2}: ?"
"""With which a shell begins a complaint of its own."""


def _any_of(patterns: Iterable[str]) -> Regex[str]:
    return Regex("|".join(filter(None, patterns)))


_TOOLS = [profile.tools for profile in PROFILES]
_KINDS = {name: kind for each in _TOOLS for kind, names in each.names.items() for name in names.split()}
_STOPS = {stop: _any_of(each.stops.get(stop, "") for each in _TOOLS) for stop in Stop}
_EDIT_FAILURE = _any_of(each.edit_failures for each in _TOOLS)
HARMLESS = frozenset(name for each in _TOOLS for name in each.harmless.split())
FOOTERS = [Regex(footer) for each in _TOOLS for footer in each.footers]
HOOK_NOTE = _any_of(note for each in _TOOLS for note in each.hook_notes)
_BAD_SYNTAX = Regex(SHELL_PREFIX + "(?:[Ss]yntax error|parse error|unmatched|unexpected EOF)")


def kind_of(tool: str | None) -> ToolKind:
    return _KINDS.get((tool or "").lower(), ToolKind.OTHER)


def tools_for(*kinds: ToolKind) -> tuple[str, ...]:
    """The names, in lower case, of the tools of these kinds."""
    return tuple(name for name, kind in _KINDS.items() if kind in kinds)


def stop_in(text: str) -> Stop | None:
    """What the start of a result, or of the agent's note in place of one, says has stopped the call."""
    if _BAD_SYNTAX.match(text):
        return Stop.REFUSED
    return next((stop for stop, opening in _STOPS.items() if opening.match(text)), None)


def is_edit_failure(output: str) -> bool:
    """Whether an edit tool's result opens like a failure. Not every agent marks one as an error."""
    return bool(_EDIT_FAILURE.match(output))
