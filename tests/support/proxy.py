"""anna's proxy on a real socket, in the test's own event loop."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from anna_tui.model.routes import Route
from anna_tui.proxy.addresses import bind, url_of
from anna_tui.proxy.server import serving
from anna_tui.service.live.pipeline import RequestPipeline, open_pipeline
from anna_tui.service.workspace import Workspace, open_workspace
from tests.support.provider import Provider
from tests.support.recorders import recorder_for


@dataclass
class Proxy:
    url: str
    workspace: Workspace
    provider: Provider
    pipeline: RequestPipeline
    client: aiohttp.ClientSession

    async def post(self, path, body, headers):
        """Returns the response and its bytes, once anna has recorded the exchange."""
        async with self.client.post(self.url + path, data=body, headers=headers) as response:
            answer = await response.read()
        await self.pipeline.queue.recorded()
        return response, answer


@asynccontextmanager
async def proxy_for(workspace, provider, upstream=None, one_agent=False, routes=None, **options):
    """With connections of its own, as it would have in another process."""
    automatic = ("accept", "accept-encoding", "user-agent", "content-type")
    with bind(0) as listener:
        async with (
            open_workspace(workspace.database.path, workspace.settings.given, workspace.clock) as own,
            recorder_for(own) as recorder,
            open_pipeline(own, recorder, one_agent=one_agent, **options) as pipeline,
            serving(pipeline, listener, Route(upstream or provider.url), routes),
            aiohttp.ClientSession(auto_decompress=False, skip_auto_headers=automatic) as client,
        ):
            yield Proxy(url_of(listener), workspace, provider, pipeline, client)


async def eventually(condition, seconds=20):
    """Waits for an async condition to hold, and returns its value."""
    async with asyncio.timeout(seconds):
        while not (result := await condition()):
            await asyncio.sleep(0.02)
    return result
