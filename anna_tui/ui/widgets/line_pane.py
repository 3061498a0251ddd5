"""A pane of memory's lines, with a cursor. Each line knows its record, and the turn that shows it."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.screen import ModalScreen

from anna_tui.display import printable
from anna_tui.model.findings import Line
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import END, Pane, cut, scrolled

SCROLL_KEYS = {"j": 1, "down": 1, "k": -1, "up": -1, "pagedown": 10, "pageup": -10, "G": END, "g": -END}
_BELOW = str.maketrans("├└", "│ ")
"""How a tree's branches go on in the next row."""
_NARROWEST = 8


class LinePane(Pane):
    def __init__(self, palette: Palette, id: str, *, wraps: bool = True) -> None:
        super().__init__(palette, id)
        self.lines: Sequence[Line] = ()
        self._wraps = wraps
        self._rows: list[tuple[int, str]] = []
        """Each row on the screen: the index of its line, and its piece of that."""
        self._cursor = 0

    @property
    def current(self) -> Line:
        return self.lines[self._cursor] if self.lines else Line()

    def show(self, lines: Sequence[Line], *, afresh: bool = False) -> None:
        """Shows new lines. The cursor stays on its record."""
        if afresh:
            self._cursor = self._top = 0
        elif lines == self.lines:
            return
        elif about := self.current.about:
            nth = sum(line.about == about for line in self.lines[: self._cursor])
            places = [index for index, line in enumerate(lines) if line.about == about]
            self._cursor = places[min(nth, len(places) - 1)] if places else self._cursor
        self.lines = lines
        self.fit()

    def point_at_first_record(self) -> None:
        """Moves the cursor past any heading, on which there is nothing to open."""
        self.move(next((index for index, line in enumerate(self.lines) if line.about), 0) - self._cursor)

    def fit(self) -> None:
        self._rows = [(index, row) for index, line in enumerate(self.lines) for row in self._wrapped(line)]
        self.move(0)

    def needed_height(self) -> int:
        return len(self._rows)

    def move(self, lines: int) -> None:
        self._cursor = max(0, min(self._cursor + lines, len(self.lines) - 1))
        if lines and not self.current.text and 0 < self._cursor < len(self.lines) - 1:
            self._cursor += 1 if lines > 0 else -1
        own = [row for row, (index, _) in enumerate(self._rows) if index == self._cursor] or [0]
        for row in (own[-1], own[0]):
            self._top = scrolled(self._top, row, max(1, self.size.height), len(self._rows))
        self.refresh()

    def click_at(self, x: int, y: int) -> None:
        if self._top + y < len(self._rows):
            self.move(self._rows[self._top + y][0] - self._cursor)

    def line(self, y: int) -> Text | None:
        if (row := self._top + y) >= len(self._rows):
            return None
        index, piece = self._rows[row]
        margin = _margin_of(piece)
        has_cursor = index == self._cursor and self.has_class("-current")
        is_first = not row or self._rows[row - 1][0] != index
        text = Text.assemble(
            (">" if has_cursor and is_first else " ", self.palette["accent"]),
            (piece[:margin], self.palette["dim"]),
            (piece[margin:], self.palette[self.lines[index].tone]),
        )
        cut(text, self.size.width, pad=True)
        if has_cursor:
            text.stylize(self.palette["cursor"])
        return text

    def _wrapped(self, line: Line) -> list[str]:
        text, width = Text(printable(line.text).replace("\n", " ").expandtabs(4)), self.size.width - 1
        if not self._wraps or text.cell_len <= width or width < _NARROWEST:
            return [text.plain]
        margin = text.plain[: min(_margin_of(text.plain), width // 3)]
        pieces = text[len(margin) :].wrap(self.app.console, width - len(margin) - 2)
        first, *rest = (piece.plain.rstrip() for piece in pieces)
        return [margin + first, *(f"{margin.translate(_BELOW)}  {piece}" for piece in rest)]


def _margin_of(text: str) -> int:
    return len(text) - len(text.lstrip(" │├└"))


class TextDialog(ModalScreen[None]):
    """An overlay of lines to read."""

    def __init__(self, title: str, lines: Sequence[Line], palette: Palette) -> None:
        super().__init__()
        self._pane = LinePane(palette, "page").add_class("-current")
        self._pane.label(title, "esc closes")
        self._pane.lines = lines

    def show(self, lines: Sequence[Line]) -> None:
        self._pane.show(lines, afresh=True)

    def compose(self) -> ComposeResult:
        yield self._pane

    def on_key(self, event: events.Key) -> None:
        if event.key in SCROLL_KEYS:
            self._pane.move(SCROLL_KEYS[event.key])
        elif event.key in ("escape", "enter", "q") and self.is_active:
            self.dismiss()
