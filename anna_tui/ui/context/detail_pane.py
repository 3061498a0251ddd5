"""The block under the cursor, in full."""

import re
from collections.abc import Iterator
from itertools import islice

from rich.text import Text

from anna_tui.ui.context.detail_tabs import Detail, Tab, lines_of
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets import highlight
from anna_tui.ui.widgets.pane import Pane, cycled, tabs

_MARGIN = re.compile(r"^ *(?:\d+  +)?")


class DetailPane(Pane):
    def __init__(self, key: str, palette: Palette) -> None:
        super().__init__(palette, "detail")
        self._key = key
        self._tab = Tab.CONTENT
        self._subject: Detail | str = ""
        self._lines: list[Text] = []
        self._rest: Iterator[Text] = iter(())

    def show(self, subject: Detail | str) -> None:
        """Shows a row, or a message for when there is none. The same row keeps its scroll position."""
        was_on = self._subject.row.id if isinstance(self._subject, Detail) else None
        if isinstance(subject, str) or subject.row.id != was_on:
            self._top = 0
        self._subject = subject
        self.fit()

    def turn_tab(self, step: int) -> None:
        self._tab, self._top = cycled(list(Tab), self._tab, step), 0
        self.fit()

    def fit(self) -> None:
        self._lines, self._rest = [], self._wrapped() if self.size.width else iter(())
        self.move(0)

    def move(self, lines: int) -> None:
        height, top = self.size.height, max(0, self._top + lines)
        self._lines += islice(self._rest, max(0, top + height + 1 - len(self._lines)))
        if height:
            self._top = max(0, min(top, len(self._lines) - height))
        place = [f"line {self._top + 1}"] if self._top else []
        if len(self._lines) > self._top + height:
            place.append("more below")
        self.label(f"[{self._key}] {tabs(Tab, self._tab)}", "  ".join(place))
        self.refresh()

    def line(self, y: int) -> Text | None:
        return self._lines[self._top + y] if self._top + y < len(self._lines) else None

    def _wrapped(self) -> Iterator[Text]:
        subject, width = self._subject, self.size.width
        for line in (
            highlight.plain(subject, self.palette)
            if isinstance(subject, str)
            else lines_of(subject, self._tab, self.palette, width)
        ):
            line.expand_tabs(4)
            yield from [line] if line.cell_len <= width else self._hanging(line, width)

    def _hanging(self, line: Text, width: int) -> Iterator[Text]:
        """Wraps a long line, keeping the rest of it clear of its number and its indentation."""
        margin = min(len(line.plain) - len(_MARGIN.sub("", line.plain, 1)), width // 3)
        for index, piece in enumerate(line[margin:].wrap(self.app.console, width - margin)):
            piece.style = line.style
            yield Text.assemble(" " * margin if index else line[:margin], piece)
