"""The command that removes records for good."""

import sys
from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui.cli.options import AsJson, in_workspace
from anna_tui.cli.terminal import print_json, print_text, say
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.render.history import parse_time
from anna_tui.service.data import forget as forgetting
from anna_tui.service.data.forget import Target
from anna_tui.service.memory.queries import full_path
from anna_tui.service.sessions import find_session, project_folder
from anna_tui.service.workspace import Workspace

app = typer.Typer()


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
        await forgetting.project_to_forget(workspace, full_path(project)) if project else None,
        parse_time(before, workspace.clock()) if before else None,
    )
    loss = await forgetting.loss_of(workspace, target)
    if target.project and not (loss.sessions or loss.decisions):
        folder = await project_folder(workspace, target.project)
        raise AnnaError(f"Nothing of {folder} is stored. `anna sessions` lists the projects.")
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


def _confirm(what: str) -> None:
    if not sys.stdin.isatty():
        raise AnnaError(f"This would remove {what}, for good. Add --yes to go ahead.")
    if not typer.confirm(f"Remove {what}, for good?", err=True):
        raise AnnaError("Nothing was removed.")
