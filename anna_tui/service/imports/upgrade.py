"""Reads again the transcripts that an earlier release imported, for what it passed over."""

from collections.abc import Callable, Sequence
from pathlib import Path

from anna_tui.service.workspace import Workspace
from anna_tui.store import files


async def has_outdated(workspace: Workspace) -> bool:
    return bool(await files.outdated(workspace.database))


async def reread_outdated(
    workspace: Workspace, progress: Callable[[int, int], None] | None = None, followed: Sequence[Path] = ()
) -> list[str]:
    """Reads each once, but for those that a follower will, and gives the import's notes.

    A missing one stays due, as it may come back.
    """
    from anna_tui.service.imports.importer import import_paths  # slow to load, and seldom needed

    outdated, places = await files.outdated(workspace.database), [place.resolve() for place in followed]
    if not (due := [path for path in outdated if not any(map(path.is_relative_to, places))]):
        return []
    report = await import_paths(workspace, due, progress)
    await files.stop_rereading(workspace.database, due)
    return report.notes
