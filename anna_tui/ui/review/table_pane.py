"""A table of findings, steps or files, with a cursor that stays on its row."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from anna_tui.display import one_line, printable
from anna_tui.model.findings import Tone
from anna_tui.model.reviews import Finding, NetFile, ReviewStep
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import Pane, cut, scrolled

Subject = Finding | ReviewStep | NetFile
_GAP, _LONGEST_CELL = "  ", 400


class Cell(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN
    is_number: bool = False
    share: float = 1
    """The most of the pane's width that it may take. A longer text loses its start, as suits a path."""


class TableRow(NamedTuple):
    id: str
    subject: Subject
    cells: Sequence[Cell]


class TablePane(Pane):
    def __init__(self, palette: Palette, id: str) -> None:
        super().__init__(palette, id)
        self.rows: Sequence[TableRow] = ()
        self.is_shown_in_full = False
        """Whether its row is the one in the pane of evidence, which keeps its cursor visible."""
        self._title = self._empty = ""
        self._cursor = 0
        self._widths: list[int] = []

    @property
    def current(self) -> TableRow | None:
        return self.rows[self._cursor] if self.rows else None

    def show(self, title: str, rows: Sequence[TableRow], empty: str) -> None:
        was_on = self.current
        self._title, self.rows, self._empty = title, rows, empty
        columns = zip(*(row.cells for row in rows), strict=True)
        self._widths = [max(cell_len(_shown(cell)) for cell in column) for column in columns]
        self.point_at(was_on.id if was_on else None)

    def point_at(self, id: str | None) -> None:
        self._cursor = next((index for index, row in enumerate(self.rows) if row.id == id), self._cursor)
        self.fit()

    def move(self, lines: int) -> None:
        self._cursor += lines
        self.fit()
        self.post_message(self.Moved())

    def fit(self) -> None:
        count, height = len(self.rows), self.size.height
        self._cursor = max(0, min(self._cursor, count - 1))
        if height:
            self._top = scrolled(self._top, self._cursor, height, count)
        self.label(self._title, f"{self._cursor + 1} of {count}" if count > height else "")
        self.refresh()

    def click_at(self, x: int, y: int) -> None:
        if self._top + y < len(self.rows):
            self.move(self._top + y - self._cursor)

    def line(self, y: int) -> Text | None:
        if (index := self._top + y) >= len(self.rows):
            return None if self.rows else self.note(y, self._empty)
        has_cursor = index == self._cursor and self.is_shown_in_full
        cells = zip(self.rows[index].cells, self._widths, strict=True)
        text = Text.assemble(
            ("> " if has_cursor else "  ", self.palette["accent"]),
            Text(_GAP).join(self._fitted(cell, width) for cell, width in cells if width),
        )
        text.rstrip()
        cut(text, self.size.width, pad=True)
        if has_cursor and self.has_class("-current"):
            text.stylize(self.palette["cursor"])
        return text

    def _fitted(self, cell: Cell, width: int) -> Text:
        shown = _shown(cell)
        if cell.share < 1:
            width = min(width, max(2, int(self.size.width * cell.share)))
            shown = f"…{shown[1 - width :]}" if len(shown) > width else shown
        return cut(
            Text(shown.rjust(width) if cell.is_number else shown, self.palette[cell.tone]), width, pad=True
        )


def _shown(cell: Cell) -> str:
    return printable(one_line(cell.text, _LONGEST_CELL))
