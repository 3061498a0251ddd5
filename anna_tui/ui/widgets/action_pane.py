"""A list of actions, newest first. It shows as many columns as it has room for."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from anna_tui import display
from anna_tui.model.actions import Action, ActionOutcome, ActionType
from anna_tui.render.history import command_cell, duration_cell, project_cell
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import Pane, cut, scrolled

_COLORS = {
    ActionOutcome.SUCCESS: "success",
    ActionOutcome.FAILURE: "error",
    ActionOutcome.CANCELLED: "warning",
    ActionOutcome.PENDING: "dim",
}
# Each column's heading, its width, and the width that the pane needs to show it.
_COLUMNS = (
    ("Day", 10, 70),
    ("Time", 5, 0),
    ("Project", 13, 70),
    ("By", 11, 100),
    ("Type", 9, 90),
    ("Outcome", 9, 0),
)
_DURATION_WIDTH = 9


def identity(action: Action) -> tuple[str, ActionType, int]:
    """What tells an action from others, though its outcome may yet change."""
    return action.session_id, action.type, action.number


class ActionPane(Pane):
    def __init__(self, palette: Palette, id: str, *, is_whole_history: bool = False) -> None:
        """The whole history has headings, and a column for the project."""
        super().__init__(palette, id)
        self.actions: Sequence[Action] = ()
        self.cursor = 0
        self.project_folders: dict[str, str] = {}
        """By the id of the session."""
        self._headings = 1 if is_whole_history else 0
        self._columns = [column for column in _COLUMNS if is_whole_history or column[0] != "Project"]
        self._empty = ""

    @property
    def current(self) -> Action | None:
        return self.actions[self.cursor] if self.actions else None

    def show(self, actions: Sequence[Action], empty: str, *, afresh: bool = False) -> None:
        """Shows new actions. At the top the cursor follows the newest; elsewhere it stays on its action."""
        if (actions, empty) == (self.actions, self._empty) and not afresh:
            return
        kept = identity(self.actions[self.cursor]) if self.cursor and not afresh else None
        place = next((index for index, each in enumerate(actions) if identity(each) == kept), 0)
        self._top += place - self.cursor
        self.actions, self._empty, self.cursor = actions, empty, place
        self.fit()

    def point_at(self, action: Action) -> None:
        places = (index for index, each in enumerate(self.actions) if identity(each) == identity(action))
        self.move(next(places, self.cursor) - self.cursor)

    def move(self, lines: int) -> None:
        self.cursor = max(0, min(self.cursor + lines, len(self.actions) - 1))
        self.fit()
        self.post_message(self.Moved())

    def fit(self) -> None:
        height = max(1, self.size.height - self._headings)
        self._top = scrolled(self._top, self.cursor, height, len(self.actions))
        self.refresh()

    def click_at(self, x: int, y: int) -> None:
        self.move(self._top + y - self._headings - self.cursor)

    def line(self, y: int) -> Text | None:
        if y < self._headings:
            return self._row(
                " ", {name: (name, "dim") for name, _, _ in _COLUMNS}, ("Command", "dim"), "Duration"
            )
        if (index := self._top + y - self._headings) >= len(self.actions):
            return None if self.actions else self.note(index, self._empty)
        action, has_cursor = self.actions[index], index == self.cursor and self.has_class("-current")
        day, time = display.moment(action.at).split()
        cells = {
            "Day": (day, "dim"),
            "Time": (time, "dim"),
            "Project": (project_cell(self.project_folders.get(action.session_id)), "primacy"),
            "By": (action.by, "dim" if action.type.is_tool_call else "accent"),
            "Type": (action.type, "dim"),
            "Outcome": (action.outcome, _COLORS[action.outcome]),
        }
        command = command_cell(action), "foreground" if action.type.is_tool_call else "accent"
        text = self._row(">" if has_cursor else " ", cells, command, duration_cell(action.duration))
        if has_cursor:
            text.stylize(self.palette["cursor"])
        return text

    def _row(
        self, mark: str, cells: Mapping[str, tuple[str, str]], command: tuple[str, str], duration: str
    ) -> Text:
        text = Text.assemble((mark, self.palette["accent"]))
        for name, width, needed in self._columns:
            if self.size.width >= needed:
                cell, color = cells[name]
                text.append(cut(Text(display.printable(cell), self.palette[color]), width, pad=True)).append(
                    " "
                )
        text.append(display.printable(display.one_line(command[0], 300)), self.palette[command[1]])
        cut(text, max(1, self.size.width - _DURATION_WIDTH - 1), pad=True)
        return text.append(f"{duration:>{_DURATION_WIDTH}} ", self.palette["dim"])
