"""Commands by which the user takes their data out, brings it back, removes it and has it checked."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui import display
from anna_tui.cli.running import AsJson, in_workspace
from anna_tui.cli.terminal import print_json, print_prose, print_text, say
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.habits.tables import parse_time
from anna_tui.machine.projects import project_of
from anna_tui.model.checks import Status
from anna_tui.model.findings import Tone
from anna_tui.service.memory.asking import full_path
from anna_tui.service.owning import exporting, forgetting, restoring
from anna_tui.service.owning.forgetting import Target
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import Workspace

app = typer.Typer()
_TONES = {Status.WARNING: Tone.WARNING, Status.PROBLEM: Tone.BAD}
_MARGIN = 22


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


@app.command()
@in_workspace
async def forget(
    workspace: Workspace,
    session: Annotated[
        str | None, typer.Option("--session", metavar="SESSION", help="A session, with its sub-agents'.")
    ] = None,
    project: Annotated[str | None, typer.Option(metavar="DIR", help="Everything of a project.")] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE", help="All that ended before it.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a session, a project or all that is older than a date, for good."""
    given = [each for each in (session, project, before) if each is not None]
    if len(given) != 1 or not given[0]:
        raise AnnaError("Say what to forget, with one of --session, --project and --before.")
    target = Target(
        (await find_session(workspace, session)).id if session else None,
        project_of(full_path(project)) if project else None,
        parse_time(before, workspace.clock()) if before else None,
    )
    loss = await forgetting.loss_of(workspace, target)
    if target.project and not (loss.sessions or loss.decisions):
        raise AnnaError(f"Nothing of {target.project} is stored. `anna sessions` lists the projects.")
    if loss.live:
        say(forgetting.live_warning(loss))
    if not yes:
        _confirm(forgetting.described(loss, target))
    loss = await forgetting.forget(workspace, target)
    if loss.spanning:
        say(f"Kept {plural(loss.spanning, 'session')} that began earlier and went on after that date.")
    return (
        print_json(asdict(loss)) if as_json else print_text(f"Forgot {forgetting.described(loss, target)}.")
    )


@app.command()
def doctor(
    compact: Annotated[
        bool, typer.Option("--compact", help="First rid the store of its free pages.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the store, config, tokenizer, agents and terminal, and say how to mend them."""
    from anna_tui.cli import surroundings

    if compact:
        in_workspace(forgetting.compact)()
    checks = surroundings.all_checks()
    if as_json:
        print_json(list(map(asdict, checks)))
    else:
        for check in checks:
            finding = f"{check.status:9}{check.name:13}{display.one_line(check.detail, 600)}"
            print_prose(finding, _TONES.get(check.status, ""), _MARGIN)
            for line in (check.remedy or "").splitlines():
                print_prose(" " * _MARGIN + line, margin=_MARGIN)
    if problems := [check.name for check in checks if check.status is Status.PROBLEM]:
        raise AnnaError(f"Found {plural(len(problems), 'problem')}: {', '.join(problems)}.")


def _confirm(what: str) -> None:
    if not sys.stdin.isatty():
        raise AnnaError(f"This would remove {what}, for good. Add --yes to go ahead.")
    if not typer.confirm(f"Remove {what}, for good?", err=True):
        raise AnnaError("Nothing was removed.")
