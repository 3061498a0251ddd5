"""Commands by which the user takes their data out and brings it back."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui.cli.options import AsJson, in_workspace
from anna_tui.cli.streams import stdout_as_file
from anna_tui.cli.terminal import print_json, print_text, say
from anna_tui.display import plural, printable
from anna_tui.errors import AnnaError
from anna_tui.service.data import export as exporting
from anna_tui.service.data import restore as restoring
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
    force: Annotated[
        bool, typer.Option("--force", help="Replace FILE even if it is no earlier export.")
    ] = False,
) -> None:
    """Write everything as JSON, or one session as Markdown."""
    to = stdout_as_file() if str(file) == "-" else file
    as_markdown = session is not None or exporting.is_for_markdown(file)
    if as_markdown and file.name.lower().endswith((".json", ".json.gz")):
        raise AnnaError("One session is written as Markdown. Name a .md file, or leave out --session.")
    found = await find_session(workspace, session) if as_markdown else None
    if to is file and not force and (loss := exporting.loss_at(workspace, file, as_markdown=as_markdown)):
        _confirm(loss)
    if found:
        await exporting.export_session(workspace, found, to)
        what, warnings = f"session {found.id}", []
    else:
        what = plural((await exporting.export_everything(workspace, to))["sessions"], "session")
        warnings = await exporting.warnings_of(workspace)
    if file.is_file() and to is file:
        print_text(f"Exported {what} to {file}.")
    for warning in warnings:
        say(warning)


def _confirm(loss: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise AnnaError(f"{loss} Choose another name, or add --force to replace it.")
    if not typer.confirm(f"{printable(loss)} Replace it?", err=True):
        raise AnnaError("Nothing was written.")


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
