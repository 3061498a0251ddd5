"""Commands that bring sessions in, or change what is stored about one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from anna_tui.cli.options import AsJson, SessionOption, in_workspace
from anna_tui.cli.terminal import print_json, print_prose, print_text, progress_bar, say
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.service.sessions import budget_of, find_session, parse_budget, set_budget
from anna_tui.service.workspace import Workspace

if TYPE_CHECKING:
    from anna_tui.service.imports.importer import ImportReport

app = typer.Typer()


@app.command("import")
@in_workspace
async def import_(
    workspace: Workspace,
    places: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="A transcript, or a folder of them.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Import transcripts: files, folders, or with no path the agents' own."""
    from anna_tui.machine.side_process import collect_seldom
    from anna_tui.service.imports.importer import import_paths

    collect_seldom()
    with progress_bar() as progress:
        report = await import_paths(workspace, places or [], progress)
    for line in (*skipped_lines(report), *report.failures):
        say(line)
    found_any = report.imported or report.unchanged or report.left_out
    if places and not found_any and not report.failures:
        raise AnnaError(f"There are no transcripts that anna can read in {', '.join(map(str, places))}.")
    if as_json:
        print_json(asdict(report))
    elif not found_any and not report.failures:
        print_prose(_nothing_found(), margin=0)
    elif found_any:
        others = f", {plural(report.not_transcripts, 'other file')} passed over" * bool(
            report.not_transcripts
        )
        others += f", {report.left_out:,} left out as excluded or forgotten" * bool(report.left_out)
        read = len(report.sessions) - report.unchanged
        held = f" with {read:,} main sessions" * (read > report.imported)
        count = plural(report.imported, "transcript")
        print_text(f"Imported {count}{held} ({report.unchanged:,} unchanged{others}).")
    if report.failures:
        raise typer.Exit(1)


def _nothing_found() -> str:
    from anna_tui.transcripts.discovery import agent_folders

    folders = "".join(f"\n  {folder}" for folder in agent_folders())
    remedy = "`anna import PATH` looks elsewhere."
    return f"Imported 0 transcripts. The agents have none in their folders:{folders}\n{remedy}"


def skipped_lines(report: "ImportReport") -> list[str]:
    return report.warnings + [
        f"Skipped {plural(count, 'unreadable line')} in {path}."
        for path, count in report.skipped_lines.items()
    ]


@app.command()
@in_workspace
async def budget(
    workspace: Workspace,
    tokens: Annotated[
        str | None, typer.Argument(metavar="[TOKENS]", help="Such as 150k, or `default`.")
    ] = None,
    session: SessionOption = None,
) -> None:
    """Print or set the tokens that a session's context is measured against."""
    found = await find_session(workspace, session)
    if tokens is not None:
        await set_budget(workspace, found, parse_budget(tokens))
    print(budget_of(workspace, await find_session(workspace, found.id)))
