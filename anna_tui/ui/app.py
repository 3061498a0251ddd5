"""The application: its theme, its keys, and noticing what other processes store."""

import asyncio
import math
import os
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual import events
from textual.app import App
from textual.notifications import SeverityLevel
from textual.screen import Screen

from anna_tui.display import printable
from anna_tui.errors import AnnaError, full_report
from anna_tui.model.doctor import Diagnosis
from anna_tui.model.memory import Origin
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import get_session, is_stored, session_to_show
from anna_tui.service.workspace import Workspace, change_marker, shorten_lock_waits
from anna_tui.ui.context.screen import ContextScreen
from anna_tui.ui.keyboard import decode_keys_by_locale
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import load_palette
from anna_tui.ui.usage import KeyLog
from anna_tui.ui.widgets.pane import Lines

if TYPE_CHECKING:
    from anna_tui.ui.history.screen import HistoryScreen
    from anna_tui.ui.memory.screen import MemoryScreen
    from anna_tui.ui.shared_actions.base import CommandGroup

_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.3, 1.0
_IDLE_AFTER_SECONDS = 20  # without a key, or a change to the open session
_LAPSE_SECONDS = 6  # a lease lapses without any write, so look now and then even if nothing has changed
_REPEAT_AFTER_SECONDS = 60  # for a failure that no key brought about
_PARTING_SECONDS = 1


class AnnaApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "anna"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        workspace: Workspace,
        project: str,
        session_id: str | None = None,
        greetings: Sequence[str] = (),
        after_first_frame: Callable[[], None] = lambda: None,
        examine: Callable[[], list[Diagnosis]] = list,
    ) -> None:
        """Without a session, it shows whichever is most likely wanted, until the user presses a key."""
        shorten_lock_waits(workspace)
        self.keymap = Keymap(workspace.config.keys)
        # Only with the terminal's own colours does Textual leave colour out, and not turn it to greys.
        no_color = "NO_COLOR" in os.environ
        self.palette = load_palette("terminal" if no_color else workspace.config.theme)
        decode_keys_by_locale()
        super().__init__(ansi_color=no_color or None)
        self.animation_level = "none"
        self.register_theme(theme := self.palette.textual_theme())
        self.theme = theme.name
        self.project = project
        self.context = ContextScreen(workspace, self.keymap, self.palette)
        self.overlay: MemoryScreen | HistoryScreen | None = None
        """The screen that covers the context."""
        self.examine = examine
        self.usage = KeyLog(workspace)
        self._commands: dict[Screen[Any], CommandGroup] = {}
        self._history: HistoryScreen | None = None
        self._workspace = workspace
        self._greetings = [
            *greetings,
            *(f"Your keymap leaves {name} without a key." for name in self.keymap.displaced),
        ]
        self._after_first_frame = after_first_frame
        self._chosen = session_id
        self._offered: set[str] = set()
        self._touched = False
        self._marker: object = None
        self._caught_up_at = self._stirred_at = time.monotonic()
        self._last_notice = 0
        self._polling = asyncio.Lock()
        self._reported_at: dict[str, float] = {}

    def get_default_screen(self) -> ContextScreen:
        return self.context

    def refresh_css(self, animate: bool = True) -> None:
        """Before there is a screen, Textual would parse the stylesheet only to parse it again."""
        if self.screen_stack:
            super().refresh_css(animate)
        else:
            self.stylesheet.set_variables(self.get_css_variables())

    async def on_mount(self) -> None:
        self._last_notice = max(
            (notice.id for notice in await latest_notices(self._workspace, limit=1)), default=0
        )
        if session_id := self._chosen or await session_to_show(self._workspace, self.project):
            await self.context.open_session(session_id)
        else:
            self.context.redraw()
        for greeting in self._greetings:
            self.tell(greeting, seconds=12)
        self.run_worker(self._keep_polling, group="polling")  # type: ignore[arg-type]

    def on_ready(self) -> None:
        self.call_after_refresh(self._load_the_rest)

    def _load_the_rest(self) -> None:
        self._after_first_frame()
        self.context.drawn.set()
        self._commands_of_screen()

    def _commands_of_screen(self) -> "CommandGroup | None":
        """None for a dialog. They take long to import, and the first frame can do without them."""
        if self.context not in self._commands:
            from anna_tui.ui.context.actions import ContextCommands

            self._commands[self.context] = ContextCommands(self, self.context)
        return self._commands.get(self.screen)

    async def on_event(self, event: events.Event) -> None:
        """Each key's action is finished before the next key is looked at, however fast they arrive."""
        action = self.keymap.action_for(event) if isinstance(event, events.Key) else None
        if action and not event.is_forwarded and (commands := self._commands_of_screen()):
            self._touched, self._stirred_at = True, time.monotonic()
            await commands.perform(action)
        else:
            await super().on_event(event)

    def action_help_quit(self) -> None:
        """Textual answers ctrl+c with a hint. People expect it to quit."""
        self.exit()

    def tell(self, message: str, severity: SeverityLevel = "information", seconds: float = 5) -> None:
        self.notify(printable(message), severity=severity, timeout=seconds, markup=False)

    async def choose_session(self, session_id: str) -> None:
        await self.context.open_session(session_id)
        await self._stay_with(session_id)

    async def show_origin(self, origin: Origin) -> None:
        await self._stay_with(origin.session_id)
        await self.context.show_origin(origin)

    async def show_block(self, block_id: str) -> None:
        from anna_tui.service.context.blocks import find_blocks

        [block] = await find_blocks(self._workspace, [block_id])
        await self._stay_with(block.session_id)
        await self.context.show_block(block)

    def open_project(self) -> str:
        """The open session's, or else the working folder's."""
        from anna_tui.service.projects.checkouts import memory_of

        return memory_of(self.context.view.session) if self.context.view else self.project

    async def open_memory(self, record_id: str | None = None, project: str | None = None) -> None:
        from anna_tui.service.derive.registry import derive
        from anna_tui.ui.memory.actions import MemoryCommands
        from anna_tui.ui.memory.screen import MemoryScreen

        project, view = project or self.open_project(), self.context.view
        session = view.session if view and project == self.open_project() else None
        await self._attempt(derive(self._workspace, project=project))
        memory = MemoryScreen(self._workspace, self.keymap, self.palette, project, session)
        await self._cover_with(memory, commands := MemoryCommands(self, memory), memory.reload)
        if record_id:
            await commands.open_record(record_id)

    async def open_history(self) -> None:
        from anna_tui.service.derive.registry import derive
        from anna_tui.ui.history.actions import HistoryCommands
        from anna_tui.ui.history.screen import HistoryScreen

        await self._attempt(derive(self._workspace, only="actions"))
        history = HistoryScreen(self._workspace, self.keymap, self.palette)
        load = partial(history.resume, self._history) if self._history else history.reload
        await self._cover_with(history, HistoryCommands(self, history), load)
        self._history = history

    async def return_to_context(self) -> None:
        if overlay := self.overlay:
            self.overlay = None
            del self._commands[overlay]
            await self.pop_screen()

    async def _cover_with(
        self,
        overlay: "MemoryScreen | HistoryScreen",
        commands: "CommandGroup",
        load: Callable[[], Awaitable[None]],
    ) -> None:
        await self.return_to_context()
        self.overlay, self._commands[overlay] = overlay, commands
        await self.push_screen(overlay)
        try:
            await load()
        except AnnaError:
            await self.return_to_context()  # rather than leave empty panes
            raise

    async def _stay_with(self, session_id: str) -> None:
        self._chosen = session_id
        await self.return_to_context()

    async def on_unmount(self) -> None:
        try:
            await asyncio.wait_for(self.usage.store(), _PARTING_SECONDS)
        except (AnnaError, TimeoutError) as error:
            cause = str(error) or "The store is busy."
            self.exit(message=Text(printable(f"anna: Your last keys are not in the history. {cause}")))

    def on_context_screen_failed(self, event: ContextScreen.Failed) -> None:
        self._report(event.error)

    def use_theme(self, name: str) -> None:
        self.palette = load_palette(name)
        self.register_theme(theme := self.palette.textual_theme())
        self.theme = theme.name
        for widget in (each for screen in self.screen_stack for each in screen.query(Lines)):
            widget.palette = self.palette
            widget.refresh()
        self.context.redraw()

    async def _keep_polling(self) -> None:
        while True:
            is_idle = time.monotonic() - self._stirred_at > _IDLE_AFTER_SECONDS
            await asyncio.sleep(_IDLE_POLL_SECONDS if is_idle else _POLL_SECONDS)
            await self.poll()

    async def poll(self) -> None:
        """Shows what other processes have stored since the last poll."""
        self.context.header.tick()
        self.context.banner.tick()
        async with self._polling:  # two at once would both show the same notice
            if self.screen_stack and self.screen in self._commands:  # there is none while quitting
                await self._attempt(self.usage.store())
            await self._attempt(self._notice_changes())

    async def _notice_changes(self) -> None:
        marker = await change_marker(self._workspace)
        if marker != self._marker or time.monotonic() - self._caught_up_at > _LAPSE_SECONDS:
            self._caught_up_at = time.monotonic()
            await self._catch_up()
        if marker != self._marker:
            self.context.show_glance()
            if self.overlay:
                await self.overlay.reload()
        self._marker = marker

    async def _attempt(self, upkeep: Awaitable[None]) -> None:
        try:
            await upkeep
        except AnnaError as error:
            self._report(error)

    def _report(self, error: AnnaError) -> None:
        now, message = time.monotonic(), str(error)
        if now - self._reported_at.get(message, -math.inf) > _REPEAT_AFTER_SECONDS:
            self._reported_at[message] = now
            self.tell(message, "error")

    async def _catch_up(self) -> None:
        await self._workspace.refresh_settings()
        for notice in await latest_notices(self._workspace, after_id=self._last_notice, limit=3):
            self._last_notice = notice.id
            self.tell(notice.text, "warning", seconds=10)
        if (view := self.context.view) and not await is_stored(self._workspace, view.session.id):
            self.context.close_session()
        await self._follow_the_likeliest()
        if view := self.context.view:
            session = await get_session(self._workspace, view.session.id)
            if (session.revision, session.live) != (view.session.revision, view.session.live):
                self._stirred_at = time.monotonic()
                await self.context.reload()

    async def _follow_the_likeliest(self) -> None:
        view, likeliest = self.context.view, await session_to_show(self._workspace, self.project)
        if not likeliest or (view and view.session.id == likeliest):
            return
        is_live = view and (await get_session(self._workspace, view.session.id)).live
        if not view or not (self._touched or self._chosen or is_live):
            await self.context.open_session(likeliest)
        elif likeliest not in self._offered and (await get_session(self._workspace, likeliest)).live:
            self._offered.add(likeliest)
            self.tell(f"Another session is live. {self.keymap.key('sessions')} chooses it.")

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which here hold the user's conversations."""
        error = sys.exception()
        self.panic(Text(printable(f"anna: {error}") if isinstance(error, AnnaError) else full_report(error)))
