"""The command that lists and dismisses a project's pitfalls."""

from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands, Project
from anna_tui.cli.terminal import print_json, print_lines
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.memory.pitfalls import is_notable
from anna_tui.model.findings import Line, Tone
from anna_tui.render.pitfalls import pitfall_lines, pitfall_record
from anna_tui.service.memory.pitfalls import pitfalls_of, set_dismissed
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def pitfalls(
    workspace: Workspace,
    project: Project = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also the minor, lapsed and dismissed ones, and those met once.")
    ] = False,
    dismiss: Annotated[str | None, typer.Option(metavar="ID", help="Tell agents no more of it.")] = None,
    restore: Annotated[str | None, typer.Option(metavar="ID", help="Bring back a dismissed one.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the commands that keep failing in this project, and what works instead."""
    if dismiss is not None and restore is not None:
        raise AnnaError("Give --dismiss or --restore, not both.")
    name, _ = await open_memory(workspace, project)
    if (chosen := restore if dismiss is None else dismiss) is not None:
        found = [await set_dismissed(workspace, name, chosen, is_dismissed=dismiss is not None)]
    else:
        found = await pitfalls_of(workspace, name, everything=everything)
    if as_json:
        return print_json(list(map(pitfall_record, found)))
    nothing = f"No command keeps failing in {await project_folder(workspace, name)}."
    shown = found if everything or chosen else list(filter(is_notable, found))
    rest = f"`anna pitfalls --all` adds {plural(len(found) - len(shown), 'minor pitfall')}."
    more = [[Line(rest, Tone.DIM)]] if shown != found else []
    return print_lines(*map(pitfall_lines, shown), *more, empty=nothing)
