"""The base of a screen's actions: how they are performed, ask the user, and fail."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from inspect import isawaitable
from typing import TypeVar, cast

from textual.screen import ModalScreen

from anna_tui.errors import AnnaError, StoreError
from anna_tui.model.views import ContextView
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.ui.host import Host
from anna_tui.ui.keymap import SCREENS
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Choice, Chooser, Prompt
from anna_tui.ui.widgets.screen import MainScreen

Answer = TypeVar("Answer")


def open_project(host: Host) -> str:
    """The project of the open session, or else of the working folder."""
    return memory_of(host.view.session) if host.view else host.project


class ScreenActions:
    """Has a method `action_ID` for each action of its screen, but those that go to a screen or a pane."""

    def __init__(self, host: Host, screen: MainScreen) -> None:
        self.screen = screen
        self._host = host
        self._workspace = host.workspace

    async def perform(self, action_id: str) -> None:
        self._host.key_log.begin(action_id)
        if method := getattr(self, f"action_{action_id}", None):
            await self._attempt(method)
        elif action_id == self.screen.NAME:
            await self._attempt(self._host.go_back)
        elif action_id in SCREENS:
            await self._attempt(partial(self._host.open_screen, action_id))
        else:
            self.screen.go_to(self.screen.keyed_panes[action_id])

    @property
    def _view(self) -> ContextView:
        if not self._host.view:
            raise AnnaError("There is no session yet.")
        return self._host.view

    def _records_at_hand(self) -> list[str]:
        """The ids of the records that the cursor is on or in, the nearest first."""
        return []

    def _nearest(self, *prefixes: str) -> str | None:
        return next((each for each in self._records_at_hand() if each.startswith(prefixes)), None)

    async def _ask(self, dialog: ModalScreen[Answer | None], then: Callable[[Answer], object]) -> None:
        """Opens a dialog and returns at once. `then` gets the answer, unless the user cancels."""

        async def answered(answer: Answer | None) -> None:
            if answer is None:
                return
            failure = await self._attempt(partial(then, answer))
            if isinstance(failure, StoreError) and isinstance(dialog, Prompt):  # what was typed is not lost
                await self._ask(cast("ModalScreen[Answer | None]", dialog.after_failure(str(answer))), then)

        await self.screen.app.push_screen(dialog, answered)

    async def _choose(
        self,
        title: str,
        choices: list[Choice[Answer]],
        then: Callable[[Answer], object],
        *,
        empty: str = "",
        start: object = None,
    ) -> None:
        await self._ask(Chooser(title, choices, self._host.palette, empty, start), then)

    async def _choose_option(
        self, title: str, options: Iterable[tuple[Answer, str, str]], then: Callable[[Answer], object]
    ) -> None:
        """Offers options, each as its value, its name and what it means."""
        await self._choose(title, menus.options(options, self._host.palette), then)

    async def _done(self, message: str, warnings: Sequence[str] = ()) -> None:
        """Confirms a change, and shows the context as it now is."""
        self._host.toast(" ".join([message, *warnings]), "warning" if warnings else "information")
        await self._host.reload_context()

    async def _attempt(self, action: Callable[[], Awaitable[object] | object]) -> AnnaError | None:
        """Runs an action. A failure is shown to the user, and returned."""
        try:
            if isawaitable(result := action()):
                await result
        except AnnaError as error:
            self._host.key_log.fail()
            self._host.toast(str(error), "error")
            return error
        return None
