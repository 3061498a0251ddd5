"""Reads again the transcripts that an earlier release imported, for what it passed over."""

from collections.abc import Callable, Sequence
from pathlib import Path

from anna_tui.service.workspace import Workspace
from anna_tui.store import files


async def has_outdated(workspace: Workspace) -> bool:
    return bool(await files.outdated(workspace.database))


async def reread_outdated(
    workspace: Workspace, progress: Callable[[int, int], None] | None = None, followed: Sequence[Path] = ()
) -> None:
    """Reads each once, but for those that a follower will. A missing one stays due, as it may come back."""
    from anna_tui.service.imports.importer import import_paths  # slow to load, and seldom needed

    outdated, places = await files.outdated(workspace.database), [place.resolve() for place in followed]
    if due := [path for path in outdated if not any(map(path.is_relative_to, places))]:
        await import_paths(workspace, due, progress)
        await files.stop_rereading(workspace.database, due)
