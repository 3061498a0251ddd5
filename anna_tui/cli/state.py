"""Commands that show where work stands, and what is known to last."""

from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands, Project, SessionName, limit_of, positive
from anna_tui.cli.terminal import print_json, print_lines
from anna_tui.errors import AnnaError
from anna_tui.render.records import facts_record, state_record
from anna_tui.render.state import page_of_facts, page_of_state
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.sessions import find_session
from anna_tui.service.state.queries import change_metadata, facts_of, state_of
from anna_tui.service.workspace import Workspace

app = Commands()
_SHOWN = 10


@app.command()
async def state(
    workspace: Workspace,
    session: SessionName = None,
    to_set: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set metadata. Can be repeated.")
    ] = None,
    to_unset: Annotated[
        list[str] | None, typer.Option("--unset", metavar="NAME", help="Remove metadata. Can be repeated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show where a session's work stands: its request, plan, entities and flags."""
    session_id = (await find_session(workspace, session)).id
    if to_set or to_unset:
        await change_metadata(workspace, session_id, dict(map(_pair, to_set or [])), to_unset or [])
    found = await state_of(workspace, session_id)
    if as_json:
        return print_json(state_record(found))
    return print_lines(page_of_state(found, workspace.clock()).lines)


@app.command()
async def facts(
    workspace: Workspace,
    project: Project = None,
    everything: Annotated[
        bool, typer.Option("--all", help="With every command, and the archived sessions.")
    ] = False,
    last: Annotated[
        int | None, typer.Option(callback=positive, metavar="N", help="Only the latest N summaries.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show how a project runs its checks, and what was left unfinished."""
    name, _ = await open_memory(workspace, project)
    found = await facts_of(workspace, name, limit_of(last, as_json, _SHOWN))
    if as_json:
        return print_json(facts_record(found))
    return print_lines(page_of_facts(found, everything=everything or last is not None).lines)


def _pair(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise AnnaError("--set takes a name and a value, such as --set ticket=SHOP-12.")
    return name, value
