"""Commands for a session's budget and switches, and for what its calls cost and its compactions lost."""

from typing import Annotated, Literal

import typer

from anna_tui import display
from anna_tui.cli import json_output
from anna_tui.cli.options import AsJson, Commands, SessionName, SessionOption, finish_upgrade
from anna_tui.cli.terminal import print_json, print_prose, print_table, print_text, say
from anna_tui.render.budgets import budget_record, budget_sentence
from anna_tui.render.costs import RECEIPT_HEADINGS, receipt_row, receipt_total
from anna_tui.service.context.compactions import audit_lines, audits_of
from anna_tui.service.context.view import view_context
from anna_tui.service.costs import receipt_for
from anna_tui.service.directives import proxy_warnings
from anna_tui.service.sessions import budget_of, find_session, parse_budget, set_budget, turns_left
from anna_tui.service.steering import holds
from anna_tui.service.steering.autopilot import set_autopilot
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def budget(
    workspace: Workspace,
    tokens: Annotated[
        str | None, typer.Argument(metavar="[TOKENS]", help="Such as 150k, or `default`.")
    ] = None,
    session: SessionOption = None,
    as_json: AsJson = False,
) -> None:
    """Print or set the tokens that a session's context is measured against, and see the turns left."""
    found = await find_session(workspace, session)
    if tokens is not None:
        await set_budget(workspace, found, parse_budget(tokens))
        found = await find_session(workspace, found.id)
    limit, left = budget_of(workspace, found), (await turns_left(workspace, [found]))[found.id]
    if as_json:
        return print_json(budget_record(limit, found.context_tokens, left))
    print(limit.tokens, flush=True)
    return say(budget_sentence(limit, found.context_tokens, left))


@app.command()
async def hold(workspace: Workspace, session: SessionName = None) -> None:
    """Stop each of a session's requests before it is sent, to inspect and change it."""
    found = await find_session(workspace, session)
    await holds.hold(workspace, found)
    say(*await proxy_warnings(workspace, found, "hold"))
    limit = display.clock(workspace.config.hold_seconds)
    print_text(
        f"Holding. `anna send` sends one request, and `anna release` ends the hold,"
        f" as does a wait of {limit}."
    )


@app.command()
async def send(workspace: Workspace, session: SessionName = None) -> None:
    """Send the held request, and go on holding."""
    await holds.send_one(workspace, await find_session(workspace, session))
    print_text("Sent. The next request will be held.")


@app.command()
async def release(workspace: Workspace, session: SessionName = None) -> None:
    """Send the held request, and end the hold."""
    was_waiting = await holds.release(workspace, await find_session(workspace, session))
    print_text("Sent the held request, and ended the hold." if was_waiting else "Requests are not held.")


@app.command()
async def autopilot(
    workspace: Workspace,
    switch: Annotated[
        Literal["on", "off"] | None,
        typer.Argument(metavar="[on|off]", help="Without it, prints which holds."),
    ] = None,
    session: SessionOption = None,
) -> None:
    """Print or set whether anna applies a session's budget plans by itself."""
    found = await find_session(workspace, session)
    if switch:
        await set_autopilot(workspace, found, switch == "on")
    if switch == "on":
        say(*await proxy_warnings(workspace, found, "change"))
    print("on" if (await view_context(workspace, found.id)).autopilot else "off")


@app.command()
async def receipt(workspace: Workspace, session: SessionName = None, as_json: AsJson = False) -> None:
    """Show what each call cost, what anna saved or added, and why the cache missed."""
    await finish_upgrade(workspace)
    found = await receipt_for(workspace, await find_session(workspace, session))
    if as_json:
        return print_json(json_output.receipt_record(found))
    rows, empty = list(map(receipt_row, found.lines)), "No call has reported usage yet."
    print_table(RECEIPT_HEADINGS, rows, empty=empty, spare=(">output", ">written"), wraps=True)
    return print_text(receipt_total(found))


@app.command()
async def audit(workspace: Workspace, session: SessionName = None, as_json: AsJson = False) -> None:
    """Show what each compaction took, what its summary forgot, and which pins were restored."""
    audits = await audits_of(workspace, await find_session(workspace, session))
    if as_json:
        return print_json(list(map(json_output.audit_record, audits)))
    lines = [
        f"  {block.id}  {text}" if block else text for each in audits for text, block in audit_lines(each)
    ]
    return print_prose("\n".join(lines) or "The session has not been compacted.")
