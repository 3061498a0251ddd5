"""What each run of anna notes about projects as it starts, while the disk still shows it."""

from contextlib import suppress
from pathlib import Path

from anna_tui.config import Config
from anna_tui.errors import StoreError
from anna_tui.service.projects.exclusions import note_repositories
from anna_tui.service.projects.identity import examine_stored, follow
from anna_tui.store.database import Database


async def note_projects(database: Database, config: Config) -> None:
    """Notes moved and excluded projects. It writes only if something has changed."""
    with suppress(StoreError, FileNotFoundError):  # whatever needs the store or the folder will say so
        await examine_stored(database)
        await note_repositories(database, config.excluded_projects)
        await follow(database, str(Path.cwd()))
