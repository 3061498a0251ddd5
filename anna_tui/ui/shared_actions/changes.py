"""How any screen changes what a session's requests carry."""

from anna_tui.model.sessions import Session
from anna_tui.service.history.habits import learn_from_directives
from anna_tui.service.steering import changes
from anna_tui.service.steering.changes import Proposal
from anna_tui.steering.directives import describe
from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.widgets.dialogs import Prompt
from anna_tui.ui.widgets.price_dialog import PriceDialog


class ChangeActions(ScreenActions):
    async def _ask_for_note(self, session: Session) -> None:
        async def add(text: str) -> None:
            warnings = await changes.add_note(self._workspace, session, text)
            await self._done("The note goes out with the next request.", warnings)

        await self._ask(Prompt("A note for the model"), add)

    async def _offer(self, proposal: Proposal, *, can_wait: bool = True) -> None:
        async def commit(waits: bool) -> None:
            await changes.commit(self._workspace, proposal, waits=waits)
            await self._committed(proposal, waits)

        await self._ask(PriceDialog(proposal, self._host.palette, can_wait=can_wait), commit)

    async def _committed(self, proposal: Proposal, waits: bool) -> None:
        await learn_from_directives(self._workspace)  # so that the banner can offer to do it always
        timing = "at the next free moment" if waits else "with the next request"
        is_in_view = self.screen.NAME == "context" and self._view.session.id == proposal.session.id
        undo = self._host.keymap.key("undo") + ("" if is_in_view else " in the session's context")
        await self._done(f"Will {describe(proposal.directives)} {timing}. {undo} undoes it.")
