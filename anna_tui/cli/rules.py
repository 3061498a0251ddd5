"""The command that lists a project's rules, and those that anna proposes."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui.cli.options import AsJson, Commands, Project
from anna_tui.cli.terminal import print_json, print_lines, print_text, say
from anna_tui.errors import AnnaError
from anna_tui.model.decisions import Decision, DecisionState, DecisionType
from anna_tui.render.decisions import headline
from anna_tui.render.enforcement import enforcement_lines, offer_of
from anna_tui.render.records import full_record
from anna_tui.render.rules import markdown_line, quote_lines
from anna_tui.service.decisions import queries
from anna_tui.service.decisions.repeats import quotes_of
from anna_tui.service.derive.registry import derive
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.workspace import Workspace

app = Commands()
_QUOTES_LISTED = 3
_NEXT_STEPS = (
    "`anna confirm ID` makes a proposed rule yours, and `anna withdraw ID` turns it down.",
    "`anna rules ID --markdown` prints it as a line for AGENTS.md or CLAUDE.md.",
)


@app.command()
async def rules(
    workspace: Workspace,
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="One rule, with every quote.")] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="As lines for AGENTS.md: that rule, or those in force.")
    ] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List the proposed rules, with your words that led to them, and the rules in force."""
    found = [await _rule(workspace, id)] if id else await _current(workspace, project)
    if markdown and not as_json:
        if not (chosen := [each for each in found if id or each.state is DecisionState.ACTIVE]):
            return say("No rule is in force. Name a proposed one by its id.")
        return print_text("\n".join(map(markdown_line, chosen)))
    quotes = await quotes_of(workspace, found)
    found.sort(key=lambda each: (each.state is not DecisionState.PROPOSED, -len(quotes[each.id])))
    if as_json:
        return print_json(
            [
                full_record(record)
                | {
                    "markdown": markdown_line(rule),
                    "offered": (offer := offer_of(rule)) and asdict(offer),
                    "quotes": [
                        {"session_id": each.session_id, "block_id": each.block_id, "text": each.quote}
                        for each in quotes[rule.id]
                    ],
                }
                for rule, record in zip(found, await queries.records_of(workspace, found), strict=True)
            ]
        )
    most = None if id else _QUOTES_LISTED
    print_lines(
        *([headline(each), *enforcement_lines(each), *quote_lines(quotes[each.id], most)] for each in found),
        empty="No rule is proposed or in force. `anna decide` records one.",
    )
    if any(each.state is DecisionState.PROPOSED for each in found):
        say(*_NEXT_STEPS)
    if any(map(offer_of, found)):
        say("`anna confirm ID --enforce` shows what a rule would have refused, and has hooks enforce it.")
    return None


async def _rule(workspace: Workspace, id: str) -> Decision:
    decision = await queries.find_decision(workspace, id)
    if decision.type is not DecisionType.RULE:
        raise AnnaError(f"{decision.id} is not a rule. `anna rules` lists those.")
    return decision


async def _current(workspace: Workspace, folder: str | None) -> list[Decision]:
    project, _ = await open_memory(workspace, folder)
    await derive(workspace, project=project)
    states = DecisionState.PROPOSED, DecisionState.ACTIVE
    return await queries.query(workspace, project, type=DecisionType.RULE, states=states)
