"""Keeps the screens showing what other processes store."""

import asyncio
import time
from functools import cached_property
from typing import TYPE_CHECKING

from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import get_session, is_stored, session_to_show
from anna_tui.service.workspace import change_marker
from anna_tui.ui.context.screen import ContextScreen
from anna_tui.ui.host import Host
from anna_tui.ui.widgets.announcer import Announcer
from anna_tui.ui.widgets.screen import MainScreen

if TYPE_CHECKING:
    from anna_tui.service.board.activity import ActivityWatch

_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.3, 1.0
_IDLE_AFTER_SECONDS = 20  # without a key, or a change to the open session
_LAPSE_SECONDS = 6  # a lease lapses without any write, so look now and then even if nothing has changed


class Poller:
    def __init__(
        self, host: Host, context: ContextScreen, announcer: Announcer, session_id: str | None
    ) -> None:
        """Without `session_id` it shows whichever session is most likely wanted, until a key is pressed."""
        self._host = host
        self._workspace = host.workspace
        self._context = context
        self._announcer = announcer
        self._first_session_id = session_id
        self._may_switch = not session_id
        self._offered: set[str] = set()
        self._marker: object = None
        self._shown: MainScreen | None = None
        self._checked_at = self._active_at = time.monotonic()
        self._last_notice = 0
        self._polling = asyncio.Lock()

    async def start(self) -> None:
        earlier = await latest_notices(self._workspace, limit=1)
        self._last_notice = max((notice.id for notice in earlier), default=0)

    async def show_first_session(self) -> None:
        if session_id := self._first_session_id or await session_to_show(self._workspace, self._host.project):
            await self._context.open_session(session_id)
        else:
            self._context.redraw()

    def note_key_press(self) -> None:
        self._may_switch, self._active_at = False, time.monotonic()

    async def run(self) -> None:
        while True:
            is_idle = time.monotonic() - self._active_at > _IDLE_AFTER_SECONDS
            await asyncio.sleep(_IDLE_POLL_SECONDS if is_idle else _POLL_SECONDS)
            await self.poll(is_idle=is_idle)

    async def poll(self, *, is_idle: bool = False) -> None:
        async with self._polling:  # two at once would both show the same notice
            stack = self._context.app.screen_stack  # empty while quitting
            if not (screens := [each for each in stack if isinstance(each, MainScreen)]):
                return
            if stack[-1] is (top := screens[-1]):
                await self._context.report_failure(self._host.key_log.store())
            await self._context.report_failure(self._show_changes(top, is_idle=is_idle))
            top.tick()

    @cached_property
    def _watch(self) -> "ActivityWatch":
        from anna_tui.service.board.activity import ActivityWatch  # the first frame does without it

        return ActivityWatch(self._workspace)

    async def _show_changes(self, top: MainScreen, *, is_idle: bool) -> None:
        """Only the screen on top is kept up. One that it covers catches up when it is seen again."""
        if has_moved := await self._watch.has_changed():
            await self._announcer.update()
        is_board, is_due = top.NAME == "board", time.monotonic() - self._checked_at > _LAPSE_SECONDS
        if is_board and is_idle and not (has_moved or is_due):
            return  # with many sessions live, their heartbeats would set the rest off at every poll
        marker = await change_marker(self._workspace)
        has_changed = marker != self._marker or (top is self._context and self._shown is not top)
        if has_changed or is_due:
            self._checked_at = time.monotonic()
            await self._workspace.refresh_settings()
            await self._show_notices()
            if not is_board:  # which shows every session itself
                await self._update_session()
        if has_changed:
            await top.show_changes()
        self._marker, self._shown = marker, top
        await top.follow(has_moved=has_moved)

    async def _show_notices(self) -> None:
        for notice in await latest_notices(self._workspace, after_id=self._last_notice, limit=3):
            self._last_notice = notice.id
            self._host.toast(notice.text, "warning", seconds=10)

    async def _update_session(self) -> None:
        if (view := self._context.view) and not await is_stored(self._workspace, view.session.id):
            self._context.close_session()
        await self._open_or_offer_likeliest()
        if view := self._context.view:
            session = await get_session(self._workspace, view.session.id)
            if (session.revision, session.live) != (view.session.revision, view.session.live):
                self._active_at = time.monotonic()
                await self._context.reload()

    async def _open_or_offer_likeliest(self) -> None:
        view, likeliest = self._context.view, await session_to_show(self._workspace, self._host.project)
        if not likeliest or (view and view.session.id == likeliest):
            return
        is_live = view and (await get_session(self._workspace, view.session.id)).live
        if not view or (self._may_switch and not is_live):
            await self._context.open_session(likeliest)
        elif is_live and self._offered:
            return  # whoever runs several agents needs to hear of the board only once
        elif likeliest not in self._offered and (await get_session(self._workspace, likeliest)).live:
            self._offered.add(likeliest)
            self._host.toast(f"Another session is live. {self._host.keymap.key('sessions')} shows the board.")
