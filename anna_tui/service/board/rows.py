"""Puts the board together: a row for each live session, and the list of those that have ended."""

import math
import os

from anna_tui.machine.repositories import branch_at
from anna_tui.model.board import Activity, Board, LiveRow, LiveStatus, SessionActivity
from anna_tui.service.board.activity import ActivityWatch, activities
from anna_tui.service.board.alerts import Assessor, limit_alerts
from anna_tui.service.board.order import ranked_activities
from anna_tui.service.board.work import WorkReader
from anna_tui.service.history.allowances import binding_allowance
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.service.sessions import all_sessions, budget_of, tree_order, turns_left
from anna_tui.service.workspace import Workspace
from anna_tui.store import backlogs, sessions

_RECHECK_SECONDS = 10.0  # for what changes without a word to the store, such as a branch or a file


class BoardReader:
    """Reads the board again and again. While nothing happens, that costs next to nothing."""

    def __init__(self, workspace: Workspace, project: str) -> None:
        self._workspace = workspace
        self._project = project
        self._watch = ActivityWatch(workspace)
        self._assessor = Assessor(workspace)
        self.work = WorkReader(workspace)
        self._board = Board([], [], 0)
        self._stamp: object = None
        self._checked_at = -math.inf

    async def read(self) -> Board:
        workspace, now = self._workspace, self._workspace.clock()
        stamp = await sessions.stamp(workspace.database)
        live, ended = self._board.live, self._board.ended
        has_changed = await self._watch.has_changed() or stamp != self._stamp
        is_due = has_changed or abs(now - self._checked_at) >= _RECHECK_SECONDS
        if await self._assessor.has_news() or is_due:
            live = await live_rows(workspace, self.work, self._assessor)
        if has_changed:
            shown = {each.session.id for row in live for each in (row, *row.subagents)}
            others = [each for each in await all_sessions(workspace) if each.id not in shown]
            ended = tree_order(others, self._project)
        if live is not self._board.live:
            self._stamp, self._checked_at = stamp, now
        self._board = Board(live, ended, await backlogs.largest(workspace.database, now))
        return self._board


async def live_rows(
    workspace: Workspace, work: WorkReader | None = None, assessor: Assessor | None = None
) -> list[LiveRow]:
    """The live main sessions, those that need the user first."""
    work, ranked, rows = work or WorkReader(workspace), await ranked_activities(workspace), []
    found = [session for session, _ in ranked]
    left = await turns_left(workspace, found)
    assessed = await (assessor or Assessor(workspace)).assess([SessionActivity(*each) for each in ranked])
    for session, activity in ranked:
        allowance = await binding_allowance(workspace, session)
        worktree, budget = checkout_of(session).root, budget_of(workspace, session).tokens
        _, *subagents = family = await work.family_of(session)
        doing = await activities(workspace, subagents) if subagents else {}
        row = LiveRow(
            session,
            activity,
            worktree=worktree or None,
            branch=branch_at(worktree) if os.path.isdir(worktree) else session.branch,  # noqa: PTH112
            context_share=session.context_tokens / budget if budget else None,
            turns_left=left[session.id],
            spending=await work.spending_of(family),
            allowance=allowance,
            subagents=tuple(
                SessionActivity(each, doing[each.id]) for each in subagents if _is_busy(doing.get(each.id))
            ),
            checks=assessed[session.id].checks,
            alerts=assessed[session.id].alerts + limit_alerts(allowance, workspace.clock()),
        )
        rows.append(row)
    return rows


def _is_busy(activity: Activity | None) -> bool:
    """A sub-agent that is done has ended, since nobody will prompt it again."""
    return activity is not None and activity.status is not LiveStatus.DONE
