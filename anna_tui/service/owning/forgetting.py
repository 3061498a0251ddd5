"""Removes a session, a project or whatever is older than a date, for good."""

from datetime import datetime

from msgspec import Struct

from anna_tui.errors import AnnaError
from anna_tui.service.deriving import connect_sessions, derive
from anna_tui.service.searching import update_index
from anna_tui.service.workspace import Workspace
from anna_tui.store import forgotten, leases
from anna_tui.store.database import StoreError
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


def parse_date(text: str) -> float:
    """In the user's time zone, unless it names another."""
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise AnnaError(f"{text!r} is not a date. Write it as 2026-03-01 or 2026-03-01T18:30.") from None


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
        neighbours = await erasing.erase(database, loss.sessions, target.project, target.before)
        await forgotten.add(database, "session", loss.sessions, now)
        if target.project:
            await forgotten.add(database, "project", [target.project], now)
        if target.before:
            await forgotten.add(database, "everything", [""], min(target.before, now))
    try:
        await compact(workspace)
    finally:
        for session_id in neighbours:
            await derive(workspace, session_id)
        await connect_sessions(workspace)
        await update_index(database)
    return loss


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
