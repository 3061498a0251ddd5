import asyncio
from contextlib import asynccontextmanager, suppress

from anna_tui.service.imports.watch import Follower
from anna_tui.service.workspace import open_workspace


@asynccontextmanager
async def following(workspace):
    async with open_workspace(workspace.database.path) as own:
        task = asyncio.create_task(Follower(own, []).run())
        yield
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
