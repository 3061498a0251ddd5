"""The processes that anna starts for itself: a server for `anna run`, and a follower for the interface.

Each has a session of its own, out of reach of ctrl+c, and ends when its standard input closes. So it
cannot outlive its parent, however that dies, except to serve the agent's background jobs.
"""

import asyncio
import gc
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from anna_tui.cli.crashes import report_without_values
from anna_tui.cli.terminal import say
from anna_tui.errors import AnnaError
from anna_tui.launch.claude_jobs import SettingsLink
from anna_tui.model.routes import Route
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, bypass_statement, open_workspace, second_workspace

if TYPE_CHECKING:
    from anna_tui.service.live.pipeline import RequestPipeline

# -P keeps the user's project, which is the working folder, from shadowing anna's imports. Agents name files
# in UTF-8, whatever the locale.
_COMMAND = [sys.executable, "-P", "-X", "utf8", "-m", "anna_tui.cli.workers"]
_PLAN_VARIABLE = "ANNA_WORKER_PLAN"  # not an argument, since a URL can hold a password
_STAYING = b"staying"
_JOB_POLL_SECONDS = 2.0


class ServerSpec(Struct, frozen=True):
    """What the child of `anna run` serves. Sockets are given by their descriptors."""

    scratch: str
    proxy: int | None
    hooks: int | None
    route: Route | None
    routes: dict[str, Route]
    network: dict[str, str]
    """Variables for a company's proxy and certificates."""
    fault: str | None = None
    """Why the store is not to be used."""
    settings_link: SettingsLink | None = None

    def clean_up(self) -> None:
        if self.settings_link:
            self.settings_link.release()
        shutil.rmtree(self.scratch, ignore_errors=True)


def start_server(plan: ServerSpec, log: int) -> subprocess.Popen[bytes]:
    """It writes to its standard output once, when it is ready."""
    return subprocess.Popen(
        [*_COMMAND, "serve"],
        env=os.environ | plan.network | {_PLAN_VARIABLE: msgspec.json.encode(plan).decode()},
        pass_fds=[each for each in (plan.proxy, plan.hooks) if each is not None],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        start_new_session=True,
    )


def is_ready(server: subprocess.Popen[bytes], seconds: float) -> bool:
    """Waits that long at most. One that has died counts as ready, since there is nothing to wait for."""
    return not server.stdout or bool(select.select([server.stdout], [], [], seconds)[0])


def dismiss(server: subprocess.Popen[bytes]) -> None:
    """Waits for it to end, unless it stays for a background job."""
    assert server.stdin and server.stdout
    server.stdin.close()
    with server.stdout:
        if not server.stdout.read().endswith(_STAYING):
            server.wait()


def witness_of(plan: ServerSpec) -> Path:
    """The file that exists once a hook has called."""
    return Path(plan.scratch, "heard")


@contextmanager
def following(places: Sequence[Path]) -> Iterator[Callable[[], None]]:
    """Yields the function that starts it, so that the interface can draw its first frame before.

    It is a process of its own so that counting tokens never holds up a key. It reports through the store.
    """
    followers: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        command, quiet = [*_COMMAND, "follow", *map(str, places)], subprocess.DEVNULL
        followers.append(
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
            )
        )

    try:
        yield start
    finally:
        for follower in followers:
            try:
                follower.communicate(timeout=1)
            except subprocess.TimeoutExpired:  # its transactions are atomic, and it will pick up where it was
                follower.kill()
                follower.wait()


def stop_event(*, on_end_of_input: bool = False) -> asyncio.Event:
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


async def _serve(plan: ServerSpec) -> None:
    stopped = stop_event(on_end_of_input=True)
    if plan.proxy is None and plan.hooks is None:
        await stopped.wait()
        return
    async with AsyncExitStack() as stack:
        last_of_all = stack.enter_context(ExitStack())
        pipeline, fault = None, plan.fault
        try:
            pipeline = None if fault else await _use_store(plan, stack)
        except Exception as error:  # a restart would meet it again, and the agent would wait for ever
            fault = bypass_statement(error)
        if fault:
            say(fault)  # for when the agent exits, since its screen may have hidden the first time
            pipeline = await _do_without_store(plan, stack)
        if pipeline and plan.proxy is not None:
            from anna_tui.proxy.server import serving

            listener = socket.socket(fileno=plan.proxy)
            await stack.enter_async_context(serving(pipeline, listener, plan.route, plan.routes))
        gc.freeze()  # a full collection over all that was imported would take a good part of a hook's time
        with suppress(BrokenPipeError):  # the parent has gone, and the end of input will say so
            os.write(sys.stdout.fileno(), b"\n")
        await stopped.wait()
        is_orphaned = select.select([sys.stdin], [], [], 0)[0]  # and not stopped by a signal
        if is_orphaned and plan.settings_link and plan.settings_link.is_in_use():
            last_of_all.callback(plan.clean_up)
            await _serve_jobs(plan.settings_link)


async def _serve_jobs(link: SettingsLink) -> None:
    """Lets `anna run` return, and waits for the background jobs that use this server."""
    stopped = stop_event()
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), _STAYING)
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


async def _use_store(plan: ServerSpec, stack: AsyncExitStack) -> "RequestPipeline | None":
    from anna_tui.hooks.server import answering
    from anna_tui.service.history.maintenance import running_maintenance
    from anna_tui.service.hooks import Hooks
    from anna_tui.service.imports.tail import Tail
    from anna_tui.service.live.pipeline import open_traffic

    folder, witness, pipeline = str(Path.cwd()), witness_of(plan), None
    workspace = await stack.enter_async_context(open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT))
    await stack.enter_async_context(running_maintenance(workspace))
    # Hooks have a connection of their own, so that they never queue behind recording.
    own = await stack.enter_async_context(second_workspace(workspace, PROXY_LOCK_TIMEOUT))
    if plan.proxy is None:
        tail = Tail(workspace, Path(plan.scratch, "followed.json"))
        await stack.enter_async_context(tail.running())
        hooks = Hooks(own, witness, tail.next_round, tail)
    else:
        pipeline = await stack.enter_async_context(
            open_traffic(workspace, one_agent=True, folder=folder, has_hooks=witness.exists)
        )
        hooks = Hooks(own, witness, pipeline.queue.recorded, None)
    if plan.hooks is not None:
        await stack.enter_async_context(answering(hooks, socket.socket(fileno=plan.hooks)))
        await hooks.warm_up(folder)
    return pipeline


async def _do_without_store(plan: ServerSpec, stack: AsyncExitStack) -> "RequestPipeline":
    from anna_tui.service.live.bypass import bypassing

    if plan.hooks is not None:  # hanging up spares each hook its wait
        listener = socket.socket(fileno=plan.hooks)
        stack.callback((await asyncio.start_server(lambda _, writer: writer.close(), sock=listener)).close)
    return await stack.enter_async_context(bypassing())


async def _follow(places: list[Path]) -> None:
    os.nice(10)
    from anna_tui.service.history.maintenance import running_maintenance
    from anna_tui.service.imports.watch import Follower

    stopped = stop_event(on_end_of_input=True)
    async with open_workspace() as workspace, running_maintenance(workspace):
        task = asyncio.create_task(Follower(workspace, places).run())
        task.add_done_callback(lambda _: stopped.set())
        await stopped.wait()
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


if __name__ == "__main__":
    report_without_values()
    job, *rest = sys.argv[1:]
    try:
        if job == "serve":
            asyncio.run(_serve(msgspec.json.decode(os.environ[_PLAN_VARIABLE], type=ServerSpec)))
        else:
            asyncio.run(_follow(list(map(Path, rest))))
    except AnnaError as error:
        say(str(error))
        sys.exit(1)
