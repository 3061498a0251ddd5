"""Commands that move about, and change only what is shown."""

from functools import partial

from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Zone
from anna_tui.service.context.blocks import read_block
from anna_tui.ui.context.rows import Order
from anna_tui.ui.shared_actions.navigation import Moving
from anna_tui.ui.widgets.dialogs import Prompt
from anna_tui.ui.widgets.pane import END, Pane


class Browsing(Moving):
    # Rows

    def action_select(self) -> None:
        self._board.zone.toggle_selected()

    def action_select_range(self) -> None:
        self._board.zone.toggle_range()

    async def action_filter(self) -> None:
        screen, before = self._screen, self._screen.query_text
        narrow = partial(screen.call_next, self._filter)
        await self._app.push_screen(
            Prompt("Filter by text, kind or flag", before, narrow),
            lambda text: narrow(before if text is None else text),
        )

    async def _filter(self, query: str) -> None:
        await self._attempt(partial(self._screen.filter_by, query))

    def action_sort(self) -> None:
        zone, orders = self._board.zone, list(Order)
        zone.order = orders[(orders.index(zone.order) + 1) % len(orders)]
        self._screen.redraw()
        zone.move(-END)

    def action_unfold(self) -> None:
        self._board.folded = not self._board.folded
        self._screen.redraw()

    async def _text_to_copy(self) -> str:
        texts = [
            row.subject.treatment.text or (await read_block(self._workspace, row.subject.block)).text
            for row in self._board.chosen()
        ]
        return "\n\n".join(texts)

    # Turns

    async def action_earlier(self) -> None:
        await self._screen.go_to_turn(self._turn - 1)

    async def action_later(self) -> None:
        await self._screen.go_to_turn(self._turn + 1)

    async def action_earlier_compaction(self) -> None:
        await self._go_to_first(
            [t.number - 1 for t in reversed(self._view.turns) if t.compacted and t.number <= self._turn]
        )

    async def action_later_compaction(self) -> None:
        await self._go_to_first([t.number for t in self._view.turns if t.compacted and t.number > self._turn])

    async def _go_to_first(self, turns: list[int]) -> None:
        if not turns:
            raise AnnaError("There is no compaction in that direction.")
        await self._screen.go_to_turn(turns[0])

    # Panes

    def action_primacy(self) -> None:
        self._go_to(self._board.zones[Zone.PRIMACY])

    def action_middle(self) -> None:
        self._go_to(self._board.zones[Zone.MIDDLE])

    def action_recency(self) -> None:
        self._go_to(self._board.zones[Zone.RECENCY])

    def action_detail(self) -> None:
        self._go_to(self._board.detail)

    def action_pane_4(self) -> None:
        self._go_to(self._board.glance)

    def action_pane_5(self) -> None:
        self._go_to(self._board.actions)

    def action_timeline(self) -> None:
        self._go_to(self._board.timeline)

    def action_breakdown(self) -> None:
        self._go_to(self._board.breakdown)

    async def action_next_pane(self, step: int = 1) -> None:
        panes = self._board.panes
        self._go_to(panes[(panes.index(self._board.pane) + step) % len(panes)])

    async def action_next_tab(self, step: int = 1) -> None:
        if self._board.pane is self._board.timeline:
            self._board.timeline.move(step)
        elif self._board.pane is self._board.glance:
            self._board.glance.turn_tab(step)
            self._screen.show_glance()
        else:
            self._board.detail.turn_tab(step)

    async def action_open(self) -> None:
        if self._board.pane is self._board.actions:
            action = self._board.actions.current
            block_id = action and action.block_id
            return await (self._app.show_block(block_id) if block_id else self._app.open_history())
        if self._board.pane is self._board.glance:
            about = self._board.glance.current.about
            is_block = about and "-" not in about
            return await (self._app.show_block(about or "") if is_block else self._app.open_memory(about))
        self._board.zoomed = True
        return self._go_to(self._board.detail)

    def action_zoom(self) -> None:
        self._board.zoomed = not self._board.zoomed
        self._board.lay_out()

    async def action_back(self) -> None:
        board, screen = self._board, self._screen
        if board.is_full_size or board.pane is not board.zone:
            board.zoomed = False
            self._go_to(board.zone)
        elif board.selection():
            board.deselect()
        elif screen.query_text:
            await screen.filter_by("")
        else:
            await screen.go_to_turn(END)

    async def action_quit(self) -> None:
        if self._board.is_full_size and self._screen.view:
            await self.action_back()
        else:
            self._app.exit()

    def _go_to(self, pane: Pane) -> None:
        self._board.go_to(pane)
        self._screen.show_detail()
