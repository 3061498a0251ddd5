"""Removes a session, a project or whatever is older than a date, for good."""

from collections.abc import Iterable

from msgspec import Struct

from anna_tui.context.models import binds_thinking, claude_version
from anna_tui.display import moment, plural
from anna_tui.errors import AnnaError, StoreError
from anna_tui.model.rewrites import BINDING_KEY, Effect, Rewrite
from anna_tui.service.deriving import connect_sessions, derive
from anna_tui.service.history.learning import learn
from anna_tui.service.searching import update_index
from anna_tui.service.workspace import Workspace
from anna_tui.store import forgotten, leases, rewrites
from anna_tui.store.owning import erasing


class Target(Struct, frozen=True):
    """Give one of them."""

    session_id: str | None = None
    project: str | None = None
    before: float | None = None


class Loss(Struct, frozen=True):
    sessions: list[str]
    decisions: int
    live: list[str]
    """Those of the sessions that an agent is still working in."""
    spanning: int
    """Sessions that began before the date and went on after it, and so stay whole."""


def described(loss: Loss, target: Target) -> str:
    named = f" ({target.session_id[:8]})" if target.session_id else ""
    records = f"{plural(len(loss.sessions), 'session')}{named} and {plural(loss.decisions, 'decision')}"
    return f"{records}, with all other history before {moment(target.before)}" if target.before else records


def live_warning(loss: Loss) -> str:
    return f"{plural(len(loss.live), 'session')} still running will lose anna's pins and changes."


async def loss_of(workspace: Workspace, target: Target) -> Loss:
    """What `forget` would remove."""
    database = workspace.database
    ids = await erasing.chosen_sessions(database, target.session_id, target.project, target.before)
    return Loss(
        ids,
        await erasing.count_decisions(database, ids, target.project, target.before),
        sorted((await leases.live_sessions(database, workspace.clock())).intersection(ids)),
        await erasing.count_spanning(database, target.before),
    )


async def forget(workspace: Workspace, target: Target) -> Loss:
    database, now = workspace.database, workspace.clock()
    async with database.transaction():
        loss = await loss_of(workspace, target)
        thinkers = await erasing.steered_thinkers(database, loss.live)
        neighbours = await erasing.erase(database, loss.sessions, target.project, target.before)
        # Without anna's changes, the provider refuses their history unless it may leave thinking out.
        for session_id, model in thinkers.items():
            if claude_version(model) and binds_thinking(model):
                await rewrites.add(database, session_id, [Rewrite(BINDING_KEY, Effect.BIND)], now)
        await forgotten.add(database, "session", loss.sessions, now)
        if target.project:
            await forgotten.add(database, "project", [target.project], now)
        if target.before:
            await forgotten.add(database, "everything", [""], min(target.before, now))
    try:
        await _tidy_up(workspace, neighbours)
    except AnnaError as error:
        raise AnnaError(
            f"Forgot {described(loss, target)}, but did not finish tidying up. {error}"
        ) from error
    return loss


async def _tidy_up(workspace: Workspace, neighbours: Iterable[str]) -> None:
    try:
        for session_id in neighbours:
            await derive(workspace, session_id)
        await connect_sessions(workspace)
        await learn(workspace, afresh=True)
        await update_index(workspace.database)
    finally:
        await compact(workspace)


async def compact(workspace: Workspace) -> None:
    """Leaves nothing of deleted rows in the store's files."""
    try:
        cause = None if await erasing.compact(workspace.database) else "another program is reading it"
    except StoreError as error:
        cause = str(error.__cause__)
    if cause:
        raise AnnaError(
            f"Deleted rows may still be in the store's free pages: {cause}."
            " Once that is mended, run `anna doctor --compact`."
        )
