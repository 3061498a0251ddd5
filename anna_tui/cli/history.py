"""`anna history`: what was done, across projects."""

from typing import Annotated, Any

import msgspec
import typer

from anna_tui import display
from anna_tui.cli.options import AsJson, Commands, OneAgent, OneSession, Since, finish_upgrade, positive
from anna_tui.cli.terminal import print_json, print_table, say
from anna_tui.model.actions import Action, ActionFilter, ActionOutcome, ActionType
from anna_tui.render.history import command_cell, duration_cell, parse_time, project_cell, why_empty
from anna_tui.service.derive.registry import derive
from anna_tui.service.history.maintenance import archive_if_due
from anna_tui.service.history.queries import agents_in_history, history_page
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def history(
    workspace: Workspace,
    text: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="Words in the command or its error.")
    ] = None,
    last: Annotated[int, typer.Option("--last", "-n", callback=positive, metavar="N", help="How many.")] = 50,
    session: OneSession = None,
    type: Annotated[ActionType | None, typer.Option(help="Only this type.")] = None,
    outcome: Annotated[ActionOutcome | None, typer.Option(help="Only this outcome.")] = None,
    agent: OneAgent = None,
    since: Since = None,
    before: Annotated[str | None, typer.Option(metavar="TIME", help="Before this time.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the latest tool calls, directives and briefs, newest first."""
    start, end = (parse_time(each, workspace.clock()) if each else None for each in (since, before))
    wanted = ActionFilter(
        " ".join(text or ()), type, outcome, agent, start, end, await open_history(workspace, session)
    )
    page = await history_page(workspace, wanted, limit=last)
    found, folders = page.actions, page.project_folders
    if agent and not found and agent not in (known := await agents_in_history(workspace)) and known:
        say(f"The history's agents are {display.one_line(', '.join(known))}.")
    if as_json:
        return print_json([_action_record(each, folders.get(each.session_id)) for each in found])
    rows = [
        (
            display.moment(a.at),
            project_cell(folders.get(a.session_id)),
            a.session_id[:8],
            a.by,
            a.type,
            a.outcome,
            duration_cell(a.duration),
            a.block_id,
            command_cell(a),
        )
        for a in found
    ]
    headings = "time", "project", "session", "by", "type", "outcome", ">duration", "block", "command"
    return print_table(headings, rows, empty=why_empty(wanted), spare=("type", ">duration", "session", "by"))


async def open_history(workspace: Workspace, session: str | None) -> str | None:
    """Brings the history up to date, and gives the id of the session that was named."""
    await finish_upgrade(workspace)
    await derive(workspace, only="actions")
    await archive_if_due(workspace)
    return (await find_session(workspace, session)).id if session else None


def _action_record(action: Action, project: str | None) -> dict[str, Any]:
    fields = msgspec.structs.asdict(action) | {"at": display.timestamp(action.at)}
    fields |= {"by": action.by, "project": project}
    return {name.removesuffix("_id"): value for name, value in fields.items() if name != "number"}
