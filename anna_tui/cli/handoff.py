"""The command that prints a session's hand-over."""

from anna_tui.cli.options import AsJson, Commands, Project, SessionName
from anna_tui.cli.terminal import print_json, print_text
from anna_tui.memory.briefs.items import tokens_in
from anna_tui.service.briefs.handoff import handoff_of
from anna_tui.service.memory.queries import named_project
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def handoff(
    workspace: Workspace, session: SessionName = None, project: Project = None, as_json: AsJson = False
) -> None:
    """Print what another agent needs to go on with a session's work."""
    place = await named_project(workspace, project) if project else None
    found = await handoff_of(workspace, await find_session(workspace, session, place))
    if as_json:
        print_json({"session_id": found.session_id, "text": found.text, "tokens": tokens_in(found.text)})
    else:
        print_text(found.text)
