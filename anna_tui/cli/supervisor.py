"""`anna run`: holds the sockets, starts the agent, and supervises the child that serves them."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.cli import workers
from anna_tui.cli.options import greet, mention_older_secrets
from anna_tui.cli.server import ServerSpec
from anna_tui.cli.terminal import say
from anna_tui.display import plural
from anna_tui.errors import AnnaError, StoreError, cause_of
from anna_tui.launch.integration import hook_socket, mcp_server, private_folder
from anna_tui.launch.registry import Launcher, find_agent
from anna_tui.launch.spec import NO_SCRATCH, Launch, LaunchRequest
from anna_tui.launch.supervise import supervise
from anna_tui.model.briefs import Handoff
from anna_tui.proxy.addresses import bind, check_upstream, network_variables, url_of
from anna_tui.service.enforcement.queries import enforced_at
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, bypass_statement, open_workspace

_ROOM_NEEDED = 2**16  # bytes, for an agent's settings
_LOG_LINES, _LONGEST_LOG_LINE = 10, 2_000
_USUAL_START_SECONDS, _LONGEST_START_SECONDS = 8.0, 30.0
_OUT_OF_REACH = (
    "Without hooks or a proxy, anna cannot give {} briefs, pins or changes, record its steps, or show it"
    " as live. `anna` and `anna import` still read its transcripts, if it keeps any."
)
_NO_WAY_TO_HAND_OVER = (
    "Without hooks or a proxy, anna cannot give {} the hand-over. Paste in what `anna handoff {}` prints."
)
_NO_HOOK_CALLED = (
    "No hook reached anna, so it gave the agent nothing. Check that the agent's hooks are not turned off."
)
_SERVER_STAYS = "A background job still runs through anna, so anna's server stays until that job stops."


class Channels(Struct, frozen=True):
    """The ways in which anna may reach the agent."""

    proxy: bool | None
    """None is to use it wherever the agent stays the same."""
    hooks: bool
    mcp: bool


def run_agent(
    agent: str, arguments: list[str], upstream: str | None, channels: Channels, handed_from: str | None
) -> int:
    """Runs the agent to its end, and returns its exit code. `handed_from` names a session to take over."""
    program, launcher = find_agent(agent)
    with ExitStack() as sockets, ExitStack() as files:
        scratch, bypass_reason = _scratch_folder(files), asyncio.run(_check_store())
        handoff = None if handed_from is None else asyncio.run(_handoff(handed_from))
        if bypass_reason:
            say(bypass_reason)
        if bypass_reason or scratch == NO_SCRATCH:
            channels = replace(channels, hooks=False, mcp=False)
        # This process owns the sockets, so calls wait in their queues while its child starts or restarts.
        listener = None if channels.proxy is False else sockets.enter_context(bind(0))
        hooks = sockets.enter_context(hook_socket(scratch)) if channels.hooks else None
        request = LaunchRequest(
            arguments,
            os.environ,
            Path.cwd(),
            proxy_url=url_of(listener) if listener else None,
            upstream=upstream,
            scratch=scratch,
            program=program,
            mcp=mcp_server(os.environ) if channels.mcp else None,
            hook_socket=hooks.getsockname() if hooks else None,
            insists_on_proxy=bool(channels.proxy or upstream),
        )
        launch = _prepare(launcher, request)
        if launch.settings_link:
            files.callback(launch.settings_link.release)
        if handoff and not (launch.all_routes or launch.has_hooks):
            raise AnnaError(_NO_WAY_TO_HAND_OVER.format(Path(agent).name, handoff.session_id[:8]))
        proxy = _open_proxy(listener, launch) if listener and launch.all_routes else None
        say(*_introduction(launch, Path(agent).name))
        if not (launch.has_hooks or bypass_reason):
            _mention_unenforced(f"{Path(agent).name} runs without anna's hooks")
        spec = ServerSpec(
            str(scratch),
            proxy,
            hooks.fileno() if hooks and launch.has_hooks else None,
            launch.route,
            dict(launch.routes),
            network_variables(launch.their_environment),
            bypass_reason,
            launch.settings_link,
            dict(launch.compaction),
            handoff,
        )
        return _run([program, *launch.arguments], {**os.environ, **launch.environment}, spec, files)


def _prepare(launcher: Launcher, request: LaunchRequest) -> Launch:
    """Works out how to start the agent. With no room for anna's files, it runs as it would without anna."""
    try:
        return launcher(request)
    except OSError:
        if request.scratch != NO_SCRATCH or request.upstream:  # it would not go to that upstream
            raise
        return Launch(request.arguments)


def _introduction(launch: Launch, agent: str) -> Iterator[str]:
    if (obstacle := launch.obstacle) and launch.all_routes:
        yield f"{obstacle.reason}. anna uses one all the same, as you asked."
    elif obstacle:
        loss = ": briefs and pins work, drops and edits do not." if launch.has_hooks else "."
        remedy = " `anna run --proxy` overrides this." if obstacle.can_be_overridden else ""
        yield f"{obstacle.reason}. So anna runs without a proxy{loss}{remedy}"
    yield from launch.warnings
    if not launch.all_routes and not launch.has_hooks:
        yield _OUT_OF_REACH.format(agent)


def _mention_unenforced(cause: str) -> None:
    async def count() -> int:
        async with open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT) as workspace:
            return len(await enforced_at(workspace, str(Path.cwd())))

    with suppress(StoreError, OSError):  # the agent is still to run, or its exit code to be returned
        if rules := asyncio.run(count()):
            say(
                f"{cause}, so anna cannot enforce {plural(rules, 'rule')}."
                " `anna review` shows what breaks one."
            )


def _open_proxy(listener: socket.socket, launch: Launch) -> int:
    """Starts listening on the proxy's socket, and returns its descriptor."""
    for route in launch.all_routes:
        check_upstream(route.upstream, listener)
    listener.listen(socket.SOMAXCONN)
    return listener.fileno()


def _run(command: list[str], environment: dict[str, str], spec: ServerSpec, files: ExitStack) -> int:
    has_hooks, began = spec.hooks is not None, time.time()
    servers: list[subprocess.Popen[bytes]] = []

    def start_server() -> subprocess.Popen[bytes]:
        servers.append(workers.start_server(spec, log))
        return servers[-1]

    with _server_log() as log:  # the terminal is the agent's until it exits
        code = supervise(
            command, environment, start_server, _wait_for if has_hooks else None, workers.dismiss
        )
    *replaced, last = servers
    if deaths := len(servers if last.returncode else replaced):
        say(_recover(deaths, began))
    if last.returncode is None:
        files.pop_all()  # they are the server's to remove now
        say(_SERVER_STAYS)
    elif has_hooks and spec.proxy is None and not spec.marker_file.exists():
        say(_NO_HOOK_CALLED)
    elif has_hooks and not spec.marker_file.exists():
        _mention_unenforced("No hook reached anna")
    return code


@contextmanager
def _server_log() -> Iterator[int]:
    """Yields the child's standard error, which is shown at the end. No file: the disk may be full."""
    reading, writing = os.pipe()
    lines: deque[str] = deque(maxlen=_LOG_LINES)

    def collect() -> None:
        with os.fdopen(reading, errors="replace") as pipe:
            while line := pipe.readline(_LONGEST_LOG_LINE):
                if line in lines:  # each restart of the child says the same
                    lines.remove(line)
                lines.append(line)

    collector = threading.Thread(target=collect, daemon=True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # they are the supervisor's
    collector.start()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        yield writing
    finally:
        os.close(writing)
        collector.join(5)
        with suppress(OSError):  # the terminal has gone
            sys.stderr.writelines(list(lines))


def _wait_for(server: subprocess.Popen[bytes]) -> None:
    """Holds the agent back until the server is ready. A request could wait for it, but a hook cannot."""
    if not workers.is_ready(server, _USUAL_START_SECONDS):
        say("Bringing this project's memory up to date.")
        workers.is_ready(server, _LONGEST_START_SECONDS)


def _scratch_folder(stack: ExitStack) -> Path:
    try:
        stack.callback(shutil.rmtree, folder := private_folder(), ignore_errors=True)
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_ROOM_NEEDED))
    except OSError as error:
        say(f"Cannot write temporary files ({cause_of(error)}), so the agent gets no hooks or MCP server.")
        return NO_SCRATCH
    return folder


async def _check_store() -> str | None:
    """Why the store cannot be used, if so. It is opened here, since nobody sees what the child prints."""
    try:
        async with open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT) as workspace:
            greet(workspace)
            await mention_older_secrets(workspace)
    except (StoreError, OSError) as error:
        return bypass_statement(error)
    return None


async def _handoff(name: str) -> Handoff:
    from anna_tui.service.briefs.handoff import handoff_for_run

    async with open_workspace() as workspace:
        return await handoff_for_run(workspace, name, str(Path.cwd()))


def _recover(deaths: int, since: float) -> str:
    """Fills in the turns that the server lost, and returns what to tell the user."""
    died = f"anna's server died {plural(deaths, 'time')}."
    try:
        gained = asyncio.run(_recover_turns(since))
    except Exception as error:  # the agent's exit code is still to be returned
        return f"{died} What it had yet to record may be missing: {cause_of(error)}"
    if gained:
        return f"{died} Filled in {plural(gained, 'turn')} from the agent's transcript."
    return f"{died} No transcript has a turn that it missed."


async def _recover_turns(since: float) -> int:
    from anna_tui.service.imports.recovery import recover_turns

    async with open_workspace() as workspace:
        return await recover_turns(workspace, str(Path.cwd()), since)
