"""The rows of one zone, with a cursor and a selection."""

from collections.abc import Sequence

from rich.text import Text
from textual.geometry import Region

from anna_tui import display
from anna_tui.model.blocks import Zone
from anna_tui.model.views import ContextView
from anna_tui.ui.context import rows
from anna_tui.ui.context.rows import Order, Row
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.header import ZONE_GLYPHS
from anna_tui.ui.widgets.pane import Pane, scrolled

_HOLDS = {
    Zone.PRIMACY: "Instructions, tools and your pins will be here.",
    Zone.MIDDLE: "Older turns will be here.",
    Zone.RECENCY: "The latest turns will be here.",
}


class ZonePane(Pane):
    def __init__(self, zone: Zone, keymap: Keymap, palette: Palette) -> None:
        super().__init__(palette, zone.value)
        self.zone = zone
        self.order = Order.TURN
        self.rows: list[Row] = []
        self.selected: set[str] = set()
        self.range_start: str | None = None
        self.has_cursor = False
        self.is_following = zone is Zone.RECENCY
        """Whether the cursor goes to each new row. It does until the user moves it."""
        self._key, self._end_key = keymap.key(zone), keymap.key("bottom")
        self._scale: Sequence[float] = ()
        self._view: ContextView | None = None
        self._summary = ""
        self._cursor = 0

    @property
    def row(self) -> Row | None:
        return self.rows[self._cursor] if self.rows else None

    def show(
        self,
        view: ContextView | None,
        shown: list[Row],
        scale: Sequence[float],
        *,
        afresh: bool = False,
        is_being_read: bool = False,
    ) -> None:
        """Shows new rows. The cursor keeps its block and its line, unless it follows.

        It waits while its block `is_being_read`, in the detail pane.
        """
        before, line = self.row, self._cursor - self._top
        self._view, self._scale, self.rows = view, scale, rows.ordered(shown, self.order)
        if afresh or not before:
            self.deselect()
            self._cursor, line, self.is_following = 0, 0, self.zone is Zone.RECENCY
        if self.is_following and (afresh or not before or not is_being_read):
            self._cursor = self._newest()
        elif before and not afresh and (index := self._index_of(before.id)) is not None:
            self._cursor = index
        self._cursor = max(0, min(self._cursor, len(self.rows) - 1))
        self._top = self._cursor - line
        if self.zone is Zone.RECENCY:  # new rows come into view for as long as the cursor's can stay
            self._top = min(self._cursor, len(self.rows)) if self.has_cursor else len(self.rows)
        entries = view.zones[self.zone] if view else []
        total = display.size_of(
            sum(e.tokens for e in entries), any(e.estimated and e.tokens for e in entries)
        )
        self._summary = f"{total} in {display.plural(len(entries), 'block')}" if entries else "empty"
        self._settle()
        self.refresh()

    def point_at(self, block_id: str) -> bool:
        """Moves the cursor to a block, and returns whether it is in this zone."""
        if (index := self._index_of(block_id)) is not None:
            self.move(index - self._cursor)
        return index is not None

    def take_cursor(self, has_cursor: bool) -> None:
        if has_cursor != self.has_cursor:
            if has_cursor:  # rows may have scrolled by while the cursor was elsewhere
                self._cursor = max(self._cursor, min(self._top, len(self.rows) - 1))
            self.has_cursor = has_cursor
            self.end_range()
            self.relabel()
            self.refresh()

    def move(self, lines: int) -> None:
        """Places the cursor. In recency, a move past the last row makes it follow again."""
        before, top = self._cursor, self._top
        is_in_turn = self.zone is Zone.RECENCY and self.order is Order.TURN
        self.is_following = is_in_turn and before + lines >= len(self.rows) and not self._is_choosing
        self._cursor = max(0, min(before + lines, len(self.rows) - 1))
        # A new label repaints the whole pane, so the screen asks for it once the cursor has come to rest.
        self._top = scrolled(top, self._cursor, max(1, self.size.height), len(self.rows))
        if top != self._top or self.range_start:
            self.refresh()
        else:
            self.refresh(*(Region(0, index - top, self.size.width, 1) for index in (before, self._cursor)))
        self.post_message(self.Moved())

    def click_at(self, x: int, y: int) -> None:
        self.move(min(self._top + y, len(self.rows) - 1) - self._cursor)

    def chosen(self) -> list[Row]:
        span = self._range()
        return [row for index, row in enumerate(self.rows) if row.id in self.selected or index in span]

    def toggle_selected(self) -> None:
        if self.row:
            self.selected ^= {self.row.id}
            self.move(1)

    def toggle_range(self) -> None:
        if self.range_start:
            self.end_range()
        elif self.row:
            self.range_start = self.row.id
        self.move(0)

    def end_range(self) -> None:
        self.selected |= {self.rows[index].id for index in self._range()}
        self.range_start = None

    def deselect(self) -> None:
        self.selected, self.range_start = set(), None
        self.relabel()
        self.refresh()

    def fit(self) -> None:
        if self.size.height:
            self._settle()

    def line(self, y: int) -> Text | None:
        index = self._top + y
        if not self._view or not self.rows:
            is_filtered = self._view and self._view.zones[self.zone]
            return self.note(y, "Nothing here matches the filter." if is_filtered else _HOLDS[self.zone])
        if index >= len(self.rows):
            return None
        row, at_cursor = self.rows[index], self.has_cursor and index == self._cursor
        is_selected = row.id in self.selected or index in self._range()
        marks = (">" if at_cursor else " ") + ("*" if is_selected else " ")
        drawn = rows.draw(row, self._view, self._scale, self.palette, self.size.width - 2)
        text = Text.assemble((marks, self.palette["accent"]), drawn)
        if at_cursor:
            text.stylize(self.palette["foreground"] + self.palette["cursor"], 3)
            text.stylize(self.palette["cursor"], 0, 3)
        return text

    def _settle(self) -> None:
        height, count = max(1, self.size.height), len(self.rows)
        follow = self.has_cursor or self.zone is not Zone.RECENCY
        self._top = scrolled(self._top, self._cursor, height, count) if follow else max(0, count - height)
        self.relabel()

    def relabel(self) -> None:
        order = "" if self.order is Order.TURN else f", by {self.order}"
        title = f"[{self._key}] {self.zone.title()} {ZONE_GLYPHS[self.zone]} {self._summary}{order}"
        chosen = self.chosen() if self._is_choosing else []
        tokens = display.tokens(sum(row.tokens for row in chosen))
        selection = f"{len(chosen)} selected, {tokens}  " if chosen else ""
        place = f"{selection}{self._cursor + 1} of {len(self.rows)}" if self.rows else ""
        is_live = self.zone is Zone.RECENCY and self._view and self._view.session.live and not self._view.turn
        if place and is_live and self.has_cursor:
            place = f"{'following' if self.is_following else f'{self._end_key} follows'}  {place}"
        self.label(title, place)

    @property
    def _is_choosing(self) -> bool:
        return bool(self.selected or self.range_start)

    def _newest(self) -> int:
        """The last row, but for the pins that are kept at the end."""
        backwards = reversed(range(len(self.rows)))
        return next((index for index in backwards if not self.rows[index].lead.pin), len(self.rows) - 1)

    def _range(self) -> range:
        start = self._index_of(self.range_start) if self.range_start else None
        return range(0) if start is None else range(min(start, self._cursor), max(start, self._cursor) + 1)

    def _index_of(self, block_id: str) -> int | None:
        holders = (i for i, row in enumerate(self.rows) for each in row.members if each.block.id == block_id)
        return next(holders, None)
