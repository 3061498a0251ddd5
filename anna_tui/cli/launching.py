"""`anna run`: holds the sockets, starts the agent, and supervises the child that serves them."""

import asyncio
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.agents.launch import Invocation, Launch, loopback_exemption
from anna_tui.agents.registry import find_agent
from anna_tui.agents.supervise import supervise
from anna_tui.agents.wiring import hook_socket, mcp_server
from anna_tui.cli import workers
from anna_tui.cli.running import greet
from anna_tui.cli.server_log import shown_afterwards
from anna_tui.cli.terminal import say
from anna_tui.display import plural
from anna_tui.errors import StoreError, cause_of
from anna_tui.proxy.listening import bind, check_upstream, network_variables, url_of
from anna_tui.service.workspace import PROXY_PATIENCE, bypass_statement, open_workspace

_NOWHERE = os.devnull
_ROOM_NEEDED = 2**16  # bytes, for an agent's settings
_USUAL_START_SECONDS, _LONGEST_START_SECONDS = 8.0, 30.0
_OUT_OF_REACH = (
    "Without hooks or a proxy, anna cannot give {} briefs, pins or changes, or show it as live."
    " `anna` and `anna import` still read its transcripts, if it keeps any."
)
_UNHEARD = (
    "No hook reached anna, so it gave the agent nothing. Check that the agent's hooks are not turned off."
)
_RESTARTED = "anna's server died {} and was started again. What it had yet to record may be missing."


class Means(Struct, frozen=True):
    """The ways in which anna may reach the agent."""

    proxy: bool
    hooks: bool
    mcp: bool


def run_agent(agent: str, arguments: list[str], upstream: str | None, means: Means) -> int:
    program, launcher = find_agent(agent)
    with ExitStack() as stack:
        scratch, fault = _scratch_folder(stack), asyncio.run(_fault_of_store())
        if fault:
            say(fault)
        if fault or scratch == _NOWHERE:
            means = replace(means, hooks=False, mcp=False)
        # This process owns the sockets, so calls wait in their queues while its child starts or restarts.
        listener = stack.enter_context(bind(0)) if means.proxy else None
        hooks = stack.enter_context(hook_socket()) if means.hooks else None
        invocation = Invocation(
            *(arguments, os.environ, Path.cwd(), url_of(listener) if listener else None, upstream),
            *(Path(scratch), program, mcp_server(os.environ) if means.mcp else None),
            hooks.getsockname() if hooks else None,
        )
        try:
            launch = launcher(invocation)
        except OSError:
            if scratch != _NOWHERE or upstream:  # without anna, it would not go to that upstream
                raise
            launch, listener = Launch(arguments, None), None
        environment = {**os.environ, **launch.environment}
        if listener:
            _open_proxy(listener, launch)
            environment |= loopback_exemption(environment)
        for warning in launch.warnings:
            say(warning)
        if not listener and not launch.has_hooks:
            say(_OUT_OF_REACH.format(Path(agent).name))
        plan = workers.Plan(
            scratch,
            listener.fileno() if listener else None,
            hooks.fileno() if hooks and launch.has_hooks else None,
            launch.upstream,
            dict(launch.routes),
            network_variables(launch.their_environment),
            fault,
        )
        return _run([program, *launch.arguments], environment, plan)


def _open_proxy(listener: socket.socket, launch: Launch) -> None:
    for upstream in (launch.upstream, *(route.upstream for route in launch.routes.values())):
        check_upstream(upstream, listener)
    listener.listen(socket.SOMAXCONN)


def _run(command: list[str], environment: dict[str, str], plan: workers.Plan) -> int:
    has_hooks, starts = plan.hooks is not None, 0

    def start_server() -> subprocess.Popen[bytes]:
        nonlocal starts
        starts += 1
        return workers.start_server(plan, log)

    with shown_afterwards() as log:  # the terminal is the agent's until it exits
        code = supervise(command, environment, start_server, _wait_for if has_hooks else None)
    if starts > 1:
        say(_RESTARTED.format(plural(starts - 1, "time")))
    if has_hooks and plan.proxy is None and not workers.witness_of(plan).exists():
        say(_UNHEARD)
    return code


def _wait_for(server: subprocess.Popen[bytes]) -> None:
    """A request can wait for the child in the socket's queue. A hook cannot."""
    if not workers.is_ready(server, _USUAL_START_SECONDS):
        say("Bringing this project's memory up to date.")
        workers.is_ready(server, _LONGEST_START_SECONDS)


def _scratch_folder(stack: ExitStack) -> str:
    try:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="anna-"))
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_ROOM_NEEDED))
    except OSError as error:
        say(f"Cannot write temporary files ({cause_of(error)}), so the agent gets no hooks or MCP server.")
        return _NOWHERE
    return folder


async def _fault_of_store() -> str | None:
    """Opening it reports a broken config or store here, and not in a child that nobody sees."""
    try:
        async with open_workspace(patience=PROXY_PATIENCE) as workspace:
            greet(workspace)
    except (StoreError, OSError) as error:
        return bypass_statement(error)
    return None
