"""Commands by which the user takes their data out, brings it back and removes it."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui.cli.locales import stdout_as_file
from anna_tui.cli.options import AsJson, Commands
from anna_tui.cli.terminal import confirm, print_json, print_text, say
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.render.history import parse_time
from anna_tui.service.data import export, forget, restore
from anna_tui.service.memory.queries import full_path
from anna_tui.service.sessions import find_session, project_folder
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command("export")
async def export_command(
    workspace: Workspace,
    file: Annotated[Path, typer.Argument(help="`-` is standard output. A name with .gz is gzipped.")],
    session: Annotated[
        str | None, typer.Option(metavar="SESSION", help="Write this session as Markdown.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace FILE even if it is no earlier export.")
    ] = False,
) -> None:
    """Write everything as JSON, or one session as Markdown."""
    to = stdout_as_file() if str(file) == "-" else file
    as_markdown = session is not None or export.is_for_markdown(file)
    if as_markdown and file.name.lower().endswith((".json", ".json.gz")):
        raise AnnaError("One session is written as Markdown. Name a .md file, or leave out --session.")
    found = await find_session(workspace, session) if as_markdown else None
    if to is file and not force and (loss := export.loss_at(workspace, file, as_markdown=as_markdown)):
        remedy = "Choose another name, or add --force to replace it."
        if not confirm(f"{loss} Replace it?", without_terminal=f"{loss} {remedy}"):
            raise AnnaError("Nothing was written.")
    if found:
        await export.export_session(workspace, found, to)
        what, warnings = f"session {found.id}", []
    else:
        what = plural((await export.export_everything(workspace, to))["sessions"], "session")
        warnings = await export.warnings_of(workspace)
    if file.is_file() and to is file:
        print_text(f"Exported {what} to {file}.")
    say(*warnings)


@app.command("restore")
async def restore_command(
    workspace: Workspace,
    file: Annotated[Path, typer.Argument(help="What `anna export` wrote. `-` is standard input.")],
    as_json: AsJson = False,
) -> None:
    """Merge an export into the store."""
    before = workspace.config
    merged = await restore.restore(workspace, Path("/dev/stdin") if str(file) == "-" else file)
    say(*restore.warnings_of(merged, before, workspace.config))
    return print_json(asdict(merged)) if as_json else print_text(restore.described(merged))


@app.command("forget")
async def forget_command(
    workspace: Workspace,
    session: Annotated[
        str | None, typer.Option(metavar="SESSION", help="A session, with its sub-agents'.")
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
    target = forget.Target(
        (await find_session(workspace, session)).id if session else None,
        await forget.project_to_forget(workspace, full_path(project)) if project else None,
        parse_time(before, workspace.clock()) if before else None,
    )
    loss = await forget.loss_of(workspace, target)
    if target.project and not (loss.sessions or loss.decisions):
        folder = await project_folder(workspace, target.project)
        raise AnnaError(f"Nothing of {folder} is stored. `anna sessions` lists the projects.")
    if loss.live:
        say(forget.live_warning(loss))
    what = forget.described(loss, target)
    refusal = f"This would remove {what}, for good. Add --yes to go ahead."
    if not yes and not confirm(f"Remove {what}, for good?", without_terminal=refusal):
        raise AnnaError("Nothing was removed.")
    loss = await forget.forget(workspace, target)
    if loss.spanning:
        say(f"Kept {plural(loss.spanning, 'session')} that began earlier and went on after that date.")
    return print_json(asdict(loss)) if as_json else print_text(f"Forgot {forget.described(loss, target)}.")
