"""Reads the record of steps."""

import math
from pathlib import Path

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.model.steps import CallSpan, Gap, Step
from anna_tui.service.sessions import project_at, project_folder, working_project
from anna_tui.service.workspace import Workspace
from anna_tui.store import projects
from anna_tui.store.steps import records, spans


async def steps_of(workspace: Workspace, session_id: str) -> list[Step]:
    """The steps that a session or its sub-agents made, had a part in, or noticed. Oldest first."""
    return await records.of_session(workspace.database, session_id)


async def steps_in(
    workspace: Workspace, project: str, worktree: str, since: float = -math.inf, until: float = math.inf
) -> list[Step]:
    """Every session's steps in a worktree, oldest first. Each begins where the one before it ended."""
    return await records.in_worktree(workspace.database, project, worktree, since, until)


async def find_step(workspace: Workspace, name: str) -> Step:
    """The step with this id or unique prefix."""
    ids = await records.ids_starting(workspace.database, name := printable(name), limit=2)
    if len(ids) > 1:
        raise AnnaError(
            f"Several steps start with {name}, such as {ids[0]} and {ids[1]}. Type more of the id."
        )
    if not (ids and (step := await records.get(workspace.database, ids[0]))):
        raise AnnaError(f"There is no step {name}. `anna steps` lists them.")
    return step


async def gaps_of(workspace: Workspace, session_id: str) -> list[Gap]:
    return await records.gaps_of(workspace.database, session_id)


async def span_of(workspace: Workspace, session_id: str, call_id: str) -> CallSpan | None:
    """The snapshots that a call ran on and left. None if it only reads, or anna did not watch it."""
    return await spans.get(workspace.database, session_id, call_id)


async def present_worktree(workspace: Workspace, project: str, worktree: str) -> str | None:
    """Where a recorded worktree is now. It may have moved with its project, or be gone."""
    await working_project(workspace)  # a move is noticed from the new folder
    earlier = await projects.main_worktrees(workspace.database, project)
    moved = [await project_folder(workspace, project)] if worktree in {project, *earlier} else []
    for folder in (worktree, *moved):
        if Path(folder, ".git").exists() and await project_at(workspace, folder) == project:
            return folder
    return None
