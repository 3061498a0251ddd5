"""Commands that move within whichever pane has the focus, on any screen."""

from anna_tui.ui.shared_actions.base import CommandGroup
from anna_tui.ui.widgets.pane import END, Pane


class Moving(CommandGroup):
    @property
    def _pane(self) -> Pane:
        return self._board.pane

    async def action_next_pane(self, step: int = 1) -> None:
        raise NotImplementedError

    async def action_previous_pane(self) -> None:
        await self.action_next_pane(-1)

    async def action_next_tab(self, step: int = 1) -> None:
        raise NotImplementedError

    async def action_previous_tab(self) -> None:
        await self.action_next_tab(-1)

    def action_down(self) -> None:
        self._pane.move(1)

    def action_up(self) -> None:
        self._pane.move(-1)

    def action_page_down(self) -> None:
        self._pane.move(max(1, self._pane.size.height // 2))

    def action_page_up(self) -> None:
        self._pane.move(-max(1, self._pane.size.height // 2))

    def action_top(self) -> None:
        self._pane.move(-END)

    def action_bottom(self) -> None:
        self._pane.move(END)
