"""A bar chart, a row for each bar."""

from collections.abc import Sequence

from rich.text import Text

from anna_tui.display import printable
from anna_tui.render.charts import Chart
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import Pane, cut

_WIDEST_LABEL = 36


class ChartPane(Pane):
    def __init__(self, palette: Palette) -> None:
        super().__init__(palette, "chart")
        self._chart = Chart((), [], "")
        self._widths: list[int] = []

    def show(self, chart: Chart) -> None:
        if chart.headings != self._chart.headings:
            self._top = 0
        rows = [chart.headings, *((bar.label, *bar.figures) for bar in chart.bars if bar.figures)]
        self._chart = chart
        self._widths = [min(_WIDEST_LABEL, max(map(len, column))) for column in zip(*rows, strict=True)]
        self.move(0)

    def move(self, lines: int) -> None:
        self._top = max(0, min(self._top + lines, len(self._chart.bars) - self.size.height + 1))
        self.refresh()

    def line(self, y: int) -> Text | None:
        chart = self._chart
        if not chart.bars:
            return self.note(y, chart.empty)
        if not y:
            return self._cells(chart.headings, "dim")
        if self._top + y > len(chart.bars):
            return None
        bar = chart.bars[self._top + y - 1]
        if not bar.figures:
            return Text(printable(f" {bar.label}"), self.palette["dim"])
        text = self._cells((bar.label, *bar.figures), "foreground")
        room = max(1, self.size.width - text.cell_len - 1)
        drawn = bar.trend[-room:] or "▆" * max(1 if bar.share else 0, round(bar.share * room))
        return text.append(drawn, self.palette[bar.tone])

    def _cells(self, cells: Sequence[str], color: str) -> Text:
        label = cut(Text(printable(f" {cells[0]}").replace("\n", " ")), self._widths[0] + 1, pad=True)
        figures = "".join(
            f"  {cell:>{width}}" for cell, width in zip(cells[1:], self._widths[1:], strict=True)
        )
        return Text.assemble((f"{label.plain}{figures}  ", self.palette[color]))
