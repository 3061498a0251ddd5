"""Commands by which the user takes their data out and brings it back."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui.cli.running import AsJson, in_workspace
from anna_tui.cli.terminal import print_json, print_text, say
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.service.owning import exporting, restoring
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import Workspace

app = typer.Typer()


@app.command()
@in_workspace
async def export(
    workspace: Workspace,
    file: Annotated[Path, typer.Argument(help="`-` is standard output. A name with .gz is gzipped.")],
    session: Annotated[
        str | None, typer.Option("--session", metavar="SESSION", help="Write this session as Markdown.")
    ] = None,
) -> None:
    """Write everything as JSON, or one session as Markdown."""
    to = sys.stdout if str(file) == "-" else file
    if session is not None or exporting.is_for_markdown(file):
        if file.name.lower().endswith((".json", ".json.gz")):
            raise AnnaError("One session is written as Markdown. Name a .md file, or leave out --session.")
        found = await find_session(workspace, session)
        await exporting.export_session(workspace, found, to)
        what, warnings = f"session {found.id}", []
    else:
        what = plural((await exporting.export_everything(workspace, to))["sessions"], "session")
        warnings = await exporting.warnings_of(workspace)
    if file.is_file() and to is file:
        print_text(f"Exported {what} to {file}.")
    for warning in warnings:
        say(warning)


@app.command()
@in_workspace
async def restore(
    workspace: Workspace,
    file: Annotated[Path, typer.Argument(help="What `anna export` wrote. `-` is standard input.")],
    as_json: AsJson = False,
) -> None:
    """Merge an export into the store."""
    before = workspace.config
    merged = await restoring.restore(workspace, Path("/dev/stdin") if str(file) == "-" else file)
    for warning in restoring.warnings_of(merged, before, workspace.config):
        say(warning)
    return print_json(asdict(merged)) if as_json else print_text(restoring.described(merged))
