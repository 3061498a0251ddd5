"""The table of derivers, and the loop that brings derived data up to date with the stored blocks."""

from collections.abc import Sequence

from anna_tui.service.derive import actions, blame, decisions, memory, state
from anna_tui.service.derive.copies import settle_copies
from anna_tui.service.derive.deriver import Deriver, idle_before
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import cursors, sessions
from anna_tui.store.cursors import Cursor
from anna_tui.store.memory import checkouts

DERIVERS = (
    Deriver("memory", 5, memory.step, cursors.MEMORY, blame.update_blame),
    Deriver("state", 6, state.step, cursors.STATE, lambda workspace, _: state.archive_idle(workspace)),
    Deriver("decisions", 3, decisions.step, cursors.DECISIONS, decisions.across_sessions),
    Deriver("actions", 1, actions.step, cursors.ACTIONS),
)
"""The derivers, in the order in which they run. The others read what memory has found."""


async def derive(
    workspace: Workspace,
    *,
    session: str | None = None,
    project: str | None = None,
    batch: Sequence[str] | None = None,
    only: str | None = None,
    across_sessions: bool = True,
) -> None:
    """Brings derived data up to date, for a session, a project, a batch of sessions or the whole store.

    Only what is new is read, and any number of processes may do it at once. `only` names a single deriver.
    Work across sessions, such as blame, covers the project of a `session`, and every project after a `batch`.
    An import puts it off until all files are in, since they come in any order and blame goes by time.
    """
    if session is not None:
        if not (found := await sessions.get(workspace.database, session, workspace.clock())):
            return
        batch, project = [session], memory_of(found)
    if (affected := await settle_copies(workspace, batch, project)) and batch is not None:
        batch = list(dict.fromkeys([*batch, *affected]))
    for deriver in [_named(only)] if only else DERIVERS:
        for session_id in await _stale(workspace, deriver, batch, project):
            await _advance(workspace, deriver, session_id)
        if across_sessions and deriver.across_sessions:
            await deriver.across_sessions(workspace, project)


async def rebuild(workspace: Workspace, project: str) -> None:
    """Derives a project's memory again from its first block. The user's corrections stay."""
    database = workspace.database
    async with database.transaction():
        await checkouts.forget(database, await checkouts.sessions_of(database, project))
    await derive(workspace, project=project, only="memory")


async def unfinished_sessions(workspace: Workspace) -> list[str]:
    """The sessions that the last deriver has yet to reach, such as those of an import that was killed."""
    return await _stale(workspace, DERIVERS[-1])


async def stale_sessions(workspace: Workspace, name: str, among: Sequence[str]) -> list[str]:
    """Those of the sessions that a deriver has yet to read to their end."""
    return await _stale(workspace, _named(name), among)


async def current_cursor(workspace: Workspace, name: str, session_id: str) -> Cursor | None:
    """A deriver's cursor in a session, unless it is from another version of its rules."""
    deriver = _named(name)
    cursor = await cursors.get(workspace.database, deriver.cursors, session_id)
    return cursor if cursor and cursor.version == deriver.version else None


def _named(name: str) -> Deriver:
    return {deriver.name: deriver for deriver in DERIVERS}[name]


async def _stale(
    workspace: Workspace, deriver: Deriver, among: Sequence[str] | None = None, project: str | None = None
) -> list[str]:
    database, idle = workspace.database, idle_before(workspace)
    return await cursors.stale_sessions(
        database, deriver.cursors, deriver.version, idle, among=among, project=project
    )


async def _advance(workspace: Workspace, deriver: Deriver, session_id: str) -> None:
    """Repeats the deriver's step until it has read the session to its end."""
    database, first = workspace.database, DERIVERS[0]
    while True:
        async with database.transaction(write=False):
            session = await sessions.get(database, session_id, workspace.clock())
            before = await cursors.get(database, deriver.cursors, session_id)
            if not (session and await _stale(workspace, deriver, [session_id])):
                return
            awaits_memory = deriver is not first and await _stale(workspace, first, [session_id])
        if awaits_memory:  # checked for this very revision, since another process may be recording
            await _advance(workspace, first, session_id)
            continue
        start = before if before and before.version == deriver.version else Cursor(deriver.version)
        if not (save := await deriver.step(workspace, session, start)):
            return
        async with database.transaction():
            is_forgotten = not await sessions.get(database, session_id, workspace.clock())
            if is_forgotten or await cursors.get(database, deriver.cursors, session_id) != before:
                continue  # another process was quicker
            await save()
            reached = await cursors.get(database, deriver.cursors, session_id)
        if reached and reached.revision is not None:
            return
