"""Commands that put anna between an agent and its provider."""

import os
import socket
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from anna_tui.cli import workers
from anna_tui.cli.running import in_workspace
from anna_tui.cli.terminal import print_text, say
from anna_tui.proxy.listening import LOOPBACK_NAMES, bind, check_upstream, url_of
from anna_tui.service.workspace import Workspace

app = typer.Typer()
Upstream = Annotated[str | None, typer.Option(metavar="URL", help="The provider or gateway to forward to.")]
_LOG_LINES_SHOWN = 10


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="claude or codex.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[ARGS]...", help="For the agent.")] = None,
    upstream: Upstream = None,
) -> None:
    """Start an agent through anna, and return its exit code."""
    from anna_tui.agents.launch import Invocation
    from anna_tui.agents.registry import find_agent
    from anna_tui.agents.supervise import supervise

    program, launcher = find_agent(agent)
    # This process owns the port, so requests wait in its queue while a proxy starts or restarts.
    with bind(0) as listener, tempfile.TemporaryDirectory(prefix="anna-") as scratch:
        listener.listen(socket.SOMAXCONN)
        launch = launcher(
            Invocation(arguments or [], os.environ, Path.cwd(), url_of(listener), upstream, Path(scratch))
        )
        check_upstream(launch.upstream, listener)
        _check_workspace()
        for warning in launch.warnings:
            say(warning)
        log = Path(scratch, "proxy.log")  # the terminal is the agent's until it exits
        code = supervise(
            [program, *launch.arguments],
            _reaching_loopback({**os.environ, **launch.environment}),
            lambda: workers.start_proxy(listener, launch.upstream, log),
        )
        print(
            *log.read_text(errors="replace").splitlines(keepends=True)[-_LOG_LINES_SHOWN:],
            sep="",
            end="",
            file=sys.stderr,
        )
    raise typer.Exit(code)


@in_workspace
async def _check_workspace(workspace: Workspace) -> None:
    """Opening it reports a broken config or store here, and not in a child that nobody sees."""


def _reaching_loopback(environment: dict[str, str]) -> dict[str, str]:
    """An agent behind a network proxy would otherwise ask that proxy for anna's address."""
    if not any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in environment):
        return environment
    exempt = ",".join(
        filter(None, (environment.get("no_proxy") or environment.get("NO_PROXY"), LOOPBACK_NAMES[0]))
    )
    return environment | {"no_proxy": exempt, "NO_PROXY": exempt}


@app.command()
@in_workspace
async def serve(
    workspace: Workspace,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")
    ] = 8787,
    upstream: Upstream = None,
) -> None:
    """Run the proxy until it is stopped, for SDKs and editors."""
    from anna_tui.proxy.server import serving
    from anna_tui.service.traffic import open_traffic

    with bind(port) as listener:
        check_upstream(upstream, listener)
        stopped, url = workers.stop_event(), url_of(listener)
        async with (
            open_traffic(workspace) as traffic,
            serving(traffic, listener, upstream),
        ):
            print_text(f"Listening on {url}\n  ANTHROPIC_BASE_URL={url}\n  OPENAI_BASE_URL={url}/v1")
            sys.stdout.flush()
            await stopped.wait()
