"""Which rules are enforced."""

from anna_tui.model.decisions import Decision
from anna_tui.service.projects.identity import place_of
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import records


async def enforced_at(workspace: Workspace, folder: str) -> list[Decision]:
    """The enforced rules of a new session in this folder."""
    if not await records.any_enforced(workspace.database):
        return []
    project = (await place_of(workspace.database, folder)).project.id
    return [rule for rule in await records.rules(workspace.database, project, None) if rule.enforced]
