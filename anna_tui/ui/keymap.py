"""Everything that a key can do. The keys, the help and the palette are all made from this."""

from collections.abc import Mapping

from msgspec import Struct
from textual.events import Key
from textual.keys import Keys

from anna_tui import paths
from anna_tui.errors import AnnaError


class KeyAction(Struct, frozen=True):
    id: str
    """Its name in `config.toml`, and after `action_` the name of the method that does it."""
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
        KeyAction("sessions", ("s",), "Choose a session"),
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
        KeyAction("decide", ("R",), "Record a decision about the block: a rule, a lesson or a note"),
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
        KeyAction("breakdown", ("b",), "Go to the breakdown by kind and tool"),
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
_NARROW = KeyAction("narrow", ("f",), "Show one type, outcome, agent, session or span of dates")
_ONLY_IN_MEMORY = (
    KeyAction("show_turn", ("w",), "Show what the model saw then"),
    KeyAction("correct", ("V",), "Correct or close a breakage; confirm or withdraw a decision"),
    KeyAction("why", ("W",), "Ask why a file or a line is as it is"),
    KeyAction("edits", ("E",), "List the latest edits"),
    KeyAction("tests", ("T",), "List the session's test runs"),
    KeyAction("facts", ("F",), "Show lasting facts: how tests are run, and what was left unfinished"),
    KeyAction("brief", ("I",), "Preview what an agent would be told"),
    KeyAction("rebuild", (), "Work the project's memory out again"),
)
ACTIONS = (*CONTEXT_ACTIONS, *_ONLY_IN_MEMORY, _NARROW)
_BY_ID = {action.id: action for action in ACTIONS}


def _meaning(id: str, help: str) -> KeyAction:
    return KeyAction(id, _BY_ID[id].keys, help)


def _same(ids: str) -> list[KeyAction]:
    return [_BY_ID[id] for id in ids.split()]


_EVERYWHERE = (
    *_same("down up page_down page_up top bottom save search advice helpful settings palette"),
    _meaning("help", "Show the keys"),
)
MEMORY_ACTIONS = (
    _meaning("open", "Open the causal chain, or the record on this line"),
    _meaning("filter", "Ask whether something was tried before, or find decisions"),
    _meaning("next_tab", "Show the next agent, or all"),
    _meaning("previous_tab", "Show the previous agent"),
    _meaning("edit", "Edit a breakage's lesson, or supersede a decision"),
    _meaning("decide", "Record a decision"),
    *_ONLY_IN_MEMORY,
    _meaning("primacy", "Go to Consequences"),
    _meaning("middle", "Go to Patterns"),
    _meaning("recency", "Go to the current task"),
    _meaning("pane_4", "Go to the rates"),
    _meaning("pane_5", "Go to Decisions"),
    *_same("next_pane previous_pane zoom history"),
    _meaning("copy", "Copy the line, or all that is being read"),
    *_EVERYWHERE,
    _meaning("memory", "Return to the context"),
    _meaning("back", "Go back"),
    _meaning("quit", "Go back"),
)
HISTORY_ACTIONS = (
    _meaning("open", "Go to the action's block, or answer a habit"),
    _meaning("filter", "Filter by words in the command or its error"),
    _NARROW,
    _meaning("next_tab", "Next tab: the charts, and habits"),
    _meaning("previous_tab", "Previous tab"),
    _meaning("next_pane", "Next tab"),
    _meaning("previous_pane", "Previous tab"),
    _meaning("copy", "Copy the command and its error"),
    *_EVERYWHERE,
    *_same("memory"),
    _meaning("history", "Return to the context"),
    _meaning("back", "Clear the filters, or go back"),
    _meaning("quit", "Go back"),
)
SCREENS = {
    "The context screen": CONTEXT_ACTIONS,
    "The memory screen": MEMORY_ACTIONS,
    "The history screen": HISTORY_ACTIONS,
}
_NAMED_KEYS = {key.value for key in Keys} | {"space"}
_ALWAYS_QUIT = ("ctrl+c", "ctrl+q")


class Keymap:
    def __init__(self, remapped: Mapping[str, str | list[str]]) -> None:
        """A key that the user gives to one action is taken from the action that had it by default."""
        chosen = {name: (keys,) if isinstance(keys, str) else tuple(keys) for name, keys in remapped.items()}
        _check(chosen)
        taken = {key for keys in chosen.values() for key in keys}
        self.keys = {
            a.id: chosen.get(a.id, tuple(key for key in a.keys if key not in taken)) for a in ACTIONS
        }
        self.displaced = [
            action.id
            for action in ACTIONS
            if action.keys and not self.keys[action.id] and action.id not in chosen
        ]
        self._actions = {key: name for name, keys in self.keys.items() for key in keys}

    def action_for(self, event: Key) -> str | None:
        return self._actions.get(event.key) or self._actions.get(event.character or "")

    def key(self, action_id: str) -> str:
        """As a hint names it."""
        keys = self.keys[action_id]
        return keys[0].replace("escape", "esc") if keys else f"({action_id})"


def _check(chosen: dict[str, tuple[str, ...]]) -> None:
    known, owners = {action.id for action in ACTIONS}, dict.fromkeys(_ALWAYS_QUIT, "quit")
    for name, keys in chosen.items():
        if name not in known:
            raise _bad(f"there is no action {name!r}. `anna keys` lists them")
        for key in keys:
            if key not in _NAMED_KEYS and not (len(key) == 1 and key.isprintable()):
                raise _bad(f"{key!r} is not a key. Use one character, or a name such as enter, f2 or ctrl+g")
            if owners.setdefault(key, name) != name:
                raise _bad(f"{key!r} is given to both {owners[key]} and {name}")


def _bad(problem: str) -> AnnaError:
    return AnnaError(f"{paths.config_file()}, in [keys]: {problem}.")
