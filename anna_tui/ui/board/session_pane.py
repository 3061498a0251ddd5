"""A table of sessions, in which a row may have lines below it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.geometry import Region

from anna_tui.display import one_line, printable
from anna_tui.model.findings import Line, Tone
from anna_tui.model.sessions import Session
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import Pane, cut, scrolled

_READABLE, _ROOMY, _LONGEST = 16, 110, 400
_CURSOR = "> "


class Column(NamedTuple):
    width: int | None = None
    """By default that of its widest cell, and no room at all if each is empty."""
    is_number: bool = False
    share: float = 1
    """The most of the pane's width that it may take."""
    needs: int = 0
    """The width of pane from which it is shown."""
    may_close_up: bool = False
    """A row in which it is empty takes its room."""


class SessionRow(NamedTuple):
    session: Session
    cells: Sequence[Line]
    text: Line
    """What takes the room that the cells leave."""
    below: Sequence[Line] = ()
    has_twin: bool = False
    """Another row has the same text, which therefore gives way to the late words."""


class Late(NamedTuple):
    """What is known of a row only once it has been in view. The cells follow its own."""

    cells: Sequence[Line]
    words: str = ""
    """They follow its text, where there is room."""


class SessionPane(Pane):
    def __init__(
        self,
        palette: Palette,
        id: str,
        columns: Sequence[Column],
        late: Callable[[Session], Late] = lambda _: Late(()),
    ) -> None:
        super().__init__(palette, id)
        self.rows: Sequence[SessionRow] = ()
        self.has_cursor = False
        self.cursor = 0
        self._columns, self._late = columns, late
        self._title = self._empty = ""
        self._lines: list[tuple[int, Line | None]] = []
        """Each line of the table: the index of its row, and its text if it is one below that."""
        self._widest: list[int] = []

    @property
    def current(self) -> Session | None:
        return self.rows[self.cursor].session if self.rows else None

    @property
    def line_count(self) -> int:
        return len(self._lines)

    @property
    def in_view(self) -> list[Session]:
        indexes = dict.fromkeys(index for index, _ in self._lines[self._top : self._top + self.size.height])
        return [self.rows[index].session for index in indexes]

    def show(self, title: str, rows: Sequence[SessionRow], empty: str) -> None:
        """Draws again only what has changed, since a clock moves on in some row every few seconds."""
        before, frame = self.rows, self._frame
        self._title, self.rows, self._empty = title, rows, empty
        self._lines = [(index, line) for index, row in enumerate(rows) for line in (None, *row.below)]
        columns = zip(*(row.cells for row in rows), strict=True)
        self._widest = [max(cell_len(_shown(text)) for text in {c.text for c in each}) for each in columns]
        if self._frame != frame:
            return self.fit()
        for y, (index, below) in enumerate(self._lines[self._top : self._top + self.size.height]):
            if not below and rows[index] != before[index]:
                self.refresh(Region(0, y, self.size.width, 1))
        return None

    @property
    def _frame(self) -> object:
        """All that is drawn, but for the rows' own lines."""
        return self._title, self._empty, self._lines, self._widest

    def point_at(self, session_id: str | None) -> bool:
        """Moves the cursor to a session, and says whether the pane has it."""
        index = next((index for index, row in enumerate(self.rows) if row.session.id == session_id), None)
        if index is not None and index != self.cursor:
            self.cursor = index
            self.fit()
        return index is not None

    def move(self, lines: int) -> None:
        self.cursor += lines
        self.fit()
        self.post_message(self.Moved())

    def fit(self) -> None:
        count, height = len(self.rows), self.size.height
        self.cursor = max(0, min(self.cursor, count - 1))
        own = [y for y, (index, _) in enumerate(self._lines) if index == self.cursor] or [0]
        for y in (own[-1], own[0]) if height else ():
            self._top = scrolled(self._top, y, height, len(self._lines))
        self.label(self._title, f"{self.cursor + 1} of {count}" if len(self._lines) > height else "")
        self.refresh()

    def click_at(self, x: int, y: int) -> None:
        if self._top + y < len(self._lines):
            self.move(self._lines[self._top + y][0] - self.cursor)

    def line(self, y: int) -> Text | None:
        if self._top + y >= len(self._lines):
            return None if self.rows else self.note(y, self._empty)
        index, below = self._lines[self._top + y]
        is_current = self.has_cursor and index == self.cursor
        mark = _CURSOR if is_current and not below else " " * len(_CURSOR)
        body = Text.assemble("  ", self._styled(below)) if below else self._row(self.rows[index])
        text = cut(Text.assemble((mark, self.palette["accent"]), body), self.size.width, pad=True)
        if is_current and self.has_class("-current"):
            text.stylize(self.palette["cursor"])
        return text

    def _row(self, row: SessionRow) -> Text:
        room, late, text = self.size.width, self._late(row.session), Text()
        widest = [*self._widest, *[0] * len(late.cells)]
        for cell, column, most in zip((*row.cells, *late.cells), self._columns, widest, strict=True):
            width = min(column.width or most, int(room * column.share))
            if width and room >= column.needs and (cell.text or not column.may_close_up):
                piece = cut(self._styled(cell), width)
                piece.align("right" if column.is_number else "left", width)
                text += Text.assemble(piece, "  " if room >= _ROOMY else " ")
        own, left = self._styled(row.text), room - len(_CURSOR) - text.cell_len
        kept = min(own.cell_len, max(_READABLE, left // 3)) if row.has_twin else own.cell_len
        if not late.words or left - kept < _READABLE:
            return text + own
        return Text.assemble(text, cut(own, kept), "  ", self._styled(Line(late.words, Tone.DIM)))

    def _styled(self, line: Line) -> Text:
        return Text(_shown(line.text), self.palette[line.tone])


def _shown(text: str) -> str:
    """On one line, with its indentation."""
    return " " * (len(text) - len(text.lstrip(" "))) + printable(one_line(text, _LONGEST))
