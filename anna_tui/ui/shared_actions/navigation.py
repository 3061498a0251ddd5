"""Actions that move within whichever pane has the focus, and between panes and tabs."""

from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.widgets.pane import END


class NavigationActions(ScreenActions):
    def action_down(self) -> None:
        self.screen.pane.move(1)

    def action_up(self) -> None:
        self.screen.pane.move(-1)

    def action_page_down(self) -> None:
        self.screen.pane.move(max(1, self.screen.pane.size.height // 2))

    def action_page_up(self) -> None:
        self.screen.pane.move(-max(1, self.screen.pane.size.height // 2))

    def action_top(self) -> None:
        self.screen.pane.move(-END)

    def action_bottom(self) -> None:
        self.screen.pane.move(END)


class TabActions(ScreenActions):
    """For a screen with several panes or tabs, which says how to step through each."""

    async def action_next_pane(self, step: int = 1) -> None:
        raise NotImplementedError

    async def action_previous_pane(self) -> None:
        await self.action_next_pane(-1)

    async def action_next_tab(self, step: int = 1) -> None:
        raise NotImplementedError

    async def action_previous_tab(self) -> None:
        await self.action_next_tab(-1)
