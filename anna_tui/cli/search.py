"""`anna search`."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui import display
from anna_tui.cli.options import AsJson, Commands, OneSession
from anna_tui.cli.terminal import print_json, print_table, say, terminal_width
from anna_tui.model.hits import Hit, HitType
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.search import search
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import Workspace

app = Commands()
_BEFORE_MATCH = 8


@app.command("search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
async def search_command(
    workspace: Workspace,
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="Words that must all be there.")],
    project: Annotated[str | None, typer.Option(metavar="DIR", help="Only this project's.")] = None,
    session: OneSession = None,
    types: Annotated[list[HitType] | None, typer.Option("--type", help="Only these. Repeatable.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="The most to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Search all sessions' blocks and edits, and all decisions."""
    hits = await search(
        workspace,
        " ".join(words),
        project=(await open_memory(workspace, project))[0] if project else None,
        session_id=(await find_session(workspace, session)).id if session else None,
        types=types or tuple(HitType),
        limit=limit,
    )
    if workspace.config.privacy == "metadata":
        say('With privacy = "metadata", new conversations leave no text to search.')
    if as_json:
        return print_json(list(map(_record, hits)))
    rows = [
        (
            *(hit.id, hit.type, display.day(hit.at), (hit.session_id or "")[:8], hit.turn),
            f"{display.one_line(hit.label, 30)}: {_from_the_match(hit) if terminal_width() else hit.snippet}",
        )
        for hit in hits
    ]
    headings = ("id", "type", "day", "session", ">turn", "match")
    return print_table(headings, rows, empty="Nothing matches.", spare=("type", ">turn", "day"))


def _record(hit: Hit) -> dict[str, object]:
    record = asdict(hit)
    record["project"] = record.pop("project_folder")
    return record | {"at": display.timestamp(hit.at)}


def _from_the_match(hit: Hit) -> str:
    """The snippet from just before its match, so that cutting the line to fit leaves the match."""
    start = max(0, hit.marks[0][0] - _BEFORE_MATCH) if hit.marks else 0
    return f"…{hit.snippet[start:]}" if start else hit.snippet
