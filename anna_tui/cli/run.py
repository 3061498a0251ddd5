"""Commands that put anna between an agent and its provider, or serve it memory."""

import asyncio
import gc
import signal
import socket
import sys
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from anna_tui.agents.registry import PROFILES
from anna_tui.cli.options import Commands, greet, mention_older_secrets
from anna_tui.cli.signals import stop_event
from anna_tui.cli.terminal import print_text, say
from anna_tui.errors import AnnaError, StoreError
from anna_tui.model.routes import Route
from anna_tui.proxy.addresses import bind, check_upstream, url_of
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, Workspace, bypass_statement, open_workspace

app = Commands()
_COMMANDS = ", ".join(profile.command for profile in PROFILES)
Upstream = Annotated[str | None, typer.Option(metavar="URL", help="The provider or gateway to forward to.")]


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=f"{_COMMANDS}, or any command.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[ARGS]...", help="For the agent.")] = None,
    upstream: Upstream = None,
    handed_from: Annotated[
        str | None, typer.Option("--from", metavar="SESSION", help="Hand it this session's work.")
    ] = None,
    proxy: Annotated[
        bool, typer.Option("--proxy", help="Use the proxy even where it changes the agent, and say how.")
    ] = False,
    no_proxy: Annotated[
        bool, typer.Option("--no-proxy", help="Leave its connection alone: hooks bring briefs and pins.")
    ] = False,
    no_hooks: Annotated[
        bool, typer.Option("--no-hooks", help="Add no hooks: the proxy brings briefs.")
    ] = False,
    no_mcp: Annotated[bool, typer.Option("--no-mcp", help="Do not add anna's MCP server.")] = False,
) -> None:
    """Start an agent through anna, and return its exit code."""
    from anna_tui.cli.run_start import Channels, run_agent

    if upstream and no_proxy:
        raise AnnaError("--upstream is where the proxy forwards to. Give it or --no-proxy, not both.")
    if proxy and no_proxy:
        raise AnnaError("Give --proxy or --no-proxy, not both.")
    channels = Channels(proxy=proxy if proxy or no_proxy else None, hooks=not no_hooks, mcp=not no_mcp)
    run_agent(agent, arguments or [], upstream, channels, handed_from)


@app.command()
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")
    ] = 8787,
    upstream: Upstream = None,
) -> None:
    """Run the proxy until it is stopped, for SDKs and editors."""
    with bind(port) as listener:
        check_upstream(upstream, listener)
        asyncio.run(_serve(listener, upstream))


@app.command()
async def mcp(
    workspace: Workspace,
    project: Annotated[
        str | None, typer.Option(metavar="DIR", help="By default, that of the agent which starts it.")
    ] = None,
) -> None:
    """Serve one project's memory to an agent, by MCP on standard input and output."""
    from anna_tui.mcp.calls import ToolCalls
    from anna_tui.mcp.server import serve
    from anna_tui.service.reports.lookup import find_project

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would wait for the thread that reads the input
    found = await find_project(workspace, project)
    await serve(ToolCalls(workspace, found, is_fixed=bool(project)))


@app.command()
def token(
    renew: Annotated[bool, typer.Option("--renew", help="Make a new one, and end the old one.")] = False,
) -> None:
    """Print the token for the proxy's memory routes."""
    from anna_tui.proxy import access

    print(access.token(renew=renew))


async def _serve(listener: socket.socket, upstream: str | None) -> None:
    stopped, url = stop_event(), url_of(listener)
    listener.listen(socket.SOMAXCONN)  # a client that is started alongside waits while the rest loads
    from anna_tui.cli.workers import command
    from anna_tui.proxy.server import serving
    from anna_tui.recorder.client import RecorderClient
    from anna_tui.recorder.lease import RecorderLease
    from anna_tui.service.live.pipeline import bypassing, open_pipeline

    async with AsyncExitStack() as stack:
        try:
            workspace = await stack.enter_async_context(open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT))
            greet(workspace)
            await mention_older_secrets(workspace)
            stack.callback((lease := RecorderLease(command("record"))).wait_for_end)
            recorder = await stack.enter_async_context(RecorderClient(workspace, lease.connect).connected())
            pipeline = await stack.enter_async_context(open_pipeline(workspace, recorder))
        except (StoreError, OSError) as error:
            say(bypass_statement(error))
            pipeline = await stack.enter_async_context(bypassing())
        await stack.enter_async_context(serving(pipeline, listener, Route(upstream) if upstream else None))
        gc.freeze()  # a full collection over all that was loaded would stall a request
        print_text(
            f"Listening on {url}\n  ANTHROPIC_BASE_URL={url}\n  OPENAI_BASE_URL={url}/v1"
            f"\n  GOOGLE_GEMINI_BASE_URL={url}"
        )
        sys.stdout.flush()
        await stopped.wait()
