"""What every use of anna starts from: the store, the user's settings and a clock."""

import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui import paths
from anna_tui.config import Config, load_config, names_in
from anna_tui.display import printable
from anna_tui.errors import cause_of
from anna_tui.service.projects.maintenance import note_projects
from anna_tui.settings import resolve
from anna_tui.store import settings as preferences
from anna_tui.store.database import Database, connect
from anna_tui.store.schema import migrate
from anna_tui.store.sharing import Sharing

PROXY_PATIENCE = 10.0
"""The seconds for which a process in an agent's way waits for another's lock."""
_INTERFACE_PATIENCE = 5.0  # a key that writes holds up the keys after it


class Workspace(Struct):
    database: Database
    config: Config
    """A process that lasts keeps it current with `follow_settings`."""
    clock: Callable[[], float] = time.time
    is_new: bool = False
    """The store was made just now, so the user has yet to be told about it."""
    last_read: Config = Config()
    """The user's own settings, as they were when last read."""


@asynccontextmanager
async def open_workspace(
    store: Path | None = None,
    config: Config | None = None,
    clock: Callable[[], float] = time.time,
    patience: float = 20.0,
) -> AsyncIterator[Workspace]:
    """The user's own, unless others are given. `patience` is the seconds to wait for another's lock."""
    settings = config or load_config(paths.config_file())
    async with connect(store or paths.store_file(), patience) as database:
        is_new = await migrate(database)
        in_force = config or await with_preferences(database, settings)
        await note_projects(database, in_force)
        yield Workspace(database, in_force, clock, is_new, Config() if config else in_force)


def for_an_interface(workspace: Workspace) -> Workspace:
    """Whose keys go on working while another program holds the store's lock."""
    return replace(workspace, database=Sharing(workspace.database, _INTERFACE_PATIENCE))


async def with_preferences(database: Database, from_file: Config) -> Config:
    stored = await preferences.stored(database)
    config, refusals = resolve(from_file, names_in(paths.config_file()) if stored else set(), stored)
    for refusal in refusals:  # stopping here would also stop the command that mends it
        print(f"anna: {printable(refusal)}", file=sys.stderr)
    return config


def storage_statement(workspace: Workspace) -> str:
    return (
        f"anna keeps your agents' conversations (prompts, replies, tool output) in {workspace.database.path},"
        " readable by you alone. It redacts the secrets that it recognises, which may not be all. Only what"
        " anna tells your agents leaves this machine, in their own requests."
    )


def bypass_statement(error: Exception) -> str:
    return (
        f"{cause_of(error).rstrip('.')}. Until anna is started again, requests pass through untouched:"
        " nothing is recorded, and no pin, change or brief is applied."
    )


async def change_marker(workspace: Workspace) -> tuple[int, int]:
    """Cheap enough to poll. It differs whenever any process has changed the store."""
    return await workspace.database.change_marker()
