"""The command that shows what an agent would be told."""

from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands, Project
from anna_tui.cli.terminal import print_json, print_text, say
from anna_tui.errors import AnnaError
from anna_tui.memory.briefs.items import tokens_in
from anna_tui.model.briefs import BriefTrigger, Occasion
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.derive.registry import derive
from anna_tui.service.memory.queries import full_path, open_memory
from anna_tui.service.sessions import find_session, project_at
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def brief(
    workspace: Workspace,
    prompt: Annotated[
        list[str] | None, typer.Argument(metavar="[PROMPT]", help="What you would ask the agent.")
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="SESSION", help="For this one, and not a new one.")
    ] = None,
    project: Project = None,
    compaction: Annotated[bool, typer.Option("--compaction", help="As after a compaction.")] = False,
    as_json: AsJson = False,
) -> None:
    """Preview what an agent would be told: as it starts, on a prompt, or after a compaction."""
    if prompt and compaction:
        raise AnnaError("Give a prompt or --compaction, not both.")
    name, chosen = await open_memory(workspace, project, session)
    if compaction and not chosen:
        chosen = await find_session(workspace, None, name)
    occasion = Occasion.PROMPT if prompt else Occasion.COMPACTION if compaction else Occasion.START
    folder = chosen.folder if chosen else full_path(project or ".")
    trigger = BriefTrigger(occasion, chosen.id if chosen else "", "", folder, " ".join(prompt or ()))
    await derive(workspace, project=await project_at(workspace, folder or name))
    found = await brief_for(workspace, trigger)
    if as_json:
        text, items = (found.text, found.items) if found else ("", ())
        ids = [item.about for item in items if item.about]
        return print_json({"occasion": occasion, "text": text, "tokens": tokens_in(text), "ids": ids})
    if not getattr(workspace.config.briefs, occasion):
        return say(f"This kind of brief is turned off: see briefs.{occasion} in config.toml.")
    if not found:
        return say("Nothing is relevant, so the agent would be told nothing.")
    return print_text(found.text)
