"""Panes of text to scroll through. Lines are wrapped as they come into view, so a long text opens at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rich.text import Text

from anna_tui.model.findings import Line
from anna_tui.regexes import Regex
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets import highlight
from anna_tui.ui.widgets.pane import Pane

_MARGIN = Regex(r"^ *(?:\d+  +)?")


class TextPane(Pane):
    def __init__(self, palette: Palette, id: str) -> None:
        super().__init__(palette, id)
        self._rows: list[Text] = []
        self._rest: Iterator[Text] = iter(())

    def heading(self) -> str:
        raise NotImplementedError

    def texts(self, width: int) -> Iterable[Text]:
        raise NotImplementedError

    def fit(self) -> None:
        self._rows, self._rest = [], self.wrapped(self.size.width) if self.size.width else iter(())
        self.move(0)

    def move(self, lines: int) -> None:
        height, top = self.size.height, max(0, self._top + lines)
        self._rows += islice(self._rest, max(0, top + height + 1 - len(self._rows)))
        if height:
            self._top = max(0, min(top, len(self._rows) - height))
        place = [f"line {self._top + 1}"] if self._top else []
        if len(self._rows) > self._top + height:
            place.append("more below")
        self.label(self.heading(), "  ".join(place))
        self.refresh()

    def needed_height(self, most: int) -> int:
        self._rows += islice(self._rest, max(0, most - len(self._rows)))
        return min(most, len(self._rows))

    def line(self, y: int) -> Text | None:
        return self._rows[self._top + y] if self._top + y < len(self._rows) else None

    def wrapped(self, width: int) -> Iterator[Text]:
        for line in self.texts(width):
            line.expand_tabs(4)
            yield from [line] if line.cell_len <= width else self._hanging(line, width)

    def _hanging(self, line: Text, width: int) -> Iterator[Text]:
        """Wraps a long line, keeping the rest of it clear of its number and its indentation."""
        margin = min(len(line.plain) - len(_MARGIN.sub("", line.plain, 1)), width // 3)
        for index, piece in enumerate(line[margin:].wrap(self.app.console, width - margin)):
            piece.style = line.style
            yield Text.assemble(" " * margin if index else line[:margin], piece)


class ReportPane(TextPane):
    """A report's lines, without a cursor."""

    def __init__(self, palette: Palette, id: str, title: str = "", lines: Sequence[Line] = ()) -> None:
        super().__init__(palette, id)
        self._title, self._lines = title, lines

    def show(self, title: str, lines: Sequence[Line], *, afresh: bool) -> None:
        if afresh or (title, lines) != (self._title, self._lines):
            self._title, self._lines, self._top = title, lines, 0 if afresh else self._top
            self.fit()

    def heading(self) -> str:
        return self._title

    def texts(self, width: int) -> Iterable[Text]:
        return (text for line in self._lines for text in highlight.plain(line.text, self.palette, line.tone))
