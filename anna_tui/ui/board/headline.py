"""The board's top line: how many sessions need the user, what they cost, and any import."""

from rich.style import Style
from rich.text import Text

from anna_tui.display import plural, printable
from anna_tui.model.board import Board
from anna_tui.model.findings import Line, Tone
from anna_tui.render.board import headcount, outlay
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import LineWidget, cut


class Headline(LineWidget):
    def __init__(self, palette: Palette) -> None:
        super().__init__(palette, "title")
        self._left: list[Line] = []
        self._right: list[Line] = []

    def show(self, board: Board, query: str, now: float) -> None:
        is_calling = any(row.activity.status.needs_user for row in board.live)
        left = [Line(headcount(board.live), Tone.WARNING if is_calling else Tone.PLAIN)]
        if board.files_to_import:
            left.append(Line(f"importing, {plural(board.files_to_import, 'transcript')} left", Tone.HEADING))
        if query:
            left.append(Line(f"/{query}", Tone.HEADING))
        if (sides := (left, outlay(board.live, now))) != (self._left, self._right):
            self._left, self._right = sides
            self.refresh()

    def line(self, y: int) -> Text | None:
        name = Text(" anna  ", self.palette["accent"] + Style(bold=True))
        left = Text.assemble(name, self._joined(self._left), "  ")
        right = cut(self._joined(self._right), max(0, self.size.width - left.cell_len - 1))
        return Text.assemble(cut(left, self.size.width - right.cell_len - 1, pad=True), right)

    def _joined(self, pieces: list[Line]) -> Text:
        return Text("  ").join(Text(printable(each.text), self.palette[each.tone]) for each in pieces)
