"""The base of every screen that is not a dialog."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import ClassVar, Self

from textual.message import Message
from textual.screen import Screen

from anna_tui.errors import AnnaError
from anna_tui.service.workspace import Workspace
from anna_tui.ui.keymap import HINTS, Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.header import Footer
from anna_tui.ui.widgets.pane import Pane


class MainScreen(Screen[None]):
    NAME: ClassVar[str]
    """Its name in `keymap.SCREENS` and `keymap.HINTS`, and that of its package."""

    class Failed(Message):
        """Something failed that no key had asked for."""

        def __init__(self, error: AnnaError) -> None:
            super().__init__()
            self.error = error

    def __init__(self, workspace: Workspace, keymap: Keymap, palette: Palette) -> None:
        super().__init__()
        self.workspace = workspace
        self.keymap = keymap
        self.footer = Footer(keymap, palette, HINTS[self.NAME])
        self.keyed_panes: Mapping[str, Pane] = {}
        """The panes that have a key, by its action's id, in the order in which `next_pane` visits them."""
        self._catching_up = asyncio.Lock()
        self._is_behind = False

    @property
    def pane(self) -> Pane:
        """The pane that the keys move in."""
        raise NotImplementedError

    def go_to(self, pane: Pane) -> None:
        """Gives a pane the focus, on a screen that shows several."""

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        self.go_to(event.pane)

    async def reload(self) -> None:
        """Reads from the store what the screen shows."""
        raise NotImplementedError

    async def derive(self) -> None:
        """Brings the derived records that it shows up to date, before it opens."""

    async def load(self, last_visit: Self | None) -> None:
        """Fills the screen once it has opened. `last_visit` is the same screen as it was last left."""
        await self.reload()

    async def show_changes(self) -> None:
        """Follows a change to the store, by any process."""
        await self.reload()

    async def follow(self, *, has_moved: bool) -> None:
        """Follows what can change without a write to the store. `has_moved` is whether a live session has."""

    def tick(self) -> None:
        """Moves the clocks on."""

    def catch_up(self, load: Callable[[], Awaitable[None]]) -> None:
        """Starts the screen's slow load. Changes never interrupt it, and any number lead to one more."""

        async def in_turn() -> None:
            async with self._catching_up:
                self._is_behind = False
                await self.report_failure(load())

        if not self._is_behind:
            self._is_behind = True
            self.run_worker(in_turn)  # type: ignore[arg-type]

    async def report_failure(self, work: Awaitable[None]) -> None:
        """Awaits the work. If it fails, the user gets a toast and the caller goes on."""
        try:
            await work
        except AnnaError as error:
            self.post_message(self.Failed(error))
