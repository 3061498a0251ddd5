"""The panes of the context screen: what they show, which has the focus, and how they share the room."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from anna_tui.model.blocks import Zone
from anna_tui.model.views import ContextView
from anna_tui.ui import hints
from anna_tui.ui.context import rows
from anna_tui.ui.context.breakdown import Breakdown
from anna_tui.ui.context.detail_pane import DetailPane
from anna_tui.ui.context.memory_pane import GlancePane
from anna_tui.ui.context.rows import Row
from anna_tui.ui.context.timeline import Timeline
from anna_tui.ui.context.zone_pane import ZonePane
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.action_pane import ActionPane
from anna_tui.ui.widgets.header import Footer
from anna_tui.ui.widgets.pane import Pane, is_narrow

_MOST_PRIMACY_ROWS = 8


class Board(Widget):
    def __init__(self, keymap: Keymap, palette: Palette, footer: Footer) -> None:
        super().__init__()
        self._footer = footer
        self.zones = {zone: ZonePane(zone, keymap.key(zone), palette) for zone in Zone}
        self.detail = DetailPane(keymap.key("detail"), palette)
        self.timeline = Timeline(keymap.key("timeline"), palette)
        self.breakdown = Breakdown(keymap.key("breakdown"), palette)
        self.glance = GlancePane(keymap.key("pane_4"), palette)
        self.actions = ActionPane(palette, "actions")
        others = f"{keymap.key('timeline')} timeline  {keymap.key('breakdown')} breakdown"
        self.actions.label(f"[{keymap.key('pane_5')}] Actions", others)
        self._sharing: list[Pane] = [self.actions, self.timeline, self.breakdown]
        self._shown = self._sharing[0]
        """They share one place, which the last one visited has."""
        self.panes: list[Pane] = [*self.zones.values(), self.detail, self.glance, *self._sharing]
        self.zone = self.zones[Zone.RECENCY]
        """The zone with the cursor. It keeps it while another pane has the focus."""
        self.pane: Pane = self.zone
        self.zoomed = False
        self.folded = True
        self.display = False  # until there is something to show: Textual would draw it once in vain

    def compose(self) -> ComposeResult:
        yield Vertical(*self.zones.values(), id="zones")
        yield Vertical(self.detail, self.glance, *self._sharing, id="side")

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
        if self.glance.has_session != bool(view):
            self.glance.has_session = bool(view)
            self.glance.refresh()
        self.set_class(not view, "-empty")
        self.display = True
        self.lay_out()

    def go_to(self, pane: Pane) -> None:
        self.pane = pane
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
        """A small screen has no room for the side panes, and so shows each alone."""
        return self.zoomed or (is_narrow(self) and self.pane is not self.zone)

    def on_resize(self) -> None:
        self.lay_out()

    def lay_out(self) -> None:
        narrow, alone = is_narrow(self), self.is_full_size
        self.set_class(narrow, "-narrow").set_class(alone, "-alone")
        if self.has_class("-empty"):
            self._footer.show(hints.NO_SESSION, "quit")
        else:
            self._footer.show(hints.SIDE_PANES.get(self.pane.id, hints.ZONE), "back" if alone else "quit")
        for pane in self.panes:
            fits = pane not in self._sharing or (pane is self._shown and not narrow)
            pane.display = pane is self.pane if alone else fits
            pane.set_class(pane is self.pane, "-current")
        for zone in self.zones.values():
            zone.take_cursor(zone is self.zone)
            zone.set_class(narrow and not alone and zone is not self.zone, "-shrunk")
        self.glance.set_class(narrow and not alone, "-shrunk")
        for column in self.children:
            column.display = any(pane.display for pane in column.children)
        primacy = self.zones[Zone.PRIMACY]
        primacy.styles.height = (
            None if narrow or alone else min(max(len(primacy.rows), 1), _MOST_PRIMACY_ROWS) + 2
        )
