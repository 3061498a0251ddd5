"""Everything that a key can do on each screen. The help, the palette and the footers are made from this."""

from collections.abc import Mapping

from msgspec import Struct
from textual.events import Key
from textual.keys import Keys

from anna_tui import paths
from anna_tui.errors import AnnaError


class KeyAction(Struct, frozen=True):
    id: str
    """Its name in `config.toml`. The method `action_ID` of the screen's actions does it."""
    keys: tuple[str, ...]
    help: str


CONTEXT_SECTIONS = {
    "Look around": (
        KeyAction("primacy", ("1",), "Go to Primacy"),
        KeyAction("middle", ("2",), "Go to Middle"),
        KeyAction("recency", ("3",), "Go to Recency"),
        KeyAction("down", ("j", "down"), "Move down"),
        KeyAction("up", ("k", "up"), "Move up"),
        KeyAction("open", ("enter",), "Read the block at full size"),
        KeyAction("back", ("escape",), "Leave the zoom, selection, filter or earlier turn"),
        KeyAction("memory", ("m",), "Open the project's memory"),
        KeyAction("history", ("h",), "Open the history of actions"),
        KeyAction("review", ("V",), "Review the session's changes"),
        KeyAction("sessions", ("s",), "Open the board of all sessions"),
        KeyAction("search", ("S",), "Search all sessions"),
        KeyAction("filter", ("/",), "Filter by text, kind or flag"),
    ),
    "Steer the session": (
        KeyAction("pin", ("p",), "Pin or unpin the block or the selection"),
        KeyAction("pin_to", ("P",), "Pin, choosing the position"),
        KeyAction("pin_text", ("r",), "Pin a new rule"),
        KeyAction("pin_down", ("J",), "Move the pin down"),
        KeyAction("pin_up", ("K",), "Move the pin up"),
        KeyAction("drop", ("d",), "Drop, leaving a one-line stub"),
        KeyAction("drop_with_lesson", ("D",), "Drop a dead end, leaving its lesson"),
        KeyAction("drop_largest", ("X",), "Drop the largest file or result, or its repeated reads"),
        KeyAction("compress", ("c",), "Compress, keeping failures word for word"),
        KeyAction("edit", ("e",), "Edit the block's text"),
        KeyAction("keep", ("u",), "Bring back the agent's own text"),
        KeyAction("note", ("n",), "Add a note to the next request"),
        KeyAction("undo", ("z",), "Undo the last directive"),
        KeyAction("redo", ("Z",), "Redo it"),
        KeyAction("hold", ("i",), "Hold each request before it is sent, or stop holding"),
        KeyAction("send", ("a",), "Send the held request"),
        KeyAction("accept_plan", ("A",), "Accept the plan to get back under budget"),
        KeyAction("autopilot", (), "Turn autopilot on or off for this session"),
        KeyAction("budget", ("B",), "Set the session's token budget"),
        KeyAction("handoff", ("H",), "Show what another agent needs to go on with the session"),
        KeyAction("decide", ("R",), "Record a decision about the block: a rule, a lesson or a note"),
    ),
    "On a line of pane 4": (
        KeyAction("revert", ("U",), "Take back the step behind the breakage or finding"),
        KeyAction("prove", ("Q",), "Prove the breakage's cause by running its check again, or cancel that"),
    ),
    "Rows": (
        KeyAction("select", ("space",), "Select the row"),
        KeyAction("select_range", ("v",), "Start or end selecting a range"),
        KeyAction("sort", ("o",), "Sort the zone by turn, tokens or staleness"),
        KeyAction("unfold", ("x",), "Give every block its own row, or fold them again"),
        KeyAction("copy", ("y",), "Copy the text of the block or the selection"),
        KeyAction("save", ("Y",), "Save that text to a file"),
        KeyAction("page_down", ("pagedown", "ctrl+d"), "Move down half a page"),
        KeyAction("page_up", ("pageup", "ctrl+u"), "Move up half a page"),
        KeyAction("top", ("g", "home"), "Go to the top"),
        KeyAction("bottom", ("G", "end"), "Go to the bottom"),
    ),
    "Turns and costs": (
        KeyAction("earlier", ("[",), "Show what the model saw a turn earlier"),
        KeyAction("later", ("]",), "Show what the model saw a turn later"),
        KeyAction("earlier_compaction", ("{",), "Go to the turn before the previous compaction"),
        KeyAction("later_compaction", ("}",), "Go to the turn after the next compaction"),
        KeyAction("receipt", ("$",), "Show what each call cost, and why the cache missed"),
        KeyAction("audit", ("C",), "Show what compactions lost, and pin it back"),
    ),
    "Panes": (
        KeyAction("detail", ("0",), "Go to the detail pane"),
        KeyAction("pane_4", ("4",), "Go to memory, the working state and decisions at a glance"),
        KeyAction("pane_5", ("5",), "Go to the latest actions"),
        KeyAction("timeline", ("t",), "Go to the timeline"),
        KeyAction("breakdown", ("b",), "Go to the breakdown by kind, tool and file"),
        KeyAction("next_pane", ("tab",), "Go to the next pane"),
        KeyAction("previous_pane", ("shift+tab",), "Go to the previous pane"),
        KeyAction("next_tab", (".", "right"), "Next tab of the detail pane, or of pane 4"),
        KeyAction("previous_tab", (",", "left"), "Previous tab"),
        KeyAction("zoom", ("+",), "Zoom the pane"),
    ),
    "Settings and data": (
        KeyAction("settings", ("O",), "Change a setting"),
        KeyAction("theme", (), "Try a theme"),
        KeyAction("advice", ("!",), "Accept, confirm or dismiss a recommendation"),
        KeyAction("helpful", (), "Mark the last command as helpful"),
        KeyAction("metadata", (), "Set metadata on the session's working state"),
        KeyAction("import", (), "Import transcripts"),
        KeyAction("export", (), "Export everything, or this session as Markdown"),
        KeyAction("restore", (), "Restore an export"),
        KeyAction("forget", (), "Forget a session, a project or all before a date"),
        KeyAction("doctor", (), "Check the store, the settings, the agents and the terminal"),
        KeyAction("notices", (), "Show what went wrong in the background"),
        KeyAction("palette", (":", "ctrl+p"), "List the commands"),
        KeyAction("help", ("?",), "Show the keys and what the marks mean"),
        KeyAction("quit", ("q",), "Close the zoom, or quit"),
    ),
}
CONTEXT_ACTIONS = tuple(action for section in CONTEXT_SECTIONS.values() for action in section)
_BY_ID = {action.id: action for action in CONTEXT_ACTIONS}


def _reworded(id: str, help: str) -> KeyAction:
    """An action of the context screen, with what it means on another."""
    return KeyAction(id, _BY_ID[id].keys, help)


def _same(ids: str) -> list[KeyAction]:
    return [_BY_ID[id] for id in ids.split()]


_EVERYWHERE = (
    *_same("down up page_down page_up top bottom save search advice helpful settings palette"),
    _reworded("help", "Show the keys"),
)
"""What every screen has, besides `copy`, `back` and `quit`, which each words in its own way."""
_SHOW_ALL = KeyAction("show_all", ("a",), "Show the routine records too, or hide them again")
_SHOW_TURN = KeyAction("show_turn", ("w",), "Show what the model saw then")
MEMORY_ACTIONS = (
    _reworded("open", "Open the causal chain, or the record on this line"),
    _reworded("filter", "Ask whether something was tried before, or find decisions"),
    _reworded("next_tab", "Show the next agent, or all"),
    _reworded("previous_tab", "Show the previous agent"),
    _reworded("edit", "Edit a breakage's lesson, or supersede a decision"),
    _reworded("decide", "Record a decision"),
    KeyAction("confirm", ("c",), "Confirm the proposed rule"),
    KeyAction("dismiss", ("d",), "Dismiss the pitfall, turn down the proposed rule or close the breakage"),
    _SHOW_ALL,
    _SHOW_TURN,
    _reworded("revert", "Take back the step behind the breakage or edit"),
    *_same("prove"),
    KeyAction("correct", ("V",), "Correct or close a breakage; confirm, enforce or withdraw a decision"),
    KeyAction("why", ("W",), "Ask why a file or a line is as it is"),
    KeyAction("edits", ("E",), "List the latest edits"),
    KeyAction("tests", ("T",), "List the session's test runs"),
    KeyAction("checks", ("C",), "List the session's checks of every kind"),
    KeyAction("facts", ("F",), "Show lasting facts: how checks are run, and what was left unfinished"),
    KeyAction("brief", ("I",), "Preview what an agent would be told"),
    KeyAction("rebuild", (), "Work the project's memory out again"),
    _reworded("primacy", "Go to what is open, the pitfalls and the rules to confirm"),
    _reworded("middle", "Go to Consequences, and their patterns"),
    _reworded("recency", "Go to the current task"),
    _reworded("pane_4", "Go to the rates"),
    _reworded("pane_5", "Go to Decisions"),
    *_same("next_pane previous_pane zoom history"),
    _reworded("copy", "Copy the line or the report; a rule or pitfall as a line for AGENTS.md"),
    *_EVERYWHERE,
    _reworded("memory", "Return to the context"),
    _reworded("back", "Go back"),
    _reworded("quit", "Go back"),
)
HISTORY_ACTIONS = (
    _reworded("open", "Go to the action's block, or answer a habit"),
    _reworded("filter", "Filter by words in the command or its error"),
    KeyAction("narrow", ("f",), "Show one type, outcome, agent, session or span of dates"),
    _SHOW_ALL,
    _reworded("next_tab", "Next tab: the charts, and habits"),
    _reworded("previous_tab", "Previous tab"),
    _reworded("next_pane", "Next tab"),
    _reworded("previous_pane", "Previous tab"),
    _reworded("copy", "Copy the command and its error"),
    *_EVERYWHERE,
    *_same("memory"),
    _reworded("history", "Return to the context"),
    _reworded("back", "Clear the filters, or go back"),
    _reworded("quit", "Go back"),
)
REVIEW_ACTIONS = (
    _reworded("open", "Read the evidence or the diff at full size"),
    _reworded("revert", "Take back the step, or the one behind the finding"),
    KeyAction("roll_back", ("B",), "Put the session back to the step"),
    *_same("prove"),
    _SHOW_TURN,
    _reworded("note", "Add a note to the agent's next request"),
    _reworded("next_tab", "List the steps or the files"),
    _reworded("previous_tab", "List the steps or the files"),
    _reworded("primacy", "Go to the findings"),
    _reworded("middle", "Go to the steps or the files"),
    _reworded("recency", "Go to the evidence or the diff"),
    *_same("next_pane previous_pane zoom memory history"),
    _reworded("copy", "Copy the review as Markdown, for a pull request"),
    *_EVERYWHERE,
    _reworded("review", "Return to the context"),
    _reworded("back", "Go back"),
    _reworded("quit", "Go back"),
)
BOARD_ACTIONS = (
    _reworded("open", "Open the session's context"),
    *_same("review"),
    KeyAction("tmux_pane", ("t",), "Go to the session's tmux pane"),
    *_same("handoff"),
    _reworded("filter", "Filter by title, project, branch, agent or status"),
    _reworded("primacy", "Go to the live sessions"),
    _reworded("middle", "Go to the earlier sessions"),
    _reworded("recency", "Read the session's details"),
    *_same("next_pane previous_pane"),
    _reworded("copy", "Copy the session's id"),
    *_EVERYWHERE,
    _reworded("sessions", "Return to the context"),
    _reworded("back", "Leave the details or the filter, or go back"),
    _reworded("quit", "Go back, or quit if no session is open"),
)
SCREENS = {
    "context": CONTEXT_ACTIONS,
    "board": BOARD_ACTIONS,
    "memory": MEMORY_ACTIONS,
    "history": HISTORY_ACTIONS,
    "review": REVIEW_ACTIONS,
}
"""An action has the same keys on every screen. A key may serve different actions on different screens."""
ACTIONS = (
    *CONTEXT_ACTIONS,
    *{
        action.id: action for table in SCREENS.values() for action in table if action.id not in _BY_ID
    }.values(),
)

Hints = Mapping[str, str]
"""What a footer offers: actions by their ids, each with its word. The first get the room.
The help begins with them."""
_AWAY = {"sessions": "board", "review": "review", "memory": "memory"}
_ASIDE = {"zoom": "zoom", "back": "back", **_AWAY}
_ON_A_RECORD = {"show_turn": "turn", "correct": "correct", "edit": "edit"}
_ON_A_CAUSE = {"revert": "revert", "prove": "prove"}
_IN_A_REVIEW = {"show_turn": "turn", "note": "note", "copy": "copy"}
HINTS: Mapping[str, Mapping[str, Hints]] = {
    "context": {
        "zone": {"open": "read", "pin": "pin", "drop": "drop", **_AWAY}
        | {"compress": "compress", "undo": "undo", "history": "history", "filter": "filter"},
        "empty": {"settings": "settings"},
        "detail": {"next_tab": "tab", "copy": "copy", "pin": "pin", "drop": "drop", **_ASIDE},
        "memory": {"open": "open", "next_tab": "tab", **_ON_A_CAUSE, **_ASIDE},
        "actions": {"open": "block", **_ASIDE},
        "timeline": {"earlier": "earlier", "later": "later", **_ASIDE},
        "breakdown": {"drop_largest": "drop largest", **_ASIDE},
    },
    "board": {
        "sessions": {
            "open": "context",
            "review": "review",
            "tmux_pane": "its pane",
            "handoff": "hand over",
            "filter": "filter",
            "recency": "details",
        }
    },
    "memory": {
        "dashboard": {
            "open": "open",
            "filter": "tried",
            "why": "why",
            "decide": "decide",
            **_ON_A_CAUSE,
            "show_turn": "turn",
            "correct": "correct",
            "show_all": "all",
        },
        "attention": {
            "open": "open",
            "confirm": "confirm",
            "dismiss": "dismiss",
            **_ON_A_CAUSE,
            "filter": "tried",
            "why": "why",
            "copy": "copy",
            "show_all": "all",
        },
        "decisions": {
            "open": "open",
            "confirm": "confirm",
            "copy": "copy",
            "decide": "decide",
            "filter": "find",
            "edit": "supersede",
        },
        "report": {"open": "open", **_ON_A_CAUSE, **_ON_A_RECORD, "copy": "copy"},
    },
    "history": {
        "actions": {
            "open": "block",
            "filter": "filter",
            "narrow": "only",
            "next_tab": "charts",
            "copy": "copy",
        },
        "chart": {"next_tab": "next", "previous_tab": "previous", "narrow": "only"},
        "habits": {"open": "answer", "show_all": "all", "next_tab": "next", "previous_tab": "previous"},
    },
    "review": {
        "findings": {"open": "evidence", **_ON_A_CAUSE, **_IN_A_REVIEW, "next_pane": "steps"},
        "steps": {**_ON_A_CAUSE, "next_tab": "files", **_IN_A_REVIEW, "roll_back": "back to here"},
        "imported": {"open": "read", "next_tab": "files", **_IN_A_REVIEW},
        "files": {"open": "read", "next_tab": "steps", **_IN_A_REVIEW},
    },
}
_NAMED_KEYS = {key.value for key in Keys} | {"space"}
_ALWAYS_QUIT = ("ctrl+c", "ctrl+q")


class Keymap:
    """The keys in force. One that the user gives to an action is taken from the others on its screens."""

    def __init__(self, remapped: Mapping[str, str | list[str]]) -> None:
        chosen = {name: (keys,) if isinstance(keys, str) else tuple(keys) for name, keys in remapped.items()}
        _check(chosen)
        self.keys = {action.id: action.keys for action in ACTIONS}
        for name, keys in chosen.items():
            for other in _on_a_screen_with(name):
                self.keys[other] = tuple(key for key in self.keys[other] if key not in keys)
        self.keys |= chosen
        self.displaced = [a.id for a in ACTIONS if a.keys and not self.keys[a.id] and a.id not in chosen]
        """The actions that have lost every key to another."""
        self._actions = {
            screen: {key: action.id for action in table for key in self.keys[action.id]}
            for screen, table in SCREENS.items()
        }

    def action_for(self, screen: str, event: Key) -> str | None:
        actions = self._actions[screen]
        return actions.get(event.key) or actions.get(event.character or "")

    def key(self, action_id: str) -> str:
        """The action's first key, as a hint names it."""
        keys = self.keys[action_id]
        return keys[0].replace("escape", "esc") if keys else f"({action_id})"


def _on_a_screen_with(action_id: str) -> set[str]:
    screens = ({action.id for action in table} for table in SCREENS.values())
    return {other for ids in screens if action_id in ids for other in ids}


def _check(chosen: dict[str, tuple[str, ...]]) -> None:
    owners = {key: ["quit"] for key in _ALWAYS_QUIT}
    for name, keys in chosen.items():
        if not (neighbours := _on_a_screen_with(name)):
            raise _bad(f"there is no action {name!r}. `anna keys` lists them")
        for key in keys:
            if key not in _NAMED_KEYS and not (len(key) == 1 and key.isprintable()):
                raise _bad(f"{key!r} is not a key. Use one character, or a name such as enter, f2 or ctrl+g")
            for owner in owners.setdefault(key, []):
                if owner != name and owner in neighbours:
                    raise _bad(f"{key!r} is given to both {owner} and {name}")
            owners[key].append(name)


def _bad(problem: str) -> AnnaError:
    return AnnaError(f"{paths.config_file()}, in [keys]: {problem}.")
