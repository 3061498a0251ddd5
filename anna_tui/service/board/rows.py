"""Puts the board together: a row for each live session, and the list of those that have ended."""

import math
import os

from msgspec.structs import replace

from anna_tui.machine.repositories import branch_at
from anna_tui.model.board import Board, LiveActivity, LiveRow, LiveStatus, SessionActivity
from anna_tui.service.board.activity import activities
from anna_tui.service.board.alerts import Assessor, limit_alerts
from anna_tui.service.board.order import ranked_activities
from anna_tui.service.board.work import WorkReader
from anna_tui.service.history.allowances import binding_allowance
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.service.sessions import all_sessions, budget_of, tree_order, turns_left
from anna_tui.service.workspace import Workspace
from anna_tui.store import backlogs, sessions

_RECHECK_SECONDS = 10.0  # for what changes without a word to the store, such as a branch or a commit


class BoardReader:
    """Reads the board again and again, working out only what may have changed."""

    def __init__(self, workspace: Workspace, project: str) -> None:
        self._workspace = workspace
        self._project = project
        self._assessor = Assessor(workspace)
        self.work = WorkReader(workspace)
        self._board = Board([], [], 0)
        self._stamp: object = None
        self._checked_at = -math.inf

    async def read(self, *, has_moved: bool = True) -> Board:
        """`has_moved` is what an `ActivityWatch` says. The interface polls one anyway."""
        workspace, now = self._workspace, self._workspace.clock()
        live, ended = self._board.live, self._board.ended
        stamp, has_news = await sessions.stamp(workspace.database), await self._assessor.has_news()
        has_reset = any(row.allowance and row.allowance.has_reset(now) for row in live)
        if has_moved or has_reset or stamp != self._stamp:
            live = await _recorded_rows(workspace, self.work)
            shown = {each.session.id for row in live for each in (row, *row.subagents)}
            others = [each for each in await all_sessions(workspace) if each.id not in shown]
            ended = tree_order(others, self._project)
        if live is not self._board.live or has_news or abs(now - self._checked_at) >= _RECHECK_SECONDS:
            live, self._checked_at = await _assessed(workspace, live, self._assessor), now
        self._board, self._stamp = Board(live, ended, await backlogs.largest(workspace.database, now)), stamp
        return self._board


async def live_rows(workspace: Workspace) -> list[LiveRow]:
    """The live main sessions, those that need the user first."""
    rows = await _recorded_rows(workspace, WorkReader(workspace))
    return await _assessed(workspace, rows, Assessor(workspace))


async def _recorded_rows(workspace: Workspace, work: WorkReader) -> list[LiveRow]:
    """The rows, with what changes only when a session does."""
    ranked, rows = await ranked_activities(workspace), []
    left = await turns_left(workspace, [session for session, _ in ranked])
    families = {session.id: await work.family_of(session) for session, _ in ranked}
    doing = await activities(workspace, [each for family in families.values() for each in family[1:]])
    for session, activity in ranked:
        budget, family = budget_of(workspace, session).tokens, families[session.id]
        busy = (each for each in family[1:] if _is_busy(doing.get(each.id)))
        row = LiveRow(
            session,
            activity,
            worktree=checkout_of(session).root or None,
            branch=session.branch,
            context_share=session.context_tokens / budget if budget else None,
            turns_left=left[session.id],
            spending=await work.spending_of(family),
            allowance=await binding_allowance(workspace, session),
            subagents=tuple(SessionActivity(each, doing[each.id]) for each in busy),
        )
        rows.append(row)
    return rows


async def _assessed(workspace: Workspace, rows: list[LiveRow], assessor: Assessor) -> list[LiveRow]:
    """The rows, with what also depends on their working trees."""
    found = await assessor.assess(rows)
    branches = {top: branch_at(top) for top in {row.worktree for row in rows} if top and os.path.isdir(top)}  # noqa: PTH112
    return [
        replace(
            row,
            branch=branches.get(row.worktree or "", row.branch),
            checks=found[row.session.id].checks,
            alerts=found[row.session.id].alerts + limit_alerts(row.allowance, workspace.clock()),
        )
        for row in rows
    ]


def _is_busy(activity: LiveActivity | None) -> bool:
    """A sub-agent that is done has ended, since nobody will prompt it again."""
    return activity is not None and activity.status is not LiveStatus.DONE
