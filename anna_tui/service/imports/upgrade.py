"""Reads again the transcripts that an earlier release imported, for what it passed over."""

from collections.abc import Callable

from anna_tui.service.workspace import Workspace
from anna_tui.store import files


async def has_outdated(workspace: Workspace) -> bool:
    return bool(await files.outdated(workspace.database))


async def reread_outdated(workspace: Workspace, progress: Callable[[int, int], None] | None = None) -> None:
    """Reads each once. A missing file stays due, as its disk may come back."""
    from anna_tui.service.imports.importer import import_paths  # slow to load, and seldom needed

    if due := await files.outdated(workspace.database):
        await import_paths(workspace, due, progress)
        await files.stop_rereading(workspace.database, due)
