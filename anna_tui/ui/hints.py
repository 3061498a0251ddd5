"""What the footer offers in each place: actions by their ids, each with its word. The first get the room."""

from collections.abc import Mapping

Hints = Mapping[str, str]

_AWAY = {"memory": "memory", "history": "history", "sessions": "sessions"}
_ASIDE = {"zoom": "zoom", "back": "back", **_AWAY}
ZONE = {
    "pin": "pin",
    "drop": "drop",
    "compress": "compress",
    **_AWAY,
    "undo": "undo",
    "filter": "filter",
    "edit": "edit",
    "select": "select",
    "search": "search",
}
NO_SESSION = {"settings": "settings"}
SIDE_PANES: Mapping[str | None, Hints] = {
    "detail": {"next_tab": "tab", "copy": "copy", "pin": "pin", "drop": "drop", **_ASIDE},
    "glance": {"open": "open", "next_tab": "tab", **_ASIDE},
    "actions": {"open": "block", **_ASIDE},
    "timeline": {"earlier": "earlier", "later": "later", **_ASIDE},
    "breakdown": _ASIDE,
}

_ON_A_RECORD = {"show_turn": "turn", "correct": "correct", "edit": "edit"}
MEMORY = {
    "open": "open",
    "filter": "tried",
    "why": "why",
    "decide": "decide",
    "next_tab": "agent",
    **_ON_A_RECORD,
}
DECISIONS = {"open": "open", "correct": "confirm", "decide": "decide", "filter": "find", "edit": "supersede"}
READING = {"open": "open", **_ON_A_RECORD, "copy": "copy"}

ACTIONS = {"open": "block", "filter": "filter", "narrow": "only", "next_tab": "charts", "copy": "copy"}
CHART = {"next_tab": "next", "previous_tab": "previous", "narrow": "only"}
HABITS = {"open": "answer", "next_tab": "next", "previous_tab": "previous"}
