"""The child of `anna run`: it serves the proxy's and the hooks' sockets, which its parent holds."""

import asyncio
import gc
import os
import select
import shutil
import signal
import socket
import sys
from contextlib import AsyncExitStack, ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.cli.terminal import say
from anna_tui.launch.claude_jobs import SettingsLink
from anna_tui.model.briefs import Handoff
from anna_tui.model.limits import CompactionSettings
from anna_tui.model.routes import Route
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, bypass_statement, open_workspace, second_workspace

if TYPE_CHECKING:
    from anna_tui.service.live.pipeline import RequestPipeline

STAYING = b"staying"
"""What the server writes in place of ending, if the agent has left a background job."""
_JOB_POLL_SECONDS = 2.0


class ServerSpec(Struct, frozen=True):
    """What to serve. Sockets are given by their descriptors."""

    scratch: str
    proxy: int | None
    hooks: int | None
    route: Route | None
    routes: dict[str, Route]
    network: dict[str, str]
    """Variables for a company's proxy and certificates."""
    bypass_reason: str | None = None
    """Why the store is not to be used."""
    settings_link: SettingsLink | None = None
    compaction: dict[str, CompactionSettings] = {}
    handoff: Handoff | None = None

    @property
    def marker_file(self) -> Path:
        """The file that exists once a hook has called."""
        return Path(self.scratch, "heard")

    def clean_up(self) -> None:
        if self.settings_link:
            self.settings_link.release()
        shutil.rmtree(self.scratch, ignore_errors=True)


def stop_event(*, on_end_of_input: bool = False) -> asyncio.Event:
    """An event that is set by a signal to stop, and if asked when standard input closes."""
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    stops = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    for number in stops:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, stopped.set)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)  # a restarted proxy inherits its supervisor's mask

    def end_of_input() -> None:
        loop.remove_reader(sys.stdin)
        stopped.set()

    if on_end_of_input:
        loop.add_reader(sys.stdin, end_of_input)
    return stopped


async def serve(spec: ServerSpec) -> None:
    """Serves until the parent lets go. If the store cannot be used, requests pass through untouched."""
    stopped = stop_event(on_end_of_input=True)
    if spec.proxy is None and spec.hooks is None:
        await stopped.wait()
        return
    async with AsyncExitStack() as stack:
        last_of_all = stack.enter_context(ExitStack())
        pipeline, bypass_reason = None, spec.bypass_reason
        try:
            pipeline = None if bypass_reason else await _start_with_store(spec, stack)
        except Exception as error:  # a restart would meet it again, and the agent would wait for ever
            bypass_reason = bypass_statement(error)
        if bypass_reason:
            say(bypass_reason)  # for when the agent exits, since its screen may have hidden the first time
            pipeline = await _start_without_store(spec, stack)
        if pipeline and spec.proxy is not None:
            from anna_tui.proxy.server import serving

            listener = socket.socket(fileno=spec.proxy)
            await stack.enter_async_context(serving(pipeline, listener, spec.route, spec.routes))
        gc.freeze()  # a full collection over all that was imported would take a good part of a hook's time
        with suppress(BrokenPipeError):  # the parent has gone, and the end of input will say so
            os.write(sys.stdout.fileno(), b"\n")
        await stopped.wait()
        is_orphaned = select.select([sys.stdin], [], [], 0)[0]  # and not stopped by a signal
        if is_orphaned and spec.settings_link and spec.settings_link.is_in_use():
            last_of_all.callback(spec.clean_up)
            await _serve_jobs(spec.settings_link)


async def _serve_jobs(link: SettingsLink) -> None:
    """Lets `anna run` return, and waits for the background jobs that use this server."""
    stopped = stop_event()
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), STAYING)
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


async def _start_with_store(spec: ServerSpec, stack: AsyncExitStack) -> "RequestPipeline | None":
    """Opens the store and answers hooks. Returns the pipeline for the proxy, if there is to be one."""
    from anna_tui.hooks.server import answering
    from anna_tui.service.enforcement.guard import RuleGuard
    from anna_tui.service.history.maintenance import running_maintenance
    from anna_tui.service.hooks import Hooks
    from anna_tui.service.imports.tail import Tail
    from anna_tui.service.live.pipeline import open_pipeline
    from anna_tui.service.proofs.background import proving_in_background
    from anna_tui.service.steps.tracker import Tracker

    folder, pipeline = str(Path.cwd()), None
    workspace = await stack.enter_async_context(open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT))
    await stack.enter_async_context(running_maintenance(workspace))
    workspace = replace(workspace, launched=spec.compaction, handoff=spec.handoff)
    # Hooks have a connection of their own, so that they never queue behind recording.
    own = await stack.enter_async_context(second_workspace(workspace, PROXY_LOCK_TIMEOUT))
    tracker = await stack.enter_async_context(Tracker(own, folder).running())
    await stack.enter_async_context(proving_in_background(workspace, folder))
    if spec.proxy is None:
        tail = Tail(workspace, Path(spec.scratch, "followed.json"))
        await stack.enter_async_context(tail.running())
        hooks = Hooks(own, spec.marker_file, tail.next_round, tail, tracker)
    else:
        pipeline = await stack.enter_async_context(
            open_pipeline(
                workspace, one_agent=True, folder=folder, has_hooks=spec.marker_file.exists, tracker=tracker
            )
        )
        hooks = Hooks(own, spec.marker_file, pipeline.queue.recorded, None, tracker)
    if spec.hooks is not None:
        await stack.enter_async_context(
            answering(hooks, RuleGuard(own, tracker), socket.socket(fileno=spec.hooks))
        )
        await hooks.warm_up(folder)
    return pipeline


async def _start_without_store(spec: ServerSpec, stack: AsyncExitStack) -> "RequestPipeline":
    from anna_tui.service.live.pipeline import bypassing

    if spec.hooks is not None:  # hanging up spares each hook its wait
        listener = socket.socket(fileno=spec.hooks)
        stack.callback((await asyncio.start_server(lambda _, writer: writer.close(), sock=listener)).close)
    return await stack.enter_async_context(bypassing())
