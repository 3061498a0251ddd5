"""Removes a session, a project or whatever is older than a date, for good."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from anna_tui.context.models import binds_thinking, claude_version
from anna_tui.display import moment, plural
from anna_tui.errors import AnnaError, StoreError
from anna_tui.machine.repositories import repository_at
from anna_tui.model.rewrites import BINDING_KEY, Effect, Rewrite
from anna_tui.service.derive.registry import derive
from anna_tui.service.history.habits import learn
from anna_tui.service.projects.identity import follow, last_seen_in, with_fragments
from anna_tui.service.recording.openings import forget_openings
from anna_tui.service.search import update_index
from anna_tui.service.snapshots import erase_unused_snapshots
from anna_tui.service.workspace import Workspace
from anna_tui.store import forgotten, leases, projects, rewrites
from anna_tui.store.data import erase
from anna_tui.store.database import Database


class Target(Struct, frozen=True):
    """What to forget: a session, a project, or all before a time. Give one of them."""

    session_id: str | None = None
    project: str | None = None
    """The project's id."""
    before: float | None = None


class Loss(Struct, frozen=True):
    sessions: list[str]
    decisions: int
    live: list[str]
    """The sessions among them that an agent is still working in."""
    spanning: int
    """Sessions that began before the date and went on after it, and so stay whole."""


def described(loss: Loss, target: Target) -> str:
    named = f" ({target.session_id[:8]})" if target.session_id else ""
    records = f"{plural(len(loss.sessions), 'session')}{named} and {plural(loss.decisions, 'decision')}"
    return f"{records}, with all other history before {moment(target.before)}" if target.before else records


def live_warning(loss: Loss) -> str:
    return f"{plural(len(loss.live), 'session')} still running will lose anna's pins and changes."


async def project_to_forget(workspace: Workspace, folder: str) -> str:
    """The id of the folder's project or, if that is not stored, of one that was there and has vanished."""
    database = workspace.database
    place = await follow(database, folder)
    project = place.project
    if place.site.is_gone and project.folder not in (folder, place.site.folder):  # perhaps a typing error
        raise AnnaError(f"{folder} is not there. To forget all of the project {project.folder}, name that.")
    if await projects.get(database, project.id):
        return project.id
    return next(iter(await last_seen_in(database, project.folder)), project).id


async def loss_of(workspace: Workspace, target: Target) -> Loss:
    """What `forget` would remove."""
    database = workspace.database
    project_ids = await _project_ids(database, target)
    ids = await erase.chosen_sessions(database, target.session_id, project_ids, target.before)
    return Loss(
        ids,
        await erase.count_decisions(database, ids, project_ids, target.before),
        sorted((await leases.live_sessions(database, workspace.clock())).intersection(ids)),
        await erase.count_spanning(database, target.before),
    )


async def forget(workspace: Workspace, target: Target) -> Loss:
    database, now = workspace.database, workspace.clock()
    async with database.transaction():
        loss = await loss_of(workspace, target)
        with_thinking = await erase.steered_with_thinking(database, loss.live)
        project_ids = await _project_ids(database, target)
        for project in project_ids:
            await forgotten.add(database, "project", await _names_of(database, project), now)
        await forget_openings(database, loss.sessions)
        neighbours = await erase.erase(database, loss.sessions, project_ids, target.before)
        # Without anna's changes, the provider refuses their history unless it may leave thinking out.
        for session_id, model in with_thinking.items():
            if claude_version(model) and binds_thinking(model):
                await rewrites.add(database, session_id, [Rewrite(BINDING_KEY, Effect.BIND)], now)
        await forgotten.add(database, "session", loss.sessions, now)
        if target.before:
            await forgotten.add(database, "everything", [""], min(target.before, now))
    try:
        await _tidy_up(workspace, neighbours)
    except AnnaError as error:
        raise AnnaError(
            f"Forgot {described(loss, target)}, but did not finish tidying up. {error}"
        ) from error
    return loss


async def _project_ids(database: Database, target: Target) -> list[str]:
    return await with_fragments(database, target.project) if target.project else []


async def _names_of(database: Database, project: str) -> list[str]:
    """The names by which a transcript could bring a project back."""
    stored, folder = await projects.get(database, project), await projects.folder_of(database, project)
    trees = await projects.worktrees(database, project) if stored and stored.repository else {}
    repository = stored.repository if stored else repository_at(Path(folder))
    return [project, folder, *map(forgotten.tree_name, trees), *(repository.marks if repository else ())]


async def _tidy_up(workspace: Workspace, neighbours: Iterable[str]) -> None:
    try:
        await derive(workspace, batch=list(neighbours))
        await learn(workspace, afresh=True)
        await update_index(workspace.database)
    finally:
        await compact(workspace)


async def compact(workspace: Workspace) -> None:
    """Rewrites the store's files, so that nothing of deleted rows or their snapshots is left in them."""
    try:
        await _vacuum(workspace)
    finally:
        await erase_unused_snapshots(workspace)


async def _vacuum(workspace: Workspace) -> None:
    try:
        cause = None if await workspace.database.vacuum() else "another program is reading it"
    except StoreError as error:
        cause = str(error.__cause__)
    if cause:
        raise AnnaError(
            f"Deleted rows may still be in the store's free pages: {cause}."
            " Once that is mended, run `anna doctor --compact`."
        )
