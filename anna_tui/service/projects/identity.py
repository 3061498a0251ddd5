"""Decides which project a folder belongs to, and follows a repository when it moves."""

import math
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import StoreError
from anna_tui.machine.projects import Site, site_of
from anna_tui.machine.repositories import find_repository, linked_worktrees, repository_at
from anna_tui.model.projects import Project, Repository, first_folder, project_id
from anna_tui.store import projects
from anna_tui.store.database import Database


class ProjectLocation(Struct, frozen=True):
    project: Project
    """The project as it is now. It need not be stored."""
    root: str
    """The top of the working tree, as an agent there spells it."""
    site: Site


async def place_of(database: Database, folder: str, at: float = math.inf) -> ProjectLocation:
    """Where work in a folder belongs, now or at an earlier time. It only reads, so it waits for no lock."""
    site = site_of(folder)
    unused_id = await _unused_id(database, site.folder)
    if site.is_gone or not site.repository:
        for project in await projects.at(database, (site.folder, folder)):
            if not project.repository:
                current = project if site.is_gone else replace(project, missing_since=None)
                return ProjectLocation(current, site.root, site)
    if place := await _in_repository(database, site, at):
        return place
    new = Project(unused_id, site.folder, None, time.time() if site.is_gone else None)
    return ProjectLocation(new, site.root, site)


async def follow(database: Database, folder: str) -> ProjectLocation:
    """Locates a folder, and notes what has changed about its project if that is stored, such as a move."""
    place = await place_of(database, folder)
    if (stored := await projects.get(database, place.project.id)) and (
        stored != place.project or await _new_worktrees(database, place)
    ):
        with suppress(StoreError):  # a store that takes no writes can still be read
            async with database.transaction():
                place = await place_of(database, folder)
                if await projects.get(database, place.project.id):
                    await _save(database, place)
    return place


async def register(database: Database, folder: str, at: float = math.inf) -> ProjectLocation:
    """Locates a folder that is about to have a record, and stores its project. Needs a transaction."""
    place = await place_of(database, folder, at)
    await _save(database, place)
    return place


async def ensure_stored(database: Database, project: str) -> None:
    """Stores the project with that id, which is about to have a record. Needs a transaction."""
    if not await projects.get(database, project) and Path(folder := first_folder(project)).is_absolute():
        place = await place_of(database, folder)
        if place.project.id == project:
            await _save(database, place)
        else:
            await projects.save(database, Project(project, folder))


async def examine_stored(database: Database) -> None:
    """Notes the repositories of projects that are stored by their folders alone, before they can move."""
    if not await projects.unexamined(database):
        return
    async with database.transaction():
        for project in await projects.unexamined(database):
            site = site_of(project.folder)
            if repository := repository_at(Path(project.folder)):
                project = replace(project, repository=replace(repository, folder=project.folder))
            elif site.is_gone:
                project = replace(project, missing_since=time.time())
            await projects.save(database, project)
            if repository:
                worktrees = await _new_worktrees(database, ProjectLocation(project, site.root, site))
                await projects.add_worktrees(database, project.id, worktrees)


async def last_seen_in(database: Database, folder: str) -> list[Project]:
    """The stored projects whose folder this is, after following any that was renamed."""
    for project in await projects.at(database, [folder]):
        if project.repository and (found := find_repository(project.repository)) and found.folder != folder:
            await projects.save(database, _updated(project, found))
            await projects.add_worktrees(database, project.id, {found.folder: True})
    return await projects.at(database, [folder])


async def with_fragments(database: Database, project: str) -> list[str]:
    """A project's id, and those of its folders that became projects because they were gone when first met."""
    stored, folder = await projects.get(database, project), await projects.folder_of(database, project)
    own_folders = set(linked_worktrees(Path(folder)))
    if stored and not stored.repository and site_of(folder).is_gone:  # it may have been a repository
        own_folders.add(folder)
    found = [project]
    for other in await projects.without_repository(database):
        if other.id != project and (site := site_of(other.folder)).is_gone:
            around = await _in_repository(database, site, math.inf)
            is_own = around.project.id == project if around else own_folders & {*site.lost_folders}
            if is_own:
                found.append(other.id)
    return found


async def _in_repository(database: Database, site: Site, at: float) -> ProjectLocation | None:
    for folder in site.lost_folders:
        if known := await projects.with_worktree(database, folder):
            return ProjectLocation(_existing_at(known, at), folder, site)
    if not (site.repository and site.top):
        return None
    project = await _project_for(database, site.repository)
    if site.repository.created > at:  # the work was done before this repository was made
        project = _existing_at([project, *await projects.with_worktree(database, site.top)], at)
    return ProjectLocation(project, site.root, site)


def _existing_at(candidates: list[Project], at: float) -> Project:
    existing = (each for each in candidates if each.repository and each.repository.created <= at)
    return next(existing, candidates[0])


async def _project_for(database: Database, found: Repository) -> Project:
    def strength(project: Project) -> tuple[bool, bool, bool]:
        known = project.repository
        return (
            bool(known and known.is_same(found)),
            bool(known and known.shares_marks(found)),
            project.folder == found.folder,
        )

    unused_id = await _unused_id(database, found.folder)
    for project in sorted(await projects.related_to(database, found), key=strength, reverse=True):
        if _continues(found, project):
            return _updated(project, found)
    return Project(unused_id, found.folder, found)


def _continues(found: Repository, project: Project) -> bool:
    """Whether a repository is the project's. A copy or a clone is, only once the original is gone."""
    known, is_in_place = project.repository, project.folder == found.folder
    if not known:  # a plain folder, until `git init`
        return is_in_place and found.created < (project.missing_since or math.inf)
    if known.is_same(found):
        return True
    is_restored = known.inode is None
    if known.shares_marks(found) or (known.shares_origin(found) and (is_in_place or is_restored)):
        original = find_repository(known)
        return original is None or original.inode == found.inode
    return False


def _updated(project: Project, found: Repository) -> Project:
    known, folder = project.repository, found.folder
    if folder != project.folder and (there := repository_at(Path(project.folder))) and there.is_same(found):
        folder = project.folder  # one repository, reached by two paths
    created = min(known.created, found.created) if known else found.created
    return Project(project.id, folder, replace(found, folder=folder, created=created))


async def _unused_id(database: Database, folder: str) -> str:
    """Read it before looking for the project, or one that is stored meanwhile would get a second id."""
    return project_id(folder, await projects.ids_from(database, folder))


async def _save(database: Database, place: ProjectLocation) -> None:
    project = place.project
    stored = await projects.get(database, project.id)
    if not stored or stored.folder != project.folder:
        await last_seen_in(database, project.folder)  # it may have taken another's place
    await projects.save(database, project)
    await projects.add_worktrees(database, project.id, await _new_worktrees(database, place))


async def _new_worktrees(database: Database, place: ProjectLocation) -> dict[str, bool]:
    """The working trees on disk that the store lacks, each with whether it is the main one."""
    project, site = place.project, place.site
    if not (
        project.repository and site.repository and site.top and project.repository.is_same(site.repository)
    ):
        return {}
    seen = dict.fromkeys(linked_worktrees(Path(site.top)), False) | {project.folder: True}
    if not site.is_gone:
        seen |= dict.fromkeys((site.top, site.root), site.top == project.folder)
    known = await projects.worktrees(database, project.id)
    return {folder: is_main for folder, is_main in seen.items() if known.get(folder) != is_main}
