"""Works out the memory of the sessions that an import has stored, while it stores the next.

Storing holds the lock most of the time, and memory is much reading for one write. When storing ends, the
import runs the other derivers, while the process catches up and then updates blame.
"""

import asyncio
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from anna_tui.machine.side_process import SideProcess, answer, requests, side_process
from anna_tui.service.derive.registry import derive, stale_sessions, unfinished_sessions
from anna_tui.service.search import update_index
from anna_tui.service.workspace import Settings, Workspace
from anna_tui.store.database import connect


class DeriveWorker:
    """The import's handle on the process."""

    def __init__(self, process: SideProcess, workspace: Workspace) -> None:
        self._process, self._workspace = process, workspace
        self._session_ids: dict[str, None] = {}
        process.send((workspace.database.path, workspace.config))

    async def derive(self, session_id: str) -> None:
        self._session_ids[session_id] = None
        await asyncio.to_thread(self._process.send, session_id)

    async def finish(self) -> None:
        """Waits for the process. If it failed, this one does its work, and so meets and reports the cause."""
        workspace, stored = self._workspace, list(self._session_ids)
        await asyncio.to_thread(self._process.send, None)
        unread = set(await stale_sessions(workspace, "memory", stored))
        read = list(takewhile(lambda id: id not in unread, stored))
        await derive(workspace, batch=read, across_sessions=False)
        await asyncio.to_thread(self._process.receive)  # it has read the others
        await derive(workspace, batch=stored, across_sessions=False)
        await update_index(workspace.database)
        await asyncio.to_thread(self._process.receive)  # it has updated blame
        await derive(workspace, batch=stored + await unfinished_sessions(workspace))
        await update_index(workspace.database)  # with the decisions about breakages


@contextmanager
def derive_worker(workspace: Workspace, is_wanted: bool) -> Iterator[DeriveWorker]:
    """Starts the process if it is wanted and the clock is the real one, since no other can be passed on."""
    with side_process(__name__, is_wanted and workspace.clock is time.time) as process:
        yield DeriveWorker(process, workspace)


def main() -> None:
    asyncio.run(_serve())


async def _serve() -> None:
    asked = requests()
    store, config = next(asked)
    async with connect(store, is_direct=True) as database:
        workspace = Workspace(database, Settings(config))
        session_ids: dict[str, None] = {}
        for session_id in iter(asked.__next__, None):
            session_ids[session_id] = None
            await derive(workspace, session=session_id, only="memory", across_sessions=False)
        answer(pickle.dumps(True))
        await derive(workspace, batch=list(session_ids), only="memory")
    answer(pickle.dumps(True))
