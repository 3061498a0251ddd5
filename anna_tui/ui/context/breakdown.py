"""What fills the context, by kind of block and by tool."""

from rich.text import Text

from anna_tui import display
from anna_tui.context.explain import Share, by_kind, by_tool
from anna_tui.model.views import ContextView
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import Pane, cut

_NAME_WIDTH = 17
_FIGURES_WIDTH = 11


class Breakdown(Pane):
    def __init__(self, key: str, palette: Palette) -> None:
        super().__init__(palette, "breakdown")
        self.label(f"[{key}] Breakdown by kind and by tool")
        self._view: ContextView | None = None
        self._shares: tuple[list[Share], list[Share]] | None = None

    def show(self, view: ContextView | None) -> None:
        self._view, self._shares = view, None
        if self.display and self.size:
            self.move(0)

    @property
    def _groups(self) -> tuple[list[Share], list[Share]]:
        """The shares by kind and by tool. They are worked out only when looked at, which is seldom."""
        entries = self._view.entries if self._view else []
        self._shares = self._shares or (by_kind(entries), by_tool(entries))
        return self._shares

    def move(self, lines: int) -> None:
        self._top = max(0, min(self._top + lines, max(map(len, self._groups)) - max(1, self.size.height)))
        self.refresh()

    def fit(self) -> None:
        self.move(0)

    def line(self, y: int) -> Text | None:
        if not any(self._groups):
            return self.note(y, "What fills the context will be here.")
        index, half = self._top + y, self.size.width // 2
        cells = (
            self._cell(shares[index], half) if index < len(shares) else " " * half for shares in self._groups
        )
        return Text.assemble(*cells)

    def _cell(self, share: Share, width: int) -> Text:
        fraction = share.tokens / max(1, self._view.used if self._view else 0)
        room = width - _FIGURES_WIDTH - 2
        name = cut(Text(" " + display.printable(share.name)), max(1, min(_NAME_WIDTH, room) + 1), pad=True)
        bar = "▆" * round(fraction * max(0, room - _NAME_WIDTH - 1))
        figures = (f"{display.tokens(share.tokens):>6}", (f"{fraction:>5.0%} ", self.palette["dim"]))
        cell = Text.assemble(name, *figures, (bar, self.palette["middle"]))
        cell.truncate(width, pad=True)
        return cell
