"""The panes of the context screen: what they show, which has the focus, and how they share the room."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from anna_tui.context.entries import staleness_scale
from anna_tui.model.blocks import Zone
from anna_tui.model.views import ContextView
from anna_tui.ui.context import rows
from anna_tui.ui.context.breakdown import BreakdownPane
from anna_tui.ui.context.detail_pane import DetailPane
from anna_tui.ui.context.memory_pane import MemoryPane
from anna_tui.ui.context.rows import Row
from anna_tui.ui.context.timeline import Timeline
from anna_tui.ui.context.zone_pane import ZonePane
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.action_pane import ActionPane
from anna_tui.ui.widgets.header import Footer
from anna_tui.ui.widgets.pane import BORDER, END, Pane, is_narrow, shares

_AGEING = (Zone.MIDDLE, Zone.RECENCY)
_USUAL_PRIMACY_ROWS, _USUAL_MEMORY_ROWS, _USUAL_DETAIL_ROWS, _USUAL_ACTION_ROWS = 8, 6, 15, 5
"""What each may have before the others have all that they need."""
_RECENCY_STEP = 4  # rows; or the borders would move with every turn


class PaneLayout(Widget):
    def __init__(self, keymap: Keymap, palette: Palette, footer: Footer) -> None:
        super().__init__()
        self._footer = footer
        self.zones = {zone: ZonePane(zone, keymap, palette) for zone in Zone}
        self.detail = DetailPane(keymap.key("detail"), palette)
        self.timeline = Timeline(keymap.key("timeline"), palette)
        self.breakdown = BreakdownPane(keymap.key("breakdown"), palette)
        self.memory = MemoryPane(keymap.key("pane_4"), palette)
        self.actions = ActionPane(palette, "actions")
        others = f"{keymap.key('timeline')} timeline  {keymap.key('breakdown')} breakdown"
        self.actions.label(f"[{keymap.key('pane_5')}] Actions", others)
        self._sharing: list[Pane] = [self.actions, self.timeline, self.breakdown]
        self._shown = self._sharing[0]
        """Which of the three has their one place: the last that was visited."""
        self.by_action: dict[str, Pane] = {zone.value: pane for zone, pane in self.zones.items()}
        self.by_action |= {"detail": self.detail, "pane_4": self.memory, "pane_5": self.actions}
        self.by_action |= {"timeline": self.timeline, "breakdown": self.breakdown}
        self.zone = self.zones[Zone.RECENCY]
        """The zone with the cursor. It keeps it while another pane has the focus."""
        self.current: Pane = self.zone
        self.zoomed = False
        self.folded = True
        self.display = False  # until there is something to show: Textual would draw it once in vain

    def compose(self) -> ComposeResult:
        yield Vertical(*self.zones.values(), id="zones")
        yield Vertical(self.detail, self.memory, *self._sharing, id="side")

    def show(
        self, view: ContextView | None, query: str, containing: set[str], *, afresh: bool = False
    ) -> None:
        arrange = rows.fold if self.folded else rows.unfolded
        arranged = {zone: arrange(view.zones[zone]) if view else [] for zone in Zone}
        scale = staleness_scale(row.staleness for zone in _AGEING for row in arranged[zone])
        recency, is_reading = self.zones[Zone.RECENCY], self.current is self.detail
        is_placed = self.zone is recency and (is_reading or not recency.is_following)
        placed = recency.row if is_placed and not afresh else None
        for zone, pane in self.zones.items():
            shown = rows.matching(arranged[zone], query, containing, view) if view else []
            pane.show(view, shown, scale, afresh=afresh, is_being_read=is_reading and pane is self.zone)
        if placed and not placed.lead.pin and view and view.zone_of.get(placed.id) is Zone.MIDDLE:
            self._keep_cursor_on(placed)
        self.timeline.show(view)
        self.breakdown.show(view)
        if not view:
            self.actions.show([], "The agent's tool calls and your directives will be here.", afresh=True)
        if self.memory.has_session != bool(view):
            self.memory.has_session = bool(view)
            self.memory.refresh()
        self.set_class(not view, "-empty")
        self.display = True
        self.lay_out()

    def _keep_cursor_on(self, row: Row) -> None:
        """Takes the cursor along with a row that has sunk from recency, which then follows again."""
        middle, recency = self.zones[Zone.MIDDLE], self.zones[Zone.RECENCY]
        if middle.point_at(row.id):
            self.current, self.zone = middle if self.current is recency else self.current, middle
            recency.move(END)

    def go_to(self, pane: Pane) -> None:
        self.current = pane
        if isinstance(pane, ZonePane):
            self.zone = pane
        elif pane in self._sharing:
            self._shown = pane
        self.lay_out()

    def chosen(self) -> list[Row]:
        """The selection in all zones, or else the row under the cursor."""
        return self.selection() or ([self.zone.row] if self.zone.row else [])

    def selection(self) -> list[Row]:
        return [row for pane in self.zones.values() for row in pane.chosen()]

    def deselect(self) -> None:
        for pane in self.zones.values():
            pane.deselect()

    @property
    def is_full_size(self) -> bool:
        """Whether one pane fills the screen. A small screen shows each side pane alone."""
        return self.zoomed or (is_narrow(self) and self.current is not self.zone)

    def on_resize(self) -> None:
        self.lay_out()
        self.call_after_refresh(self.share_height)  # by then the panes have wrapped their lines again

    def lay_out(self) -> None:
        narrow, alone = is_narrow(self), self.is_full_size
        self.set_class(narrow, "-narrow").set_class(alone, "-alone")
        if self.has_class("-empty"):
            self._footer.show("empty", "quit")
        else:
            place = "zone" if self.current is self.zone else str(self.current.id)
            self._footer.show(place, "back" if alone else "quit")
        for pane in self.by_action.values():
            fits = pane not in self._sharing or (pane is self._shown and not narrow)
            pane.display = pane is self.current if alone else fits
            pane.set_class(pane is self.current, "-current")
        for zone in self.zones.values():
            zone.take_cursor(zone is self.zone)
            zone.set_class(narrow and not alone and zone is not self.zone, "-shrunk")
        self.memory.set_class(narrow and not alone, "-shrunk")
        for column in self.children:
            column.display = any(pane.display for pane in column.children)
        self.share_height()

    def share_height(self) -> None:
        """Shares each column among its panes by what they have to show. A small screen has no choice."""
        heights: dict[Pane, int] = {}
        if self.size.height and not (is_narrow(self) or self.is_full_size or self.has_class("-empty")):
            heights = self._zone_heights() | self._side_heights()
        for pane in self.by_action.values():
            pane.styles.height = heights[pane] + BORDER if pane in heights else None

    def _zone_heights(self) -> dict[Pane, int]:
        room, panes = self.size.height - 3 * BORDER, list(self.zones.values())
        primacy, middle, recency = (max(1, len(pane.rows)) for pane in panes)
        recency += -recency % _RECENCY_STEP
        usual = min(primacy, _USUAL_PRIMACY_ROWS), middle, recency
        return dict(zip(panes, shares(room, usual, (primacy, middle, recency), (0, 0, room)), strict=True))

    def _side_heights(self) -> dict[Pane, int]:
        room = self.size.height - 3 * BORDER
        detail, memory = self.detail.needed_height(room), max(1, self.memory.needed_height())
        lowest = max(1, len(self.actions.actions)) if self._shown is self.actions else _USUAL_DETAIL_ROWS
        usual = _USUAL_DETAIL_ROWS, min(memory, _USUAL_MEMORY_ROWS), _USUAL_ACTION_ROWS
        heights = shares(room, usual, (detail, memory, 0), (0, 0, lowest), (room, 0, 0))
        return dict(zip((self.detail, self.memory, self._shown), heights, strict=True))
