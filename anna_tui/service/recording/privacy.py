"""What the user does not want stored: any text, some projects, and whatever they had anna forget."""

import math

from anna_tui.agents.registry import profile_of
from anna_tui.machine.projects import site_of
from anna_tui.model.sessions import Session
from anna_tui.model.turns import ContextDelta
from anna_tui.service.projects import exclusions
from anna_tui.service.projects.identity import place_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import forgotten
from anna_tui.store.database import Database


def keeps_text(workspace: Workspace) -> bool:
    return workspace.config.privacy == "full"


def is_excluded(workspace: Workspace, folder: str | None) -> bool:
    """Whether the settings exclude a folder. `is_withheld` also knows what has been moved or removed."""
    return exclusions.covers_folder(workspace.config.excluded_projects, folder) if folder else False


async def is_withheld(workspace: Workspace, folder: str | None, at: float = math.inf) -> bool:
    """Whether work in the folder, now or at an earlier time, belongs to an excluded project."""
    database, entries = workspace.database, workspace.config.excluded_projects
    if not (folder and entries):
        return False
    return is_excluded(workspace, folder) or await exclusions.covers_place(
        database, entries, await place_of(database, folder, at)
    )


async def is_wanted(workspace: Workspace, first: ContextDelta, stored: Session | None) -> bool:
    """Whether to record a session's steps, of which this is the first."""
    facts, database = first.session, workspace.database
    folder = facts.folder or (stored.folder if stored else None)
    if folder and (entries := workspace.config.excluded_projects):
        await exclusions.note_repositories(database, entries, site_of(folder).top)
    if await is_withheld(workspace, folder, first.at):
        return False
    if stored:
        return True
    names = await _project_names(database, folder, first) if folder else []
    return not await forgotten.covers(database, (facts.id, facts.parent_id), names, first.at)


async def _project_names(database: Database, folder: str, first: ContextDelta) -> list[str]:
    """The names under which a folder's project may have been forgotten, lost worktrees included."""
    place = await place_of(database, folder, first.at)
    names = [place.project.id, *map(forgotten.tree_name, place.site.lost_folders)]
    if profile_of(first.session.agent).keeps_history_in_project and place.site.repository:
        names += place.site.repository.marks
    return names
