"""Commands that offer memory to other programs."""

from typing import Annotated

import typer

from anna_tui.cli.options import Commands
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def mcp(
    workspace: Workspace,
    project: Annotated[
        str | None, typer.Option(metavar="DIR", help="By default, that of the agent which starts it.")
    ] = None,
) -> None:
    """Serve one project's memory to an agent, by MCP on standard input and output."""
    from anna_tui.mcp.server import serve
    from anna_tui.service.reports.lookup import find_project

    await serve(workspace, await find_project(workspace, project), is_fixed=bool(project))


@app.command()
def token(
    renew: Annotated[bool, typer.Option("--renew", help="Make a new one, and end the old one.")] = False,
) -> None:
    """Print the token for the proxy's memory routes."""
    from anna_tui.proxy import access

    print(access.token(renew=renew))
