"""The server of one `anna run`: it answers on the sockets of the proxy, the hooks and MCP.

It has the run's environment, so it is what reaches the provider, takes snapshots and runs proofs.
"""

import asyncio
import gc
import os
import select
import socket
import sys
from contextlib import AsyncExitStack, ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

from anna_tui.cli.run_spec import RunSpec
from anna_tui.cli.signals import stop_event
from anna_tui.cli.terminal import say
from anna_tui.hooks import server as hook_server
from anna_tui.launch.claude_jobs import SettingsLink
from anna_tui.mcp import server as mcp_server
from anna_tui.proxy.network import import_aiohttp
from anna_tui.recorder.client import RecorderClient
from anna_tui.recorder.lease import RecorderLease
from anna_tui.service.enforcement.guard import RuleGuard
from anna_tui.service.hooks import AGENT_START_SECONDS, Hooks
from anna_tui.service.live.pipeline import RequestPipeline, bypassing, open_pipeline
from anna_tui.service.proofs.background import proving_in_background
from anna_tui.service.steps.tracker import Tracker
from anna_tui.service.workspace import (
    PROXY_LOCK_TIMEOUT,
    Workspace,
    bypass_statement,
    open_workspace,
    second_workspace,
)

_JOB_POLL_SECONDS = 2.0


async def serve(spec: RunSpec, lease: RecorderLease) -> None:
    """Serves until the supervisor lets go. If the store cannot be used, requests pass through untouched."""
    stopped = stop_event(on_end_of_input=True)
    if spec.proxy is not None:  # before any hook is answered, since it takes longer than one would wait
        import_aiohttp()
        from anna_tui.proxy.server import serving
    async with AsyncExitStack() as stack:
        last_of_all = stack.enter_context(ExitStack())
        stack.callback(lease.wait_for_end)
        pipeline, bypass_reason = None, spec.bypass_reason
        try:
            pipeline = None if bypass_reason else await _start_with_store(spec, lease, stack)
        except Exception as error:  # a restart would meet it again, and the agent would wait for ever
            bypass_reason = bypass_statement(error)
        if bypass_reason:
            say(bypass_reason)  # for when the agent exits, since its screen may have hidden the first time
            pipeline = await _start_without_store(spec, stack)
        if pipeline and spec.proxy is not None:
            listener = socket.socket(fileno=spec.proxy)
            await stack.enter_async_context(serving(pipeline, listener, spec.route, spec.routes))
        gc.freeze()  # a full collection over all that was imported would take a good part of a hook's time
        gc.enable()
        await stopped.wait()
        is_orphaned = select.select([sys.stdin], [], [], 0)[0]  # and not stopped by a signal
        if is_orphaned and spec.settings_link and spec.settings_link.is_in_use():
            last_of_all.callback(spec.clean_up)
            await _serve_jobs(spec.settings_link)


async def _serve_jobs(link: SettingsLink) -> None:
    """Lets `anna run` return, and waits for the background jobs that use this server."""
    stopped = stop_event()
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), b"staying")
    with Path(os.devnull).open("wb") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())

    async def jobs_ended() -> None:
        while link.is_in_use() and not stopped.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), _JOB_POLL_SECONDS)

    await jobs_ended()
    link.release()
    await jobs_ended()  # one may have read anna's settings just before


async def _start_with_store(
    spec: RunSpec, lease: RecorderLease, stack: AsyncExitStack
) -> RequestPipeline | None:
    """Opens the store, and answers hooks and MCP. Returns the pipeline, if there is to be a proxy."""
    workspace = await stack.enter_async_context(open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT))
    workspace = replace(workspace, launched=spec.compaction, handoff=spec.handoff)
    if spec.mcp is not None:  # first, since an agent gives it only seconds, and memory may be far behind
        await stack.enter_async_context(mcp_server.answering(workspace, socket.socket(fileno=spec.mcp)))
    return await _start_recording(spec, lease, workspace, stack) if spec.is_recorded else None


async def _start_recording(
    spec: RunSpec, lease: RecorderLease, workspace: Workspace, stack: AsyncExitStack
) -> RequestPipeline | None:
    folder, pipeline, marker = str(Path.cwd()), None, spec.marker_file
    recorder = RecorderClient(workspace, lease.connect)
    delay = 0 if spec.proxy is None else AGENT_START_SECONDS  # hooks depend on the transcript's reading
    await stack.enter_async_context(recorder.connected(after_seconds=delay))
    # Hooks have a connection of their own, so that they never queue behind a search or a proof.
    own = await stack.enter_async_context(second_workspace(workspace, PROXY_LOCK_TIMEOUT))
    tracker = await stack.enter_async_context(Tracker(own, folder).running())
    await stack.enter_async_context(proving_in_background(workspace, folder))
    if spec.proxy is None:
        from anna_tui.service.imports.tail import Tail

        tail = Tail(workspace, recorder, marker.with_name("followed.json"))
        await stack.enter_async_context(tail.running())
        hooks = Hooks(own, marker, tail.next_round, tail, tracker)
    else:
        pipeline = await stack.enter_async_context(
            open_pipeline(
                workspace,
                recorder,
                one_agent=True,
                folder=folder,
                has_hooks=marker.exists,
                keeps_briefs=spec.keeps_proxy_briefs,
                tracker=tracker,
            )
        )
        tracker.nearly_recorded = pipeline.queue.nearly_recorded
        hooks = Hooks(own, marker, pipeline.queue.recorded, None, tracker, pipeline.introductions)
    if spec.hooks is not None:
        await hooks.warm_up(folder)
        listener = socket.socket(fileno=spec.hooks)
        await stack.enter_async_context(hook_server.answering(hooks, RuleGuard(own, tracker), listener))
    return pipeline


async def _start_without_store(spec: RunSpec, stack: AsyncExitStack) -> RequestPipeline:
    for descriptor in (spec.hooks, spec.mcp):
        if descriptor is not None:  # hanging up spares each caller its wait
            listener = socket.socket(fileno=descriptor)
            stack.callback(
                (await asyncio.start_server(lambda _, writer: writer.close(), sock=listener)).close
            )
    return await stack.enter_async_context(bypassing())
