"""The application: it hands each key to the actions of the screen on top, and moves between screens.

The context screen is always there, and one other may cover it. The first frame needs only the context's
view, so the modules that are loaded before it import everything else inside functions.
"""

import asyncio
import math
import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.notifications import SeverityLevel

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.model.doctor import Diagnosis
from anna_tui.model.memory import Origin
from anna_tui.model.views import ContextView
from anna_tui.service.workspace import Workspace, shorten_lock_waits
from anna_tui.ui.context.screen import ContextScreen
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.poller import Poller
from anna_tui.ui.proof_job import ProofJob
from anna_tui.ui.themes import load_palette
from anna_tui.ui.usage import KeyLog
from anna_tui.ui.widgets.announcer import Announcer
from anna_tui.ui.widgets.pane import LineWidget
from anna_tui.ui.widgets.screen import MainScreen
from anna_tui.ui.workarounds import PatchedApp

if TYPE_CHECKING:
    from anna_tui.ui.shared_actions.base import ScreenActions

_REPEAT_AFTER_SECONDS = 60  # for a failure that no key brought about
_EXIT_TIMEOUT = 1


class AnnaApp(PatchedApp):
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
        diagnose: Callable[[], list[Diagnosis]] = list,
        on_board: bool = False,
    ) -> None:
        shorten_lock_waits(workspace)
        self.workspace = workspace
        self.keymap = Keymap(workspace.config.keys)
        # Only with the terminal's own colours does Textual leave colour out, and not turn it to greys.
        no_color = "NO_COLOR" in os.environ
        self.palette = load_palette("terminal" if no_color else workspace.config.theme)
        super().__init__(no_color=no_color)
        self.animation_level = "none"
        self._apply_palette()
        self.project = project
        self.diagnose = diagnose
        self.key_log = KeyLog(workspace)
        self.proof_job = ProofJob(self, workspace, self._show_status)
        self.context = ContextScreen(workspace, self.keymap, self.palette)
        self._announcer = Announcer(
            self, workspace, self.write_to_terminal, partial(self.toast, severity="warning")
        )
        self.poller = Poller(self, self.context, self._announcer, session_id)
        self._greetings = greetings
        self._after_first_frame = after_first_frame
        self._starts_on_board = on_board
        self._came_from_board = False
        self._overlay_actions: ScreenActions | None = None
        self._last_visits: dict[str, MainScreen] = {}
        self._reported_at: dict[str, float] = {}

    # Starting and ending

    def get_default_screen(self) -> ContextScreen:
        return self.context

    async def on_mount(self) -> None:
        await self.poller.start()
        if self._starts_on_board:  # its first frame shows who waits, and the title must agree
            await self._announcer.update()
        await (self.open_screen("board") if self._starts_on_board else self.poller.show_first_session())
        unbound = (f"Your keymap leaves {name} without a key." for name in self.keymap.displaced)
        for greeting in (*self._greetings, *unbound):
            self.toast(greeting, seconds=12)
        self.run_worker(self.poller.run)  # type: ignore[arg-type]

    def on_ready(self) -> None:
        self.call_after_refresh(self._load_the_rest)

    def _load_the_rest(self) -> None:
        self._after_first_frame()
        self.context.drawn.set()
        _ = self._context_actions  # so that the first key does not wait for their imports

    async def on_unmount(self) -> None:
        self._announcer.close()
        await self.proof_job.cancel()
        try:
            await asyncio.wait_for(self.key_log.store(), _EXIT_TIMEOUT)
        except (AnnaError, TimeoutError) as error:
            cause = str(error) or "The store is busy."
            self.exit(message=Text(printable(f"anna: Your last keys are not in the history. {cause}")))

    # Keys

    async def on_event(self, event: events.Event) -> None:
        """Finishes each key's action before the next key is looked at, however fast they arrive.

        Textual's bindings run only once a key has bubbled up from the focused widget. By then the keys
        typed after it have gone to the old screen, not to the dialog that it opens.
        """
        if isinstance(event, events.Key) and not event.is_forwarded and (actions := self.screen_actions):
            self.poller.note_key_press()
            if action_id := self.keymap.action_for(actions.screen.NAME, event):
                return await actions.perform(action_id)
        return await super().on_event(event)

    @property
    def screen_actions(self) -> "ScreenActions | None":
        """The actions of the screen on top. A dialog has none: it takes its keys from Textual."""
        if self.screen is self.context:
            return self._context_actions
        return self._overlay_actions if self.screen is self.overlay else None

    @cached_property
    def _context_actions(self) -> "ScreenActions":
        from anna_tui.ui.context.actions import ContextActions

        return ContextActions(self, self.context)

    # Screens

    @property
    def view(self) -> ContextView | None:
        return self.context.view

    @property
    def has_context(self) -> bool:
        return bool(self.view) or not self._starts_on_board

    @property
    def overlay(self) -> MainScreen | None:
        """The screen that covers the context."""
        return self._overlay_actions.screen if self._overlay_actions else None

    async def open_screen(self, name: str) -> None:
        """Covers the context with one of `keymap.SCREENS`, which lives in the package of that name."""
        await self._cover_with(import_module(f"anna_tui.ui.{name}.actions").create(self))

    async def show_record(self, record_id: str, project: str | None = None) -> None:
        from anna_tui.ui.memory.actions import create

        await self._cover_with(actions := create(self, project))
        await actions.open_record(record_id)

    async def show_review(self, session_id: str, finding_id: str | None = None) -> None:
        from anna_tui.ui.review.actions import create

        await self._cover_with(actions := create(self, session_id))
        if finding_id:
            actions.screen.point_at_finding(finding_id)

    async def _cover_with(self, actions: "ScreenActions") -> None:
        screen = actions.screen
        await self.context.report_failure(screen.derive())  # what is stored is still worth showing
        before = self.overlay
        via_board = bool(before and (before.NAME == "board" or self._came_from_board))
        await self.return_to_context()
        self._overlay_actions, self._came_from_board = actions, via_board and screen.NAME != "board"
        screen.footer.show_status(self.proof_job.status)
        await self.push_screen(screen)
        try:
            await screen.load(self._last_visits.get(screen.NAME))
        except AnnaError:
            await self.return_to_context()  # rather than leave empty panes
            raise
        self._last_visits[screen.NAME] = screen

    async def return_to_context(self) -> None:
        if self._overlay_actions:
            self._overlay_actions = None
            await self.pop_screen()

    async def go_back(self) -> None:
        await (self.open_screen("board") if self._came_from_board else self.return_to_context())

    async def reload_context(self) -> None:
        self.context.panes.deselect()
        await self.context.reload()

    async def show_session(self, session_id: str) -> None:
        await self.context.open_session(session_id)
        await self.return_to_context()

    async def show_origin(self, origin: Origin) -> None:
        await self.return_to_context()
        await self.context.show_origin(origin)

    async def show_block(self, block_id: str) -> None:
        from anna_tui.service.context.blocks import find_blocks

        [block] = await find_blocks(self.workspace, [block_id])
        await self.return_to_context()
        await self.context.show_block(block)

    # Toasts and themes

    def toast(self, message: str, severity: SeverityLevel = "information", seconds: float = 5) -> None:
        self.notify(printable(message), severity=severity, timeout=seconds, markup=False)

    def _show_status(self, status: str) -> None:
        for screen in filter(None, (self.context, self.overlay)):
            screen.footer.show_status(status)

    def on_main_screen_failed(self, event: MainScreen.Failed) -> None:
        now, message = self.workspace.clock(), str(event.error)
        if abs(now - self._reported_at.get(message, math.inf)) > _REPEAT_AFTER_SECONDS:
            self._reported_at[message] = now
            self.toast(message, "error")

    def use_theme(self, name: str) -> None:
        self.palette = load_palette(name)
        self._apply_palette()
        for widget in (each for screen in self.screen_stack for each in screen.query(LineWidget)):
            widget.palette = self.palette
            widget.refresh()
        self.context.redraw()

    def _apply_palette(self) -> None:
        self.register_theme(theme := self.palette.textual_theme())
        self.theme = theme.name
