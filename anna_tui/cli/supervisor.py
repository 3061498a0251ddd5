"""`anna run`: holds the sockets, starts the agent, and supervises the child that serves them."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.cli import workers
from anna_tui.cli.options import greet, mention_older_secrets
from anna_tui.cli.server_log import shown_afterwards
from anna_tui.cli.terminal import say
from anna_tui.errors import StoreError, cause_of
from anna_tui.launch.integration import hook_socket, mcp_server, private_folder
from anna_tui.launch.registry import Launcher, find_agent
from anna_tui.launch.spec import NO_SCRATCH, Launch, LaunchRequest
from anna_tui.launch.supervise import supervise
from anna_tui.proxy.addresses import bind, check_upstream, network_variables, url_of
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, bypass_statement, open_workspace

_ROOM_NEEDED = 2**16  # bytes, for an agent's settings
_USUAL_START_SECONDS, _LONGEST_START_SECONDS = 8.0, 30.0
_OUT_OF_REACH = (
    "Without hooks or a proxy, anna cannot give {} briefs, pins or changes, or show it as live."
    " `anna` and `anna import` still read its transcripts, if it keeps any."
)
_UNHEARD = (
    "No hook reached anna, so it gave the agent nothing. Check that the agent's hooks are not turned off."
)
_STAYS = "A background job still runs through anna, so anna's server stays until that job stops."


class Channels(Struct, frozen=True):
    """The ways in which anna may reach the agent."""

    proxy: bool | None
    """None for wherever it leaves the agent the same."""
    hooks: bool
    mcp: bool


def run_agent(agent: str, arguments: list[str], upstream: str | None, means: Channels) -> int:
    program, launcher = find_agent(agent)
    with ExitStack() as sockets, ExitStack() as files:
        scratch, fault = _scratch_folder(files), asyncio.run(_fault_of_store())
        if fault:
            say(fault)
        if fault or scratch == NO_SCRATCH:
            means = replace(means, hooks=False, mcp=False)
        # This process owns the sockets, so calls wait in their queues while its child starts or restarts.
        listener = None if means.proxy is False else sockets.enter_context(bind(0))
        hooks = sockets.enter_context(hook_socket(scratch)) if means.hooks else None
        invocation = LaunchRequest(
            arguments,
            os.environ,
            Path.cwd(),
            proxy_url=url_of(listener) if listener else None,
            upstream=upstream,
            scratch=scratch,
            program=program,
            mcp=mcp_server(os.environ) if means.mcp else None,
            hook_socket=hooks.getsockname() if hooks else None,
            insists_on_proxy=bool(means.proxy or upstream),
        )
        launch = _prepare(launcher, invocation)
        if launch.settings_link:
            files.callback(launch.settings_link.release)
        proxy = _open_proxy(listener, launch) if listener and launch.all_routes else None
        for line in _introduction(launch, Path(agent).name):
            say(line)
        plan = workers.ServerSpec(
            str(scratch),
            proxy,
            hooks.fileno() if hooks and launch.has_hooks else None,
            launch.route,
            dict(launch.routes),
            network_variables(launch.their_environment),
            fault,
            launch.settings_link,
        )
        return _run([program, *launch.arguments], {**os.environ, **launch.environment}, plan, files)


def _prepare(launcher: Launcher, invocation: LaunchRequest) -> Launch:
    """With no room for the files that it needs, the agent runs as it would without anna."""
    try:
        return launcher(invocation)
    except OSError:
        if invocation.scratch != NO_SCRATCH or invocation.upstream:  # it would not go to that upstream
            raise
        return Launch(invocation.arguments)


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


def _open_proxy(listener: socket.socket, launch: Launch) -> int:
    """Returns its descriptor."""
    for route in launch.all_routes:
        check_upstream(route.upstream, listener)
    listener.listen(socket.SOMAXCONN)
    return listener.fileno()


def _run(command: list[str], environment: dict[str, str], plan: workers.ServerSpec, files: ExitStack) -> int:
    has_hooks, began = plan.hooks is not None, time.time()
    servers: list[subprocess.Popen[bytes]] = []

    def start_server() -> subprocess.Popen[bytes]:
        servers.append(workers.start_server(plan, log))
        return servers[-1]

    with shown_afterwards() as log:  # the terminal is the agent's until it exits
        code = supervise(
            command, environment, start_server, _wait_for if has_hooks else None, workers.dismiss
        )
    *replaced, last = servers
    if deaths := len(replaced) + bool(last.returncode):
        from anna_tui.cli.recovery import recover

        say(recover(deaths, began))
    if last.returncode is None:
        files.pop_all()  # they are the server's to remove now
        say(_STAYS)
    elif has_hooks and plan.proxy is None and not workers.witness_of(plan).exists():
        say(_UNHEARD)
    return code


def _wait_for(server: subprocess.Popen[bytes]) -> None:
    """A request can wait for the child in the socket's queue. A hook cannot."""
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


async def _fault_of_store() -> str | None:
    """Opening it reports a broken config or store here, and not in a child that nobody sees."""
    try:
        async with open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT) as workspace:
            greet(workspace)
            await mention_older_secrets(workspace)
    except (StoreError, OSError) as error:
        return bypass_statement(error)
    return None
