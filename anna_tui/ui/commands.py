"""What each action in the table does."""

from collections.abc import Awaitable, Callable
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING, TypeVar

from textual.screen import ModalScreen

from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Zone
from anna_tui.model.pins import Position
from anna_tui.model.views import ContextView
from anna_tui.service import pinning
from anna_tui.service.notices import latest_notices
from anna_tui.service.reading import read_block
from anna_tui.service.sessions import all_sessions, parse_budget, picker_order, set_budget
from anna_tui.ui import menus
from anna_tui.ui.context_screen import ContextScreen
from anna_tui.ui.dialogs import Choice, Chooser, Prompt
from anna_tui.ui.pane import END, Pane
from anna_tui.ui.rows import Order
from anna_tui.ui.themes import theme_files

if TYPE_CHECKING:
    from anna_tui.ui.app import AnnaApp

Answer = TypeVar("Answer")


class Commands:
    def __init__(self, app: "AnnaApp", screen: ContextScreen) -> None:
        self._app = app
        self._screen = screen
        self._board = screen.board
        self._workspace = screen.workspace

    async def perform(self, action_id: str) -> None:
        await self._attempt(getattr(self, f"action_{action_id}"))

    # Pins

    async def action_pin(self) -> None:
        chosen = [row.lead for row in self._board.chosen()]
        if chosen and all(entry.pin for entry in chosen):
            await pinning.unpin(self._workspace, [entry.block for entry in chosen])
            self._app.tell(f"Unpinned {plural(len(chosen), 'block')}.")
            self._board.deselect()
            await self._screen.reload()
        else:
            await self._pin(None)

    async def action_pin_to(self) -> None:
        await self._choose("Pin to", menus.positions(self._app.palette), self._pin)

    async def action_pin_text(self) -> None:
        session = self._view.session

        async def pin_text(text: str) -> None:
            await self._pinned(
                await pinning.pin_text(self._workspace, session, text, Position.PRIMACY_BOTTOM)
            )

        await self._ask(Prompt("Pin a rule. It goes out with the next request"), pin_text)

    async def action_pin_down(self) -> None:
        await self._move_pin(1)

    async def action_pin_up(self) -> None:
        await self._move_pin(-1)

    async def _pin(self, position: Position | None) -> None:
        """Without a position, those that are pinned already stay where they are."""
        blocks = [row.subject.block for row in self._board.chosen() if position or not row.lead.pin]
        if not blocks:
            raise AnnaError("There is no block here to pin.")
        await self._pinned(await pinning.pin(self._workspace, blocks, position or Position.PRIMACY_BOTTOM))

    async def _pinned(self, pinned: pinning.Pinned) -> None:
        message = " ".join([f"Pinned {plural(len(pinned.blocks), 'block')}.", *pinned.warnings])
        self._app.tell(message, "warning" if pinned.warnings else "information")
        self._board.deselect()
        await self._screen.reload()

    async def _move_pin(self, step: int) -> None:
        if not (row := self._board.zone.row) or not row.lead.pin:
            raise AnnaError("Only pins can be moved. Zones never reorder a request.")
        await pinning.move_pin(self._workspace, row.lead.block, step)
        await self._screen.reload()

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

    async def action_copy(self) -> None:
        if chosen := self._board.chosen():
            texts = [(await read_block(self._workspace, row.subject.block)).text for row in chosen]
            self._app.copy_to_clipboard("\n\n".join(texts))
            self._app.tell(f"Sent {plural(len(texts), 'block')} to the terminal's clipboard.")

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

    def action_timeline(self) -> None:
        self._go_to(self._board.timeline)

    def action_breakdown(self) -> None:
        self._go_to(self._board.breakdown)

    def action_next_pane(self, step: int = 1) -> None:
        panes = self._board.panes
        self._go_to(panes[(panes.index(self._board.pane) + step) % len(panes)])

    def action_previous_pane(self) -> None:
        self.action_next_pane(-1)

    def action_next_tab(self, step: int = 1) -> None:
        if self._board.pane is self._board.timeline:
            self._board.timeline.move(step)
        else:
            self._board.detail.turn_tab(step)

    def action_previous_tab(self) -> None:
        self.action_next_tab(-1)

    def action_down(self) -> None:
        self._board.pane.move(1)

    def action_up(self) -> None:
        self._board.pane.move(-1)

    def action_page_down(self) -> None:
        self._board.pane.move(max(1, self._board.pane.size.height // 2))

    def action_page_up(self) -> None:
        self._board.pane.move(-max(1, self._board.pane.size.height // 2))

    def action_top(self) -> None:
        self._board.pane.move(-END)

    def action_bottom(self) -> None:
        self._board.pane.move(END)

    def action_open(self) -> None:
        self._board.zoomed = True
        self._go_to(self._board.detail)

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

    # Menus

    async def action_sessions(self) -> None:
        ordered = picker_order(await all_sessions(self._workspace), self._app.project)
        choices = menus.sessions(ordered, self._workspace.clock(), self._app.palette)
        await self._choose("Sessions", choices, self._app.choose_session)

    async def action_budget(self) -> None:
        session = self._view.session

        async def apply(text: str) -> None:
            await set_budget(self._workspace, session, parse_budget(text))
            await self._screen.reload()

        await self._ask(Prompt("Token budget, such as 150k, or default"), apply)

    async def action_theme(self) -> None:
        await self._choose(
            "Theme, until you quit", menus.themes(theme_files(), self._app.palette), self._app.use_theme
        )

    async def action_notices(self) -> None:
        choices = menus.notices(
            await latest_notices(self._workspace), self._workspace.clock(), self._app.palette
        )
        await self._ask(
            Chooser("Notices", choices, self._app.palette, "Nothing has gone wrong."), self._app.tell
        )

    async def action_palette(self) -> None:
        await self._choose("Commands", menus.actions(self._app.keymap, self._app.palette), self.perform)

    async def action_help(self) -> None:
        palette = self._app.palette
        await self._choose(
            "Keys and marks", menus.actions(self._app.keymap, palette) + menus.legend(palette), self.perform
        )

    async def _choose(
        self, title: str, choices: list[Choice[Answer]], then: Callable[[Answer], object]
    ) -> None:
        await self._ask(Chooser(title, choices, self._app.palette), then)

    async def _ask(self, dialog: ModalScreen[Answer | None], then: Callable[[Answer], object]) -> None:
        async def answered(answer: Answer | None) -> None:
            if answer is not None:
                await self._attempt(partial(then, answer))

        await self._app.push_screen(dialog, answered)

    async def _attempt(self, action: Callable[[], Awaitable[object] | object]) -> None:
        try:
            if isawaitable(result := action()):
                await result
        except AnnaError as error:
            self._app.tell(str(error), "error")

    @property
    def _view(self) -> ContextView:
        if not self._screen.view:
            raise AnnaError("There is no session yet.")
        return self._screen.view

    @property
    def _turn(self) -> int:
        """The context as it stands counts as the turn after the last."""
        return self._view.turn or self._view.now + 1
