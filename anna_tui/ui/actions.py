"""Everything that a key can do. The keys, the help and the palette are all made from this."""

from collections.abc import Mapping

from msgspec import Struct
from textual.events import Key
from textual.keys import Keys

from anna_tui import paths
from anna_tui.errors import AnnaError


class Action(Struct, frozen=True):
    id: str
    """Its name in `config.toml`, and after `action_` the name of the method that does it."""
    keys: tuple[str, ...]
    help: str


CONTEXT_SECTIONS = {
    "Look around": (
        Action("primacy", ("1",), "Go to Primacy"),
        Action("middle", ("2",), "Go to Middle"),
        Action("recency", ("3",), "Go to Recency"),
        Action("down", ("j", "down"), "Move down"),
        Action("up", ("k", "up"), "Move up"),
        Action("open", ("enter",), "Read the block at full size"),
        Action("back", ("escape",), "Leave the zoom, selection, filter or earlier turn"),
        Action("memory", ("m",), "Open the project's memory"),
        Action("history", ("h",), "Open the history of actions"),
        Action("sessions", ("s",), "Choose a session"),
        Action("search", ("S",), "Search all sessions"),
        Action("filter", ("/",), "Filter by text, kind or flag"),
    ),
    "Steer the session": (
        Action("pin", ("p",), "Pin or unpin the block or the selection"),
        Action("pin_to", ("P",), "Pin, choosing the position"),
        Action("pin_text", ("r",), "Pin a new rule"),
        Action("pin_down", ("J",), "Move the pin down"),
        Action("pin_up", ("K",), "Move the pin up"),
        Action("drop", ("d",), "Drop, leaving a one-line stub"),
        Action("drop_with_lesson", ("D",), "Drop a dead end, leaving its lesson"),
        Action("compress", ("c",), "Compress, keeping failures word for word"),
        Action("edit", ("e",), "Edit the block's text"),
        Action("keep", ("u",), "Bring back the agent's own text"),
        Action("note", ("n",), "Add a note to the next request"),
        Action("undo", ("z",), "Undo the last directive"),
        Action("redo", ("Z",), "Redo it"),
        Action("hold", ("i",), "Hold each request before it is sent, or stop holding"),
        Action("send", ("a",), "Send the held request"),
        Action("accept_plan", ("A",), "Accept the plan to get back under budget"),
        Action("autopilot", (), "Turn autopilot on or off for this session"),
        Action("budget", ("B",), "Set the session's token budget"),
        Action("decide", ("R",), "Record a decision about the block: a rule, a lesson or a note"),
    ),
    "Rows": (
        Action("select", ("space",), "Select the row"),
        Action("select_range", ("v",), "Start or end selecting a range"),
        Action("sort", ("o",), "Sort the zone by turn, tokens or staleness"),
        Action("unfold", ("x",), "Give every block its own row, or fold them again"),
        Action("copy", ("y",), "Copy the text of the block or the selection"),
        Action("save", ("Y",), "Save that text to a file"),
        Action("page_down", ("pagedown", "ctrl+d"), "Move down half a page"),
        Action("page_up", ("pageup", "ctrl+u"), "Move up half a page"),
        Action("top", ("g", "home"), "Go to the top"),
        Action("bottom", ("G", "end"), "Go to the bottom"),
    ),
    "Turns and costs": (
        Action("earlier", ("[",), "Show what the model saw a turn earlier"),
        Action("later", ("]",), "Show what the model saw a turn later"),
        Action("earlier_compaction", ("{",), "Go to the turn before the previous compaction"),
        Action("later_compaction", ("}",), "Go to the turn after the next compaction"),
        Action("receipt", ("$",), "Show what each call cost, and why the cache missed"),
        Action("audit", ("C",), "Show what compactions lost, and pin it back"),
    ),
    "Panes": (
        Action("detail", ("0",), "Go to the detail pane"),
        Action("pane_4", ("4",), "Go to memory, the working state and decisions at a glance"),
        Action("pane_5", ("5",), "Go to the latest actions"),
        Action("timeline", ("t",), "Go to the timeline"),
        Action("breakdown", ("b",), "Go to the breakdown by kind and tool"),
        Action("next_pane", ("tab",), "Go to the next pane"),
        Action("previous_pane", ("shift+tab",), "Go to the previous pane"),
        Action("next_tab", (".", "right"), "Next tab of the detail pane, or of pane 4"),
        Action("previous_tab", (",", "left"), "Previous tab"),
        Action("zoom", ("+",), "Zoom the pane"),
    ),
    "Settings and data": (
        Action("settings", ("O",), "Change a setting"),
        Action("theme", (), "Try a theme"),
        Action("advice", ("!",), "Accept, confirm or dismiss a recommendation"),
        Action("helpful", (), "Mark the last command as helpful"),
        Action("metadata", (), "Set metadata on the session's working state"),
        Action("import", (), "Import transcripts"),
        Action("export", (), "Export everything, or this session as Markdown"),
        Action("restore", (), "Restore an export"),
        Action("forget", (), "Forget a session, a project or all before a date"),
        Action("doctor", (), "Check the store, the settings, the agents and the terminal"),
        Action("notices", (), "Show what went wrong in the background"),
        Action("palette", (":", "ctrl+p"), "List the commands"),
        Action("help", ("?",), "Show the keys and what the marks mean"),
        Action("quit", ("q",), "Close the zoom, or quit"),
    ),
}
CONTEXT_ACTIONS = tuple(action for section in CONTEXT_SECTIONS.values() for action in section)
_NARROW = Action("narrow", ("f",), "Show one type, outcome, agent, session or span of dates")
_ONLY_IN_MEMORY = (
    Action("show_turn", ("w",), "Show what the model saw then"),
    Action("correct", ("V",), "Correct or close a breakage; confirm or withdraw a decision"),
    Action("why", ("W",), "Ask why a file or a line is as it is"),
    Action("edits", ("E",), "List the latest edits"),
    Action("tests", ("T",), "List the session's test runs"),
    Action("facts", ("F",), "Show lasting facts: how tests are run, and what was left unfinished"),
    Action("brief", ("I",), "Preview what an agent would be told"),
    Action("rebuild", (), "Work the project's memory out again"),
)
ACTIONS = (*CONTEXT_ACTIONS, *_ONLY_IN_MEMORY, _NARROW)
_BY_ID = {action.id: action for action in ACTIONS}


def _meaning(id: str, help: str) -> Action:
    return Action(id, _BY_ID[id].keys, help)


def _same(ids: str) -> list[Action]:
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
