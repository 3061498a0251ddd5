"""What the proxy does when it starts and the store cannot be opened: it relays, and no more."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anna_tui import paths
from anna_tui.config import Config
from anna_tui.service.live.pipeline import RequestPipeline
from anna_tui.service.workspace import Settings, Workspace
from anna_tui.store.database import in_memory
from anna_tui.wire.callers import Headers


class _Untouched(RequestPipeline):
    async def begin(self, path: str, headers: Headers, body: bytes) -> None:
        return None


@asynccontextmanager
async def bypassing() -> AsyncIterator[RequestPipeline]:
    """A pipeline that touches no request. It never turns to the store, whose settings it could not read."""
    async with in_memory(paths.store_file()) as database:
        workspace = Workspace(database, Settings(Config(), follows_file=True))
        pipeline = _Untouched(workspace, workspace, False, None, lambda: False)
        async with pipeline.queue.running():
            yield pipeline
