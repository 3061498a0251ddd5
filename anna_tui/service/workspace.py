"""What every use of anna starts from: the store, the user's settings and a clock."""

import sys
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from msgspec import Struct

from anna_tui import paths
from anna_tui.config import Config, load_config, names_in
from anna_tui.display import printable
from anna_tui.errors import AnnaError, StoreError, cause_of
from anna_tui.model.briefs import Handoff
from anna_tui.model.limits import CompactionSettings
from anna_tui.service.projects.exclusions import note_repositories
from anna_tui.service.projects.identity import examine_stored, follow
from anna_tui.settings import resolve
from anna_tui.store import settings as preferences
from anna_tui.store.database import LOCK_TIMEOUT, Database, connect

PROXY_LOCK_TIMEOUT = 10.0
"""The seconds for which a process in an agent's way waits for another's lock."""
INTERFACE_LOCK_TIMEOUT = 5.0
"""The same for the interface, where a key that writes holds up the keys after it."""


class Settings:
    """The settings in force: config.toml, and the store's preferences over it. A process has one.

    A process that lasts refreshes it as each piece of work comes in: a request, a batch to record, a hook,
    an MCP call or a timer's tick. Everything below those reads `Workspace.config`.
    """

    def __init__(self, config: Config, *, follows_file: bool = False) -> None:
        """Unless it `follows_file`, `config` takes the file's place."""
        self.current = config
        self.given = None if follows_file else config
        self._file = paths.config_file()
        self._sources: object = None
        self._reads_begun = self._newest_read = 0

    async def reload(self, database: Database) -> list[str]:
        """Reads both sources again. If they have changed, returns why any preference had to be ignored."""
        read = self._reads_begun = self._reads_begun + 1
        stored, file = await preferences.stored(database), self._file
        if read < self._newest_read:  # another connection has overtaken this one
            return []
        self._newest_read, sources = read, (stored, file.exists() and file.read_bytes())
        if sources == self._sources:
            return []
        self.current, refusals = resolve(self.given or load_config(file), names_in(file), stored)
        self._sources = sources
        return refusals


class Workspace(Struct, frozen=True):
    database: Database
    settings: Settings
    clock: Callable[[], float] = time.time
    is_new: bool = False
    """The store was made just now, so the user has yet to be told about it."""
    launched: Mapping[str, CompactionSettings] = {}
    """The settings of the agent that this process serves for `anna run`, as in `Launch.compaction`."""
    handoff: Handoff | None = None
    """What that agent's first session is to be told, for `anna run --from`."""

    @property
    def config(self) -> Config:
        return self.settings.current

    async def refresh_settings(self) -> None:
        """Takes up, for the whole process, whatever the user has changed in any process."""
        try:
            await self.settings.reload(self.database)
        except StoreError:
            raise
        except (AnnaError, OSError):
            pass  # a file that is half edited: the last good settings stand, and every command reports it


@asynccontextmanager
async def open_workspace(
    store: Path | None = None,
    config: Config | None = None,
    clock: Callable[[], float] = time.time,
    lock_timeout: float = LOCK_TIMEOUT,
) -> AsyncIterator[Workspace]:
    """A process's first workspace, on the user's own store and config.toml unless others are given."""
    settings = Settings(config or load_config(paths.config_file()), follows_file=not config)
    async with connect(store or paths.store_file(), lock_timeout) as database:
        is_new = await database.migrate()
        for refusal in await settings.reload(database):  # to stop would also stop the command that mends it
            print(f"anna: {printable(refusal)}", file=sys.stderr)
        await _note_projects(database, settings.current)
        yield Workspace(database, settings, clock, is_new)


@asynccontextmanager
async def second_workspace(
    first: Workspace, lock_timeout: float, *, is_direct: bool = False
) -> AsyncIterator[Workspace]:
    """The same store, settings and clock, on a connection of its own."""
    async with connect(first.database.path, lock_timeout, is_direct=is_direct) as database:
        await database.migrate()
        yield Workspace(database, first.settings, first.clock, handoff=first.handoff)


def shorten_lock_waits(workspace: Workspace) -> None:
    """Keeps the interface's keys working while another program holds the store's lock."""
    workspace.database.set_lock_timeout(INTERFACE_LOCK_TIMEOUT, after_failure=0.2)


def storage_statement(workspace: Workspace) -> str:
    copies = (
        " Beside it, `anna run` keeps snapshots of a git project's files. They leave out ignored files and"
        " those with a known secret, and copy the rest exactly. The setting `snapshots` turns them off."
    )
    return (
        f"anna keeps your agents' conversations (prompts, replies, tool output) in {workspace.database.path},"
        " readable by you alone. It redacts the secrets that it recognises, which may not be all."
        f"{copies if workspace.config.takes_snapshots else ''} Only what anna tells your agents leaves this"
        " machine, in their own requests."
    )


def bypass_statement(error: Exception) -> str:
    return (
        f"{cause_of(error).rstrip('.')}. Until anna is started again, requests pass through untouched:"
        " nothing is recorded, and no pin, change or brief is applied."
    )


async def change_marker(workspace: Workspace) -> tuple[int, int]:
    """A value that differs whenever any process has changed the store. It is cheap enough to poll."""
    return await workspace.database.change_marker()


async def _note_projects(database: Database, config: Config) -> None:
    """Notes moved and excluded projects while the disk still shows them. It writes only on a change."""
    with suppress(StoreError, FileNotFoundError):  # whatever needs the store or the folder will say so
        await examine_stored(database)
        await note_repositories(database, config.excluded_projects)
        await follow(database, str(Path.cwd()))
