"""The application: its theme, its keys, and noticing what other processes store."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rich.traceback import Traceback
from textual import events
from textual.app import App
from textual.notifications import SeverityLevel
from textual.screen import Screen

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.model.memory import Origin
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import get_session, session_to_show
from anna_tui.service.workspace import Workspace, change_marker
from anna_tui.ui.actions import Keymap
from anna_tui.ui.commands import Commands
from anna_tui.ui.commands.group import CommandGroup
from anna_tui.ui.context_screen import ContextScreen
from anna_tui.ui.pane import Lines
from anna_tui.ui.themes import load_palette

if TYPE_CHECKING:
    from anna_tui.ui.memory_screen import MemoryScreen

_POLL_SECONDS = 0.2
_QUIET_POLLS = 25  # a lease lapses without any write, so look now and then even if nothing has changed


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
    ) -> None:
        """Without a session, it shows whichever is most likely wanted, until the user presses a key."""
        self.keymap = Keymap(workspace.config.keys)
        # Only with the terminal's own colours does Textual leave colour out, and not turn it to greys.
        no_color = "NO_COLOR" in os.environ
        self.palette = load_palette("terminal" if no_color else workspace.config.theme)
        super().__init__(ansi_color=no_color or None)
        self.animation_level = "none"
        self.register_theme(theme := self.palette.textual_theme())
        self.theme = theme.name
        self.project = project
        self.context = ContextScreen(workspace, self.keymap, self.palette)
        self.memory: MemoryScreen | None = None
        self._commands: dict[Screen[Any], CommandGroup] = {self.context: Commands(self, self.context)}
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
        self._polls = 0
        self._last_notice = 0
        self._last_failure = ""

    def get_default_screen(self) -> ContextScreen:
        return self.context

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
        self.set_interval(_POLL_SECONDS, self.poll)

    def on_ready(self) -> None:
        self._after_first_frame()

    async def on_event(self, event: events.Event) -> None:
        """Each key's action is finished before the next key is looked at, however fast they arrive."""
        action = self.keymap.action_for(event) if isinstance(event, events.Key) else None
        if action and not event.is_forwarded and (commands := self._commands.get(self.screen)):
            self._touched = True
            await commands.perform(action)
        else:
            await super().on_event(event)

    def action_help_quit(self) -> None:
        """Textual answers ctrl+c with a hint. People expect it to quit."""
        self.exit()

    def tell(self, message: str, severity: SeverityLevel = "information", seconds: float = 5) -> None:
        self.notify(printable(message), severity=severity, timeout=seconds, markup=False)

    async def choose_session(self, session_id: str) -> None:
        self._chosen = session_id
        await self.context.open_session(session_id)

    async def open_memory(self, record_id: str | None = None) -> None:
        """Of the open session's project."""
        from anna_tui.service.memory.remembering import catch_up, memory_of
        from anna_tui.ui.commands.remembering import MemoryCommands
        from anna_tui.ui.memory_screen import MemoryScreen

        session = self.context.view.session if self.context.view else None
        project = memory_of(session) if session else self.project
        await catch_up(self._workspace, project)
        self.memory = memory = MemoryScreen(self._workspace, self.keymap, self.palette, project, session)
        self._commands[memory] = commands = MemoryCommands(self, memory)
        await self.push_screen(memory)
        await memory.reload()
        if record_id:
            await commands.open_record(record_id)

    async def close_memory(self) -> None:
        if memory := self.memory:
            self.memory = None
            del self._commands[memory]
            await self.pop_screen()

    async def show_origin(self, origin: Origin) -> None:
        self._chosen = origin.session_id
        await self.context.show_origin(origin)

    def on_context_screen_failed(self, event: ContextScreen.Failed) -> None:
        self._report(event.error)

    def use_theme(self, name: str) -> None:
        self.palette = load_palette(name)
        self.register_theme(theme := self.palette.textual_theme())
        self.theme = theme.name
        for widget in self.context.query(Lines):
            widget.palette = self.palette
            widget.refresh()
        self.context.redraw()

    async def poll(self) -> None:
        self._polls += 1
        self.context.header.tick()
        self.context.banner.tick()
        try:
            marker = await change_marker(self._workspace)
            if marker != self._marker or self._polls % _QUIET_POLLS == 0:
                await self._catch_up()
            if marker != self._marker:
                self.context.show_glance()
                if self.memory:
                    await self.memory.reload()
            self._marker, self._last_failure = marker, ""
        except AnnaError as error:
            self._report(error)

    def _report(self, error: AnnaError) -> None:
        if str(error) != self._last_failure:
            self.tell(str(error), "error")
        self._last_failure = str(error)

    async def _catch_up(self) -> None:
        for notice in await latest_notices(self._workspace, after_id=self._last_notice, limit=3):
            self._last_notice = notice.id
            self.tell(notice.text, "warning", seconds=10)
        await self._follow_the_likeliest()
        if view := self.context.view:
            session = await get_session(self._workspace, view.session.id)
            if (session.revision, session.live) != (view.session.revision, view.session.live):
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
        self.panic(Traceback(show_locals=False))
