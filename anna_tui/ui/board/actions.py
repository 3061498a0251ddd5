"""What each action does on the board."""

from functools import partial

from anna_tui.errors import AnnaError
from anna_tui.machine.tmux import go_to_pane
from anna_tui.model.sessions import Session
from anna_tui.ui.board.screen import BoardScreen
from anna_tui.ui.host import Host
from anna_tui.ui.shared_actions.common import CommonActions
from anna_tui.ui.shared_actions.handoffs import HandoffActions
from anna_tui.ui.widgets.dialogs import Prompt
from anna_tui.ui.widgets.pane import cycled


def create(host: Host) -> "BoardActions":
    return BoardActions(host, BoardScreen(host))


class BoardActions(HandoffActions, CommonActions):
    screen: BoardScreen

    def action_down(self) -> None:
        self.screen.step(1)

    def action_up(self) -> None:
        self.screen.step(-1)

    async def action_next_pane(self, step: int = 1) -> None:
        screen = self.screen
        empty = [
            table for table in (screen.live, screen.earlier) if not table.rows and table is not screen.table
        ]
        screen.go_to(cycled([p for p in screen.keyed_panes.values() if p not in empty], screen.pane, step))

    async def action_previous_pane(self) -> None:
        await self.action_next_pane(-1)

    async def action_filter(self) -> None:
        screen, before = self.screen, self.screen.query_text
        narrow = partial(screen.call_next, screen.filter_by)
        await screen.app.push_screen(
            Prompt("Filter by title, project, branch, agent or status", before, narrow),
            lambda text: screen.filter_by(before if text is None else text),
        )

    async def action_open(self) -> None:
        await self._host.show_session(self._session.id)

    async def action_review(self) -> None:
        session, self.screen.will_resume = self._session, True
        await self._host.show_review(session.id)

    async def action_tmux_pane(self) -> None:
        """A sub-agent runs in its parent's pane."""
        session = self._session
        rows = (
            r for r in self.screen.board.live if any(e.session.id == session.id for e in (r, *r.subagents))
        )
        if not (row := next(rows, None)):
            raise AnnaError("That session has ended.")
        if remark := await go_to_pane(row.activity.pane):
            self._host.toast(remark, seconds=15)

    async def action_sessions(self) -> None:
        if self._host.has_context:
            await self._host.return_to_context()

    async def action_back(self) -> None:
        if self.screen.pane is self.screen.details:
            self.screen.go_to(self.screen.table)
        elif self.screen.query_text:
            self.screen.filter_by("")
        else:
            await self.action_sessions()

    async def action_quit(self) -> None:
        if self.screen.pane is self.screen.details:
            self.screen.go_to(self.screen.table)
        elif self._host.has_context:
            await self._host.return_to_context()
        else:
            self.screen.app.exit()

    async def _text_to_copy(self) -> str:
        return self._session.id

    def _session_to_hand_over(self) -> Session:
        return self._session

    @property
    def _session(self) -> Session:
        if not self.screen.session:
            raise AnnaError("There is no session here.")
        return self.screen.session
