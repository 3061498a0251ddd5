"""Works out the memory of the sessions that an import has stored, while it stores the next."""

import asyncio
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager

from anna_tui.machine.side_process import SideProcess, answer, requests, side_process
from anna_tui.service.searching import update_index
from anna_tui.service.workspace import Workspace
from anna_tui.store.database import connect
from anna_tui.store.history import metadata

_PATIENCE = 20.0  # seconds to wait for a lock


class DerivingBehind:
    """The import's end. The rules are slow to load, so it loads them only if the work falls to it."""

    def __init__(self, process: SideProcess, workspace: Workspace) -> None:
        self._process, self._workspace = process, workspace
        self._session_ids: list[str] = []
        process.send((workspace.database.path, workspace.config))

    async def derive(self, session_id: str) -> None:
        self._session_ids.append(session_id)
        await asyncio.to_thread(self._process.send, session_id)

    async def finish(self) -> None:
        """If the process failed, this one goes on from its bookmarks, and so meets and reports the cause."""
        await asyncio.to_thread(self._process.send, None)
        if not await asyncio.to_thread(self._process.receive):
            await _derive_all(self._workspace, iter(self._session_ids))


@contextmanager
def deriving_behind(workspace: Workspace, is_wanted: bool) -> Iterator[DerivingBehind]:
    """Only with the real clock, since no other can be handed to a process."""
    with side_process(__name__, is_wanted and workspace.clock is time.time) as process:
        yield DerivingBehind(process, workspace)


def main() -> None:
    asyncio.run(_serve())
    answer(pickle.dumps(True))


async def _serve() -> None:
    asked = requests()
    store, config = next(asked)
    async with connect(store, _PATIENCE, threaded=False) as database:
        await _derive_all(Workspace(database, config), iter(asked.__next__, None))


async def _derive_all(workspace: Workspace, session_ids: Iterator[str]) -> None:
    from anna_tui.service.deriving import connect_sessions, derive

    for session_id in session_ids:
        await derive(workspace, session_id)
    for session_id in await metadata.sessions_behind(workspace.database):  # left by an import that was killed
        await derive(workspace, session_id)
    await connect_sessions(workspace)  # once, since files come in any order and blame goes by time
    await update_index(workspace.database)  # with the decisions
