"""What all commands have to hand: the screen, a way to ask, and a way to fail."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING, TypeVar, cast

from textual.screen import ModalScreen

from anna_tui.errors import AnnaError, StoreError
from anna_tui.model.views import ContextView
from anna_tui.ui.context.screen import ContextScreen
from anna_tui.ui.widgets.dialogs import Choice, Chooser, Prompt

if TYPE_CHECKING:
    from anna_tui.ui.app import AnnaApp

Answer = TypeVar("Answer")


class CommandGroup:
    def __init__(self, app: "AnnaApp", screen: ContextScreen) -> None:
        self._app = app
        self._screen = screen
        self._board = screen.board
        self._workspace = screen.workspace

    async def perform(self, action_id: str) -> None:
        """A key that means nothing on this screen does nothing."""
        if action := getattr(self, f"action_{action_id}", None):
            self._app.usage.begin(action_id)
            await self._attempt(action)

    async def _choose(
        self, title: str, choices: list[Choice[Answer]], then: Callable[[Answer], object]
    ) -> None:
        await self._ask(Chooser(title, choices, self._app.palette), then)

    async def _ask(self, dialog: ModalScreen[Answer | None], then: Callable[[Answer], object]) -> None:
        async def answered(answer: Answer | None) -> None:
            if answer is None:
                return
            failure = await self._attempt(partial(then, answer))
            if isinstance(failure, StoreError) and isinstance(dialog, Prompt):  # what was typed is not lost
                await self._ask(cast("ModalScreen[Answer | None]", dialog.after_failure(str(answer))), then)

        await self._app.push_screen(dialog, answered)

    async def _done(self, message: str, warnings: Sequence[str] = ()) -> None:
        self._app.tell(" ".join([message, *warnings]), "warning" if warnings else "information")
        self._board.deselect()
        await self._screen.reload()

    async def _attempt(self, action: Callable[[], Awaitable[object] | object]) -> AnnaError | None:
        """A failure is told to the user, and returned."""
        try:
            if isawaitable(result := action()):
                await result
        except AnnaError as error:
            self._app.usage.fail()
            self._app.tell(str(error), "error")
            return error
        return None

    @property
    def _view(self) -> ContextView:
        if not self._screen.view:
            raise AnnaError("There is no session yet.")
        return self._screen.view

    @property
    def _turn(self) -> int:
        """The context as it stands counts as the turn after the last."""
        return self._view.turn or self._view.now + 1
