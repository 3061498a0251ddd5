"""The start of `anna run`: opens the sockets, works out how to start the agent, and hands over."""

import asyncio
import os
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from msgspec import Struct
from msgspec.structs import replace

from anna_tui import paths
from anna_tui.cli import workers
from anna_tui.cli.options import greet, mention_older_secrets
from anna_tui.cli.run_end import mention_unenforced
from anna_tui.cli.run_spec import RunSpec
from anna_tui.cli.terminal import say
from anna_tui.cli.usage_log import begin_use
from anna_tui.errors import AnnaError, StoreError, cause_of
from anna_tui.launch.integration import mcp_server, private_socket
from anna_tui.launch.registry import Launcher, find_agent
from anna_tui.launch.spec import NO_SCRATCH, Launch, LaunchRequest, asks_about_program
from anna_tui.launch.supervisor import RunPlan
from anna_tui.model.briefs import Handoff
from anna_tui.proxy.addresses import bind, check_upstream, network_variables, url_of
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, bypass_statement, open_workspace

_ROOM_NEEDED = 2**16  # bytes, for an agent's settings
_OUT_OF_REACH = (
    "Without hooks or a proxy, anna cannot give {} briefs, pins or changes, record its steps, or show it"
    " as live. `anna` and `anna import` still read its transcripts, if it keeps any."
)
_NO_WAY_TO_HAND_OVER = (
    "Without hooks or a proxy, anna cannot give {} the hand-over. Paste in what `anna handoff {}` prints."
)


class Channels(Struct, frozen=True):
    """The ways in which anna may reach the agent."""

    proxy: bool | None
    """None is to use it wherever the agent stays the same."""
    hooks: bool
    mcp: bool


def run_agent(
    agent: str, arguments: list[str], upstream: str | None, channels: Channels, handed_from: str | None
) -> NoReturn:
    """Turns this process into the agent's supervisor. `handed_from` names a session to take over."""
    program, launcher = find_agent(agent)
    with ExitStack() as held:  # it is left only if the agent cannot be started
        scratch, bypass_reason = _scratch_folder(held), asyncio.run(_check_store())
        handoff = None if handed_from is None else asyncio.run(_handoff(handed_from))
        if bypass_reason:
            say(bypass_reason)
        if bypass_reason or scratch == NO_SCRATCH:
            channels = replace(channels, hooks=False, mcp=False)
        listener = None if channels.proxy is False else held.enter_context(bind(0))
        hooks = held.enter_context(private_socket(scratch / "hooks")) if channels.hooks else None
        mcp = held.enter_context(private_socket(scratch / "mcp")) if channels.mcp else None
        request = LaunchRequest(
            arguments,
            os.environ,
            Path.cwd(),
            proxy_url=url_of(listener) if listener else None,
            upstream=upstream,
            scratch=scratch,
            program=program,
            mcp=mcp_server(mcp.getsockname(), os.environ) if mcp else None,
            hook_socket=hooks.getsockname() if hooks else None,
            insists_on_proxy=bool(channels.proxy or upstream),
        )
        launch = _prepare(launcher, request)
        if launch.settings_link:
            held.callback(launch.settings_link.release)
        if handoff and not (launch.all_routes or launch.has_hooks):
            raise AnnaError(_NO_WAY_TO_HAND_OVER.format(Path(agent).name, handoff.session_id[:8]))
        proxy = _open_proxy(listener, launch) if listener and launch.all_routes else None
        if expects_session := launch.starts_session and not asks_about_program(arguments):
            say(*_introduction(launch, Path(agent).name))
            if not (launch.has_hooks or bypass_reason):
                mention_unenforced(f"{Path(agent).name} runs without anna's hooks")
        spec = RunSpec(
            scratch=None if scratch == NO_SCRATCH else str(scratch),
            began=time.time(),
            proxy=proxy,
            hooks=hooks.fileno() if hooks and launch.has_hooks else None,
            mcp=mcp.fileno() if mcp else None,
            route=launch.route,
            routes=dict(launch.routes),
            keeps_proxy_briefs=launch.keeps_proxy_briefs,
            bypass_reason=bypass_reason,
            settings_link=launch.settings_link,
            compaction=dict(launch.compaction),
            handoff=handoff,
            use=begin_use(sys.argv[1:]),
            expects_session=expects_session,
        )
        variables = network_variables(launch.their_environment) | spec.as_variables()
        server, ending = workers.command("serve"), workers.command("end", has_terminal=True)
        plan = RunPlan(dict(launch.environment), server, spec.sockets, ending, variables)
        plan.carry_out([program, *launch.arguments])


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


def _open_proxy(listener: socket.socket, launch: Launch) -> int:
    """Starts listening on the proxy's socket, and returns its descriptor."""
    for route in launch.all_routes:
        check_upstream(route.upstream, listener)
    listener.listen(socket.SOMAXCONN)
    return listener.fileno()


def _scratch_folder(stack: ExitStack) -> Path:
    try:
        stack.callback(shutil.rmtree, folder := paths.private_folder(), ignore_errors=True)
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
