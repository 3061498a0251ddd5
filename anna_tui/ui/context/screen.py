"""The context screen: keeps the panes showing one session as it changes.

The first frame needs only the view. Whatever else it shows is imported, and loaded, after that.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.model.actions import ActionFilter
from anna_tui.model.blocks import Block, Zone
from anna_tui.model.findings import Line, Page, Tone
from anna_tui.model.memory import Origin
from anna_tui.model.parts import Role
from anna_tui.model.views import ContextView
from anna_tui.service.context.view import view_context
from anna_tui.service.workspace import Workspace, storage_statement
from anna_tui.ui.context.banner import Banner
from anna_tui.ui.context.detail_tabs import Detail
from anna_tui.ui.context.layout import Board
from anna_tui.ui.context.rows import Row
from anna_tui.ui.context.timeline import Timeline
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.header import Footer, Header
from anna_tui.ui.widgets.pane import Pane

if TYPE_CHECKING:
    from anna_tui.service.steering.autopilot import BudgetPlan

_DETAIL_DELAY = 0.06  # seconds; longer than a held key's repeat, so that the list moves alone
_MEMORY_DELAY = 0.15  # so that the detail pane comes first
_WELCOME = """No sessions yet. In another terminal, start an agent through anna:

    anna run claude
    anna run codex        (or opencode, gemini, aider)

Its context appears here at its first request. So do the transcripts that your agents already have, \
as anna finds them. To look around first, quit and try `anna demo`.

"""


class ContextScreen(Screen[None]):
    class Failed(Message):
        def __init__(self, error: AnnaError) -> None:
            super().__init__()
            self.error = error

    def __init__(self, workspace: Workspace, keymap: Keymap, palette: Palette) -> None:
        super().__init__()
        self.workspace = workspace
        self.header, self.footer = Header(keymap, palette, workspace.clock), Footer(keymap, palette)
        self.board = Board(keymap, palette, self.footer)
        self.view: ContextView | None = None
        self.banner = Banner(keymap, palette, workspace.clock)
        self.plan: BudgetPlan | None = None
        self.query_text = ""
        self._containing: set[str] = set()
        self._loading = asyncio.Lock()
        self._has_memory = False
        self.drawn = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self.header, self.banner, self.board, self.footer)

    async def open_session(self, session_id: str) -> None:
        async with self._loading:
            self.query_text = ""
            await self._load(session_id, None, afresh=True)

    def close_session(self) -> None:
        self.view, self.plan, self.query_text = None, None, ""
        self.board.glance.show_page(Page([]))
        self.banner.show(None, None)
        self.redraw(afresh=True)

    async def reload(self) -> None:
        async with self._loading:
            if self.view:
                await self._load(self.view.session.id, self.view.turn)

    async def go_to_turn(self, turn: int) -> None:
        """Past the last turn is the context as it stands."""
        async with self._loading:
            if self.view and self.view.turns:
                await self._load(self.view.session.id, max(1, turn) if turn <= len(self.view.turns) else None)

    async def show_origin(self, origin: Origin) -> None:
        """What the model saw as it wrote the block, with the cursor on the last thing that it had read."""
        async with self._loading:
            self.query_text = ""
            await self._load(origin.session_id, origin.turn, afresh=True)
        self._point_at(origin.block_id)

    async def show_block(self, block: Block) -> None:
        """In the context as it stands or, if it is gone from there, at the last turn that had it."""
        async with self._loading:
            self.query_text = ""
            await self._load(block.session_id, None, afresh=True)
            if self.view and block.id not in self.view.zone_of:
                had = (turn.number for turn in reversed(self.view.turns) if block.number in turn.context)
                await self._load(block.session_id, next(had, None), afresh=True)
        self._point_at(block.id)

    def _point_at(self, block_id: str) -> None:
        holders = (zone for zone in self.board.zones.values() if zone.point_at(block_id))
        self.board.zoomed = False
        self.board.go_to(next(holders, self.board.zones[Zone.RECENCY]))

    async def filter_by(self, query: str) -> None:
        async with self._loading:
            self.query_text = query.strip()
            await self._find()
            self.redraw()

    def redraw(self, *, afresh: bool = False) -> None:
        self.header.show(self.view, self.query_text)
        self.board.show(self.view, self.query_text, self._containing, afresh=afresh)
        self.show_detail()

    def show_detail(self) -> None:
        self._in_background(self._load_detail)

    def show_glance(self) -> None:
        self._in_background(self._load_glance)

    def _in_background(self, load: Callable[[], Awaitable[None]]) -> None:
        """It replaces any earlier load of the same thing."""

        async def attempt() -> None:
            await self.drawn.wait()
            await self._reporting(load())

        self.run_worker(attempt, group=load.__name__, exclusive=True)  # type: ignore[arg-type]

    async def _reporting(self, loading: Awaitable[None]) -> None:
        try:
            await loading
        except AnnaError as error:
            self.post_message(self.Failed(error))

    def on_pane_moved(self) -> None:
        self.show_detail()

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        self.board.go_to(event.pane)
        self.show_detail()

    async def on_timeline_picked(self, event: Timeline.Picked) -> None:
        await self._reporting(self.go_to_turn(event.turn))

    async def _load(self, session_id: str, turn: int | None, *, afresh: bool = False) -> None:
        self.view = await view_context(self.workspace, session_id, turn)
        if afresh and not self.board.actions.actions:
            self.board.actions.show([], "")
        await self._find()
        self.plan = None
        self.redraw(afresh=afresh)
        self._in_background(self._load_plan)
        if afresh:
            self._in_background(self._catch_up_memory)

    async def _catch_up_memory(self) -> None:
        await asyncio.sleep(_MEMORY_DELAY)
        from anna_tui.service.derive.registry import derive
        from anna_tui.service.projects.checkouts import memory_of

        if view := self.view:  # if the store takes no writes, what memory has is still worth showing
            await self._reporting(derive(self.workspace, project=memory_of(view.session)))
        self._has_memory = True
        self.show_glance()
        self.show_detail()

    async def _load_glance(self) -> None:
        if (view := self.view) and self._has_memory:
            from anna_tui.service.history.queries import history_page
            from anna_tui.service.history.recommendations import advice_for_session
            from anna_tui.service.reports.pages import pane_page

            pane, own = self.board.glance, ActionFilter(session_id=view.session.id)
            pane.show_page(await pane_page(self.workspace, view.session, pane.tab))
            self.board.actions.show((await history_page(self.workspace, own)).actions, "No actions yet.")
            self.banner.show_advice(await advice_for_session(self.workspace, view.session.id))

    async def _remarks_on(self, view: ContextView, row: Row) -> list[Line]:
        if not self._has_memory or row.lead.block.role is Role.SYSTEM:
            return []
        from anna_tui.service.history.recommendations import advice_for_block
        from anna_tui.service.reports.pages import remarks_on

        remarks = await remarks_on(self.workspace, view.session, [entry.block.id for entry in row.members])
        advice = await advice_for_block(self.workspace, row.subject.block)
        return remarks + [Line(each.text, Tone.HEADING) for each in advice]

    async def _load_plan(self) -> None:
        from anna_tui.service.steering.autopilot import plan_for

        self.plan = await plan_for(self.workspace, self.view) if self.view else None
        self.banner.show(self.view, self.plan)

    async def _find(self) -> None:
        if self.view and self.query_text:
            from anna_tui.service.context.blocks import blocks_containing

            self._containing = await blocks_containing(self.workspace, self.view.session.id, self.query_text)

    async def _load_detail(self) -> None:
        from anna_tui.service.context.blocks import read_block, versions_of

        view, row, pane = self.view, self.board.zone.row, self.board.detail
        if not view:
            return pane.show(_WELCOME + storage_statement(self.workspace))
        if not row:
            return pane.show(
                "Nothing in this zone matches the filter." if self.query_text else "This zone is empty."
            )
        await asyncio.sleep(_DETAIL_DELAY)
        self.board.zone.relabel()
        try:
            readings = [await read_block(self.workspace, entry.block) for entry in row.members]
            original = (await versions_of(self.workspace, row.subject.block))[0].text
            return pane.show(Detail(row, view, readings, original, await self._remarks_on(view, row)))
        except AnnaError as error:  # or it would go on showing the block before
            return pane.show(printable(str(error)))
