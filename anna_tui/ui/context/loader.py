"""Fills the panes that the first frame can do without: the detail, memory and the latest actions."""

import asyncio

from anna_tui.agents.registry import PROFILES
from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.model.actions import ActionFilter
from anna_tui.model.findings import Line, Tone
from anna_tui.model.parts import Role
from anna_tui.model.reviews import Review
from anna_tui.model.sessions import Session
from anna_tui.model.views import ContextView
from anna_tui.service.context import blocks
from anna_tui.service.history.queries import history_page
from anna_tui.service.history.recommendations import advice_for_block, advice_for_session
from anna_tui.service.reports import pages
from anna_tui.service.reviews.queries import Reviewer
from anna_tui.service.workspace import Workspace, storage_statement
from anna_tui.ui.context.banner import Banner
from anna_tui.ui.context.detail_tabs import Detail
from anna_tui.ui.context.layout import PaneLayout
from anna_tui.ui.context.rows import Row

_DETAIL_DELAY = 0.06  # seconds; longer than a held key's repeat, so that the list moves alone
_FIRST, _SECOND, *_OTHERS = (profile.command for profile in PROFILES)
_WELCOME = f"""No sessions yet. In another terminal, start an agent through anna:

    anna run {_FIRST}
    anna run {_SECOND}        (or {", ".join(_OTHERS)})

Its context appears here at its first request. So do the transcripts that your agents already have, \
as anna finds them. To look around first, quit and try `anna demo`.

"""


class PaneLoader:
    def __init__(self, workspace: Workspace, panes: PaneLayout, banner: Banner) -> None:
        self._workspace = workspace
        self._panes = panes
        self._banner = banner
        self.has_memory = False
        """Whether memory has been brought up to date, without which it is not shown."""
        self._reviewer = Reviewer(workspace)
        self.review: Review | None = None

    async def load_review(self, session: Session) -> None:
        if self.has_memory:
            self.review = await self._reviewer.review(session)

    async def load_memory(self, session: Session) -> None:
        if self.review and self.review.session.id == session.id:
            panes, own = self._panes, ActionFilter(session_id=session.id)
            panes.memory.show_page(await pages.pane_page(self._workspace, self.review, panes.memory.tab))
            panes.actions.show((await history_page(self._workspace, own)).actions, "No actions yet.")
            self._banner.show_advice(await advice_for_session(self._workspace, session.id))

    async def load_detail(self, view: ContextView | None, *, is_filtered: bool) -> None:
        row, pane = self._panes.zone.row, self._panes.detail
        if not view:
            return pane.show(_WELCOME + storage_statement(self._workspace))
        if not row:
            return pane.show(
                "Nothing in this zone matches the filter." if is_filtered else "This zone is empty."
            )
        await asyncio.sleep(_DETAIL_DELAY)
        self._panes.zone.relabel()
        try:
            bodies = [await blocks.read_block(self._workspace, entry.block) for entry in row.members]
            original = (await blocks.versions_of(self._workspace, row.subject.block))[0].text
            return pane.show(Detail(row, view, bodies, original, await self._remarks_on(view.session, row)))
        except AnnaError as error:  # or it would go on showing the block before
            return pane.show(printable(str(error)))

    async def _remarks_on(self, session: Session, row: Row) -> list[Line]:
        if not self.has_memory or row.lead.block.role is Role.SYSTEM:
            return []
        remarks = await pages.remarks_on(self._workspace, session, [entry.block.id for entry in row.members])
        advice = await advice_for_block(self._workspace, row.subject.block)
        return remarks + [Line(each.text, Tone.HEADING) for each in advice]
