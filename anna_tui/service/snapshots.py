"""Where snapshots are kept, whether any are taken, and their upkeep."""

import asyncio
from pathlib import Path

from anna_tui.service.projects.exclusions import covers_folder, excluded_folders
from anna_tui.service.workspace import Workspace
from anna_tui.snapshots import upkeep
from anna_tui.snapshots.folders import StoreFolder, root_beside
from anna_tui.snapshots.store import ObjectStore

_ENDINGS = ("", "-wal", "-shm", "-uses")


async def snapshots_are_on(workspace: Workspace, folder: str | Path) -> bool:
    config = workspace.config
    return (
        config.snapshots
        and config.privacy == "full"
        and not covers_folder(config.excluded_projects, str(folder))
    )


def object_store(workspace: Workspace, project: str) -> ObjectStore:
    """A project's snapshots, by its id. None of them has anna's own files, or an excluded folder's."""
    database = workspace.database.path
    own = [str(database.parent), str(root_beside(database)), *(f"{database}{end}" for end in _ENDINGS)]
    excluded = [*own, *excluded_folders(workspace.config.excluded_projects)]
    return ObjectStore(_folder_of(workspace, project).path, _limit(workspace), excluded)


async def tidy_snapshots(workspace: Workspace) -> None:
    """Packs the snapshots of all projects, and drops the oldest if they exceed the size limit."""
    await asyncio.to_thread(upkeep.tidy, root_beside(workspace.database.path), _limit(workspace))


def _folder_of(workspace: Workspace, project: str) -> StoreFolder:
    return StoreFolder.of(root_beside(workspace.database.path), project)


def _limit(workspace: Workspace) -> int:
    return workspace.config.snapshot_megabytes * 2**20
