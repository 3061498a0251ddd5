"""Where snapshots are kept, whether any are taken, and their upkeep."""

import asyncio
import threading
import time
from contextlib import suppress
from pathlib import Path

from anna_tui.errors import AnnaError, cause_of
from anna_tui.model.snapshots import SnapshotFailure
from anna_tui.service.projects.exclusions import covers_folder, excluded_folders
from anna_tui.service.workspace import Workspace
from anna_tui.snapshots import upkeep
from anna_tui.snapshots.folders import StoreFolder, root_beside
from anna_tui.snapshots.store import ObjectStore
from anna_tui.store.steps.snapshots import trees_in_use


async def snapshots_are_on(workspace: Workspace, folder: str | Path) -> bool:
    config = workspace.config
    return config.takes_snapshots and not covers_folder(config.excluded_projects, str(folder))


def object_store(workspace: Workspace, project: str) -> ObjectStore:
    """A project's snapshots, by its id. None of them has anna's own files, or an excluded folder's."""
    database = workspace.database.path
    # anna's folder may be the very top of the project, so its files are named too.
    names = ["token", "locks", *(database.name + end for end in ("", "-wal", "-shm", "-uses"))]
    own = [database.parent, root_beside(database), *map(database.with_name, names)]
    excluded = [*map(str, own), *excluded_folders(workspace.config.excluded_projects)]
    return ObjectStore(_folder_of(workspace, project).path, _limit(workspace), excluded)


async def tidy_snapshots(workspace: Workspace) -> None:
    """Packs the snapshots of all projects, and drops the oldest if they exceed the size limit."""

    def tidy() -> None:
        with suppress(SnapshotFailure, OSError):  # it is tried again later, and `anna doctor` reports it
            upkeep.tidy(root_beside(workspace.database.path), _limit(workspace))

    thread = threading.Thread(target=tidy, daemon=True)  # it is safe to cut short, so exit need not wait
    thread.start()
    while thread.is_alive():  # to join it would tie up a thread that exit waits for
        await asyncio.sleep(0.02)


async def erase_unused_snapshots(workspace: Workspace) -> None:
    """Erases each snapshot that no record names, and the contents that only such snapshots have."""
    now = time.time()  # a later one may be about to get its record
    in_use = await trees_in_use(workspace.database)
    wanted = {_folder_of(workspace, project): trees for project, trees in in_use.items()}
    try:
        await asyncio.to_thread(upkeep.keep_only, root_beside(workspace.database.path), wanted, now)
    except (SnapshotFailure, OSError) as error:
        raise AnnaError(
            f"Copies of files may still be among the snapshots: {cause_of(error).rstrip('.')}."
            " Once that is mended, run `anna doctor --compact`."
        ) from error


def _folder_of(workspace: Workspace, project: str) -> StoreFolder:
    return StoreFolder.of(root_beside(workspace.database.path), project)


def _limit(workspace: Workspace) -> int:
    return workspace.config.snapshot_megabytes * 2**20
