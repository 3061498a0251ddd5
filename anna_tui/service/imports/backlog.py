"""Lets other processes see that an import is under way."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from anna_tui.errors import StoreError
from anna_tui.service.workspace import Workspace
from anna_tui.store import backlogs

REPORT_SECONDS = 1.0


@asynccontextmanager
async def reported_backlog(workspace: Workspace, files_left: Callable[[], int]) -> AsyncIterator[None]:
    """Stores the count each second. An import that is over sooner writes nothing."""
    database, holder, is_stored = workspace.database, uuid.uuid4().hex, False

    async def report() -> None:
        nonlocal is_stored
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            is_stored = True
            with suppress(StoreError):  # the import meets it too, and says so
                await backlogs.save(database, holder, files_left(), workspace.clock())

    task = asyncio.create_task(report())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        if is_stored:
            with suppress(StoreError):  # it will lapse
                await backlogs.remove(database, holder, workspace.clock())
