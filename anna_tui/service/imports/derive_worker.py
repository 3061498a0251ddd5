"""Works out the memory of the sessions that an import has stored, while it stores the next.

Storing holds the lock most of the time. So until it ends, the process only reads the sessions, which is
most of the work and one write for each. It then derives the rest, while the import traces blame.
"""

import asyncio
import pickle
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from anna_tui.machine.side_process import SideProcess, answer, requests, side_process
from anna_tui.service.derive import connect_sessions, derive
from anna_tui.service.memory.update import read_session, trace_all
from anna_tui.service.search import update_index
from anna_tui.service.workspace import Settings, Workspace
from anna_tui.store.database import PATIENCE, connect
from anna_tui.store.history import metadata


class DeriveWorker:
    """The import's end."""

    def __init__(self, process: SideProcess, workspace: Workspace) -> None:
        self._process, self._workspace = process, workspace
        self._session_ids: list[str] = []
        process.send((workspace.database.path, workspace.config))

    async def derive(self, session_id: str) -> None:
        self._session_ids.append(session_id)
        await asyncio.to_thread(self._process.send, session_id)

    async def finish(self) -> None:
        """If the process failed, this one goes on from its bookmarks, and so meets and reports the cause."""
        workspace = self._workspace
        await asyncio.to_thread(self._process.send, None)
        if not await asyncio.to_thread(self._process.receive):
            await _read_all(workspace, self._session_ids)
        await trace_all(workspace)  # only now, since files come in any order and blame goes by time
        if not await asyncio.to_thread(self._process.receive):
            await _derive_all(workspace, self._session_ids)
        await connect_sessions(workspace)
        await update_index(workspace.database)  # with the decisions


@contextmanager
def deriving_behind(workspace: Workspace, is_wanted: bool) -> Iterator[DeriveWorker]:
    """Only with the real clock, since no other can be handed to a process."""
    with side_process(__name__, is_wanted and workspace.clock is time.time) as process:
        yield DeriveWorker(process, workspace)


def main() -> None:
    asyncio.run(_serve())


async def _serve() -> None:
    asked = requests()
    store, config = next(asked)
    async with connect(store, PATIENCE, threaded=False) as database:
        workspace = Workspace(database, Settings(config))
        session_ids = await _read_all(workspace, iter(asked.__next__, None))
        answer(pickle.dumps(True))
        await _derive_all(workspace, session_ids)
    answer(pickle.dumps(True))


async def _read_all(workspace: Workspace, session_ids: Iterable[str]) -> list[str]:
    return [session_id for session_id in session_ids if await read_session(workspace, session_id)]


async def _derive_all(workspace: Workspace, session_ids: list[str]) -> None:
    unfinished = await metadata.sessions_behind(workspace.database)  # those of a killed import too
    for session_id in dict.fromkeys(session_ids + unfinished):
        await derive(workspace, session_id)
