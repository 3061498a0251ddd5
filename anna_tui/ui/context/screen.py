"""The context screen: keeps the panes showing one session as it changes."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from anna_tui.model.blocks import Block, Zone
from anna_tui.model.findings import Page
from anna_tui.model.memory import Origin
from anna_tui.model.views import ContextView
from anna_tui.service.context.view import ViewCache, view_context
from anna_tui.service.workspace import Workspace
from anna_tui.ui.context.banner import Banner
from anna_tui.ui.context.layout import PaneLayout
from anna_tui.ui.context.timeline import Timeline
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.header import Header
from anna_tui.ui.widgets.pane import Pane
from anna_tui.ui.widgets.screen import MainScreen

if TYPE_CHECKING:
    from anna_tui.model.reviews import Review
    from anna_tui.service.steering.autopilot import BudgetPlan
    from anna_tui.ui.context.loader import PaneLoader

_MEMORY_DELAY = 0.15  # seconds; so that the detail pane comes first


class ContextScreen(MainScreen):
    NAME = "context"

    def __init__(self, workspace: Workspace, keymap: Keymap, palette: Palette) -> None:
        super().__init__(workspace, keymap, palette)
        self.view: ContextView | None = None
        self.plan: BudgetPlan | None = None
        self.query_text = ""
        self.panes = PaneLayout(keymap, palette, self.footer)
        self.keyed_panes = self.panes.by_action
        self.drawn = asyncio.Event()
        """Set after the first frame, which the loads in the background wait for."""
        self._header = Header(keymap, palette, workspace.clock)
        self._banner = Banner(keymap, palette, workspace.clock)
        self._containing: set[str] = set()
        self._cache = ViewCache()
        self._loading = asyncio.Lock()

    @property
    def pane(self) -> Pane:
        return self.panes.current

    @property
    def review(self) -> "Review | None":
        """The one whose findings pane 4 shows."""
        return self._loader.review

    def compose(self) -> ComposeResult:
        yield from (self._header, self._banner, self.panes, self.footer)

    def go_to(self, pane: Pane) -> None:
        self.panes.go_to(pane)
        self.show_detail()

    async def open_session(self, session_id: str, turn: int | None = None) -> None:
        async with self._loading:
            await self._load(session_id, turn, afresh=True)

    def close_session(self) -> None:
        self.view, self.plan, self.query_text = None, None, ""
        self.panes.memory.show_page(Page([]))
        self._banner.show(None, None)
        self.redraw(afresh=True)

    async def reload(self) -> None:
        async with self._loading:
            if self.view:
                await self._load(self.view.session.id, self.view.turn)

    async def show_changes(self) -> None:
        """Loads what other sessions can change. The poller reloads the view, if its session has changed."""
        self.catch_up(self._load_review)
        self._in_background(self._load_allowance)

    def tick(self) -> None:
        """Moves the clocks on."""
        self._header.tick()
        self._banner.tick()
        if (shown := self._header.allowance) and shown.has_reset(self.workspace.clock()):
            self._header.show_allowance(None)
            self._in_background(self._load_allowance)

    async def go_to_turn(self, turn: int) -> None:
        """Shows what was sent at a turn. Past the last turn is the context as it stands."""
        async with self._loading:
            if self.view and self.view.turns:
                await self._load(self.view.session.id, max(1, turn) if turn <= len(self.view.turns) else None)

    async def show_origin(self, origin: Origin) -> None:
        """Shows what the model saw as it wrote a block, with the cursor on the last thing it had read."""
        await self.open_session(origin.session_id, origin.turn if origin.is_of_agent else None)
        self._point_at(origin.block_id)

    async def show_block(self, block: Block) -> None:
        """Points at a block in the context or, if it is gone from there, at the last turn that had it."""
        async with self._loading:
            await self._load(block.session_id, None, afresh=True)
            if self.view and block.id not in self.view.zone_of:
                had = (turn.number for turn in reversed(self.view.turns) if block.number in turn.context)
                await self._load(block.session_id, next(had, None), afresh=True)
        self._point_at(block.id)

    def _point_at(self, block_id: str) -> None:
        holders = (zone for zone in self.panes.zones.values() if zone.point_at(block_id))
        self.panes.zoomed = False
        self.panes.go_to(next(holders, self.panes.zones[Zone.RECENCY]))

    async def filter_by(self, query: str) -> None:
        async with self._loading:
            self.query_text = query.strip()
            await self._find_matches()
            self.redraw()

    def redraw(self, *, afresh: bool = False) -> None:
        self._header.show(self.view, self.query_text)
        self.panes.show(self.view, self.query_text, self._containing, afresh=afresh)
        self.show_detail()

    def show_detail(self) -> None:
        self._in_background(self._load_detail)

    def show_memory(self) -> None:
        self._in_background(self._load_memory)

    def _in_background(self, load: Callable[[], Awaitable[None]]) -> None:
        """Starts a load, in place of any earlier load of the same thing."""

        async def attempt() -> None:
            await self.drawn.wait()
            await self.report_failure(load())

        self.run_worker(attempt, group=load.__name__, exclusive=True)  # type: ignore[arg-type]

    def on_pane_moved(self) -> None:
        self.show_detail()

    async def on_timeline_picked(self, event: Timeline.Picked) -> None:
        await self.report_failure(self.go_to_turn(event.turn))

    async def _load(self, session_id: str, turn: int | None, *, afresh: bool = False) -> None:
        if afresh:
            self.query_text = ""
        self.view = await view_context(self.workspace, session_id, turn, self._cache)
        if afresh:
            self._header.show_allowance(None)
        if afresh and not self.panes.actions.actions:
            self.panes.actions.show([], "")
        await self._find_matches()
        self.plan = None
        self.redraw(afresh=afresh)
        self._in_background(self._load_plan)
        self._in_background(self._load_allowance)
        if afresh:
            self._in_background(self._derive_memory)

    @cached_property
    def _loader(self) -> "PaneLoader":
        from anna_tui.ui.context.loader import PaneLoader

        return PaneLoader(self.workspace, self.panes, self._banner)

    async def _load_detail(self) -> None:
        await self._loader.load_detail(self.view, is_filtered=bool(self.query_text))
        self.panes.share_height()

    async def _derive_memory(self) -> None:
        await asyncio.sleep(_MEMORY_DELAY)
        from anna_tui.service.derive.registry import derive
        from anna_tui.service.projects.checkouts import memory_of

        if self.view:  # if the store takes no writes, what memory has is still worth showing
            await self.report_failure(derive(self.workspace, project=memory_of(self.view.session)))
        self._loader.has_memory = True
        self.catch_up(self._load_review)
        self.show_detail()

    async def _load_review(self) -> None:
        await self.drawn.wait()
        if self.view:
            await self._loader.load_review(self.view.session)
            self.show_memory()

    async def _load_memory(self) -> None:
        if self.view:
            await self._loader.load_memory(self.view.session)
            self.panes.share_height()

    async def _load_plan(self) -> None:
        from anna_tui.service.steering.autopilot import plan_for

        self.plan = await plan_for(self.workspace, self.view) if self.view else None
        self._banner.show(self.view, self.plan)

    async def _load_allowance(self) -> None:
        from anna_tui.service.history.allowances import binding_allowance

        live = self.view.session if self.view and self.view.session.live else None
        self._header.show_allowance(await binding_allowance(self.workspace, live) if live else None)

    async def _find_matches(self) -> None:
        if self.view and self.query_text:
            from anna_tui.service.context.blocks import blocks_containing

            self._containing = await blocks_containing(self.workspace, self.view.session.id, self.query_text)
