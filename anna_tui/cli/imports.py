"""`anna import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from anna_tui.cli.options import AsJson, Commands, finish_upgrade
from anna_tui.cli.terminal import print_json, print_prose, print_text, progress_bar, say
from anna_tui.display import first_few, plural
from anna_tui.errors import AnnaError
from anna_tui.service.workspace import Workspace, second_workspace

if TYPE_CHECKING:
    from anna_tui.service.imports.importer import ImportReport

app = Commands()


@app.command("import")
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
    async with second_workspace(workspace, workspace.database.lock_timeout, is_direct=True) as importing:
        with progress_bar() as progress:
            report = await import_paths(importing, places or [], progress)
    await finish_upgrade(workspace)
    say(*problems_in(report))
    found_any = report.imported or report.unchanged or report.left_out
    if places and not found_any and not report.failures:
        raise AnnaError(f"There are no transcripts that anna can read in {', '.join(map(str, places))}.")
    if as_json:
        print_json(asdict(report))
    elif found_any or report.passed_over:
        print_text(_summary(report))
        if report.passed_over:
            print_text(f"Not read as transcripts: {first_few(report.passed_over, 3)}.")
        for note in report.notes:
            print_prose(note, margin=0)
    elif not report.failures:
        print_prose(_nothing_found(), margin=0)
    if report.failures:
        raise typer.Exit(1)


def _summary(report: "ImportReport") -> str:
    others = [f"{report.unchanged:,} unchanged"]
    if report.not_transcripts:
        others.append(f"{plural(report.not_transcripts, 'other file')} passed over")
    if report.left_out:
        others.append(f"{report.left_out:,} left out as excluded or forgotten")
    read = len(report.sessions) - report.unchanged
    held = f" with {read:,} main sessions" if read > report.imported else ""
    return f"Imported {plural(report.imported, 'transcript')}{held} ({', '.join(others)})."


def _nothing_found() -> str:
    from anna_tui.transcripts.discovery import agent_folders

    folders = "".join(f"\n  {folder}" for folder in agent_folders())
    remedy = "`anna import PATH` looks elsewhere."
    return f"Imported 0 transcripts. The agents have none in their folders:{folders}\n{remedy}"


def problems_in(report: "ImportReport") -> list[str]:
    skipped = (
        f"Skipped {plural(n, 'unreadable line')} in {path}." for path, n in report.skipped_lines.items()
    )
    return [*report.warnings, *skipped, *report.failures]
