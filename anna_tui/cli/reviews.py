"""The command that reviews a session's work."""

from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands, Project, SessionName
from anna_tui.cli.terminal import print_json, print_lines, print_text, say
from anna_tui.errors import AnnaError
from anna_tui.render.pull_requests import markdown_of
from anna_tui.render.reviews import diff_lines, review_lines, review_record
from anna_tui.service.memory.queries import named_project
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def review(
    workspace: Workspace,
    session: SessionName = None,
    project: Project = None,
    diff: Annotated[bool, typer.Option("--diff", help="Also print each file's net diff.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown for a pull request.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a session's net change, by file and by step, and what is not verified."""
    if markdown and (as_json or diff):
        raise AnnaError("--markdown goes with neither --json nor --diff.")
    place = await named_project(workspace, project) if project else None
    found = await review_of(workspace, await find_session(workspace, session, place))
    if workspace.config.privacy == "metadata":
        say('With privacy = "metadata", new sessions leave no changes or checks to review.')
    if as_json:
        print_json(review_record(found))
    elif markdown:
        print_text(markdown_of(found))
    else:
        print_lines(*review_lines(found), *map(diff_lines, found.files if diff else ()))
