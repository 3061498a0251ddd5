"""Showing a session's hand-over."""

import shlex

from anna_tui.model.findings import Line, Tone
from anna_tui.model.sessions import Session
from anna_tui.service.briefs.handoff import handoff_of
from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.widgets.confirmation import Confirmation


class HandoffActions(ScreenActions):
    async def action_handoff(self) -> None:
        session = self._session_to_hand_over()
        text = (await handoff_of(self._workspace, session)).text
        lines = [
            Line("To start another agent with this, run in the session's folder:", Tone.DIM),
            Line(f"  anna run --from {shlex.quote(session.id)} AGENT", Tone.HEADING),
            Line(),
            *map(Line, text.splitlines()),
        ]

        def copy(_: bool) -> None:
            self.screen.app.copy_to_clipboard(text)
            self._host.toast("Sent it to the terminal's clipboard. `anna handoff` prints it too.")

        await self._ask(Confirmation("Hand-over", lines, self._host.palette, "copies the text"), copy)

    def _session_to_hand_over(self) -> Session:
        return self._view.session
