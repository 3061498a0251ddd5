"""The size of the context at each turn, with its compactions."""

from rich.text import Text
from textual.message import Message

from anna_tui import display
from anna_tui.model.turns import Turn
from anna_tui.model.views import ContextView
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import Pane

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_WIDEST_BAR = 6


class Timeline(Pane):
    class Picked(Message):
        def __init__(self, turn: int) -> None:
            super().__init__()
            self.turn = turn

    def __init__(self, key: str, palette: Palette) -> None:
        super().__init__(palette, "timeline")
        self._key = key
        self._view: ContextView | None = None
        self._columns: list[list[Turn]] = []
        self._sizes: list[int] = []

    def show(self, view: ContextView | None) -> None:
        self._view, turns = view, view.turns if view else []
        peak, compactions = max(map(_size, turns), default=0), sum(turn.compacted for turn in turns)
        summary = f"  {display.plural(len(turns), 'turn')}, peak {display.tokens(peak)}" if turns else ""
        legend = [f"C {display.plural(compactions, 'compaction')}"] if compactions else []
        if view and 0 < view.now <= len(turns):
            legend.append(f"^ turn {view.now}: {display.tokens(_size(turns[view.now - 1]))}")
        self.label(f"[{self._key}] Timeline{summary}", "  ".join(legend))
        self.fit()

    def fit(self) -> None:
        """Shares the turns out among the columns. A column with several shows the largest."""
        turns = self._view.turns if self._view else []
        count, width = len(turns), min(self.size.width, len(turns) * _WIDEST_BAR)
        starts = [column * count // width for column in range(width)]
        self._columns = [
            turns[start : max(start + 1, stop)]
            for start, stop in zip(starts, [*starts[1:], count], strict=False)
        ]
        self._sizes = [max(map(_size, column)) for column in self._columns]
        self.refresh()

    def move(self, lines: int) -> None:
        if self._view and self._view.turns:
            self.post_message(self.Picked(max(1, (self._view.turn or self._view.now + 1) + lines)))

    def click_at(self, x: int, y: int) -> None:
        if x < len(self._columns):
            self.post_message(self.Picked(self._columns[x][0].number))

    def line(self, y: int) -> Text | None:
        if not self._view or not self._columns:
            return self.note(y, "The context's size at each turn will be here.")
        height, peak, text = self.size.height - 1, max(*self._sizes, 1), Text()
        for index, (column, size) in enumerate(zip(self._columns, self._sizes, strict=True)):
            shown = column[0].number <= self._view.now <= column[-1].number
            is_first = index == 0 or self._columns[index - 1][0] is not column[0]
            compacted = is_first and any(turn.compacted for turn in column)
            if y < height:
                eighths = max(1, round(size / peak * height * 8)) - (height - 1 - y) * 8
                text.append(_EIGHTHS[max(0, min(8, eighths))], self.palette["pin" if shown else "middle"])
            elif compacted:
                text.append("C", self.palette["warning"])
            else:
                text.append("^" if shown else "─", self.palette["pin" if shown else "border"])
        return text


def _size(turn: Turn) -> int:
    return turn.usage.prompt_tokens if turn.usage else turn.predicted_tokens or 0
