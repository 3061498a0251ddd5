"""What fills the context: by kind of block, by tool and by file, and the reads that were repeated."""

from itertools import chain

from rich.text import Text

from anna_tui import display
from anna_tui.context.breakdown import Share, breakdown_of
from anna_tui.model.views import ContextView
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import Pane, cut

_NAME_WIDTH = 28
_FIGURES_WIDTH = 12
_NARROWEST_COLUMN = 38
_FEWEST_STACKED = 8

_Cell = str | Share
"""A group's heading, or one of its shares."""


class BreakdownPane(Pane):
    def __init__(self, key: str, palette: Palette) -> None:
        super().__init__(palette, "breakdown")
        self.label(f"[{key}] Breakdown")
        self._view: ContextView | None = None
        self._groups: dict[str, list[Share]] | None = None

    def show(self, view: ContextView | None) -> None:
        self._view, self._groups = view, None
        if self.display and self.size:
            self.move(0)

    @property
    def _columns(self) -> list[list[_Cell]]:
        """The groups side by side, or stacked in pairs. They are worked out only when looked at."""
        if self._groups is None:
            self._groups = breakdown_of(self._view.entries if self._view else []).groups
        groups: list[list[_Cell]] = [[name, *shares] for name, shares in self._groups.items() if shares]
        if len(groups) <= 2 or self.size.width >= _NARROWEST_COLUMN * len(groups):
            return groups
        kinds, tools, *files = groups
        rows = max(_FEWEST_STACKED + 1, self.size.height // len(files) - 1)
        return [[*kinds, "", *tools], [*chain(*([*each[:rows], ""] for each in files))][:-1]]

    def move(self, lines: int) -> None:
        longest = max(map(len, self._columns), default=0)
        self._top = max(0, min(self._top + lines, longest - max(1, self.size.height)))
        self.refresh()

    def fit(self) -> None:
        self.move(0)

    def line(self, y: int) -> Text | None:
        if not (columns := self._columns):
            return self.note(y, "What fills the context will be here.")
        index, width = self._top + y, self.size.width // len(columns)
        cells = (self._cell(column[index] if index < len(column) else "", width) for column in columns)
        return Text.assemble(*(cut(cell, width, pad=True) for cell in cells))

    def _cell(self, share: _Cell, width: int) -> Text:
        if isinstance(share, str):
            return Text(f" {share.capitalize()}", self.palette["dim"])
        fraction = share.tokens / max(1, self._view.used if self._view else 0)
        room = max(2, width - _FIGURES_WIDTH - 1)
        name, fits = display.printable(share.name), min(_NAME_WIDTH, room)
        if "/" in name and len(name) > fits:  # a path is known by its end
            name = "…" + name[1 - fits :]
        figures = (f"{display.tokens(share.tokens):>6}", (f"{fraction:>5.0%} ", self.palette["dim"]))
        bar = "▆" * round(fraction * (room - fits))
        return Text.assemble(" ", cut(Text(name), fits, pad=True), *figures, (bar, self.palette["middle"]))
