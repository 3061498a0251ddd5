"""The panes of the context screen: what they show, which has the focus, and how they share the room."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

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
from anna_tui.ui.widgets.pane import Pane, is_narrow

_MOST_PRIMACY_ROWS = 8


class PaneLayout(Widget):
    def __init__(self, keymap: Keymap, palette: Palette, footer: Footer) -> None:
        super().__init__()
        self._footer = footer
        self.zones = {zone: ZonePane(zone, keymap.key(zone), palette) for zone in Zone}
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
        for zone, pane in self.zones.items():
            shown = rows.matching(arrange(view.zones[zone]), query, containing, view) if view else []
            pane.show(view, shown, afresh=afresh)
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
        primacy = self.zones[Zone.PRIMACY]
        primacy.styles.height = (
            None if narrow or alone else min(max(len(primacy.rows), 1), _MOST_PRIMACY_ROWS) + 2
        )
