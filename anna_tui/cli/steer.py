"""Commands that change what a request carries. Each prints its price."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from anna_tui import display
from anna_tui.cli.authorship import require_user
from anna_tui.cli.options import AsJson, BlockId, BlockIds, Commands, SessionName, SessionOption
from anna_tui.cli.terminal import print_json, print_text, say
from anna_tui.errors import AnnaError
from anna_tui.machine import editor
from anna_tui.model.blocks import Block
from anna_tui.render.costs import ON_PLAN, price_lines
from anna_tui.service import directives
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.context.view import view_context
from anna_tui.service.history.recommendations import advice_after_change
from anna_tui.service.sessions import find_session
from anna_tui.service.steering import autopilot, changes
from anna_tui.service.steering.changes import Proposal
from anna_tui.service.steering.largest import propose_largest
from anna_tui.service.workspace import Workspace
from anna_tui.steering.directives import describe
from anna_tui.text_files import read_text

app = Commands()
When = Literal["now", "free"]
Timing = Annotated[When, typer.Option(help="With the next request, or when it costs no cache.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the price, and change nothing.")]


@app.command()
async def drop(
    workspace: Workspace,
    block_ids: BlockIds,
    lesson: Annotated[str | None, typer.Option(help="One sentence to leave in place of them all.")] = None,
    when: Timing = "now",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Replace blocks by one-line stubs, or leave a tool out of the project's new sessions."""
    proposal = await changes.propose_drop(workspace, await find_blocks(workspace, block_ids), lesson)
    await _commit_and_report(workspace, proposal, when, dry_run, as_json)


@app.command()
async def trim(
    workspace: Workspace,
    session: SessionName = None,
    apply: Annotated[bool, typer.Option("--apply", help="Drop it.")] = False,
    when: Timing = "now",
    as_json: AsJson = False,
) -> None:
    """Propose to drop a context's largest file or result, or that file's repeated reads."""
    proposal = await propose_largest(workspace, (await find_session(workspace, session)).id)
    await _commit_and_report(workspace, proposal, when, not apply, as_json)


@app.command()
async def compress(
    workspace: Workspace,
    block_ids: BlockIds,
    when: Timing = "now",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Shorten blocks by leaving things out. Failures stay word for word."""
    proposal = await changes.propose_compress(workspace, await find_blocks(workspace, block_ids))
    await _commit_and_report(workspace, proposal, when, dry_run, as_json)


@app.command()
async def edit(
    workspace: Workspace,
    block_id: BlockId,
    file: Annotated[
        Path | None, typer.Option(metavar="F", help="The new text, or - for standard input.")
    ] = None,
    when: Timing = "now",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Change a block's text, in $EDITOR or from a file."""
    require_user("edit a block")
    [block] = await find_blocks(workspace, [block_id])
    if file:
        text = read_text(Path("/dev/stdin") if str(file) == "-" else file, newline="")
    elif command := editor.configured_editor() or ("vi" if sys.stdin.isatty() else None):
        text = await _edited_until_valid(workspace, block, command)
    else:
        raise AnnaError("There is no terminal for an editor. Give the new text with --file.")
    proposal = await changes.propose_edit(workspace, block, text)
    await _commit_and_report(workspace, proposal, when, dry_run, as_json)


@app.command()
async def keep(
    workspace: Workspace, block_ids: BlockIds, dry_run: DryRun = False, as_json: AsJson = False
) -> None:
    """Take back the drop, compression or edit of blocks, whenever it was made."""
    proposal = await changes.propose_keep(workspace, await find_blocks(workspace, block_ids))
    await _commit_and_report(workspace, proposal, "now", dry_run, as_json)


@app.command()
async def note(
    workspace: Workspace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="In quotes.")],
    session: SessionOption = None,
) -> None:
    """Tell the model something with its next request."""
    require_user("send a note")
    say(*await changes.add_note(workspace, await find_session(workspace, session), text))
    print_text("The note goes out with the next request.")


@app.command()
async def undo(workspace: Workspace, session: SessionName = None) -> None:
    """Take back the last directive."""
    print_text(f"Undone: {await directives.undo(workspace, await find_session(workspace, session))}.")


@app.command()
async def redo(workspace: Workspace, session: SessionName = None) -> None:
    """Do again what was last undone."""
    print_text(f"Redone: {await directives.redo(workspace, await find_session(workspace, session))}.")


@app.command()
async def plan(
    workspace: Workspace,
    session: SessionName = None,
    apply: Annotated[bool, typer.Option("--apply", help="Accept the plan.")] = False,
    when: Timing = "now",
    as_json: AsJson = False,
) -> None:
    """Propose how to get back under budget, once 80% of it is spent."""
    view = await view_context(workspace, (await find_session(workspace, session)).id)
    found, spent = await autopilot.plan_for(workspace, view), f"{view.used / view.budget:.0%}"
    if not found:
        nothing = f"At {spent} of the budget, there is nothing to propose."
        return print_json(None) if as_json else print_text(nothing)
    if apply:
        await autopilot.apply_plan(workspace, found.proposal, waits=when == "free")
    if not as_json:
        print_text(f"From {spent} of the budget to {found.used_after / view.budget:.0%}.")
    figures = {"level": found.level, "used": view.used, "used_after": found.used_after, "budget": view.budget}
    return _report(found.proposal, when, not apply, as_json, figures)


async def _edited_until_valid(workspace: Workspace, block: Block, command: str) -> str:
    """The block's text as the user edits it. A refused draft goes back, until it is left as it is."""
    draft = await changes.text_to_edit(workspace, block)
    while (text := editor.edited(draft, command)) != draft and sys.stdin.isatty():
        try:
            await changes.propose_edit(workspace, block, text)
            break
        except AnnaError as error:
            say(str(error))
            draft = text
    return text


async def _commit_and_report(
    workspace: Workspace, proposal: Proposal, when: When, dry_run: bool, as_json: bool
) -> None:
    if not dry_run:
        await changes.commit(workspace, proposal, waits=when == "free")
    _report(proposal, when, dry_run, as_json, {})
    if not (dry_run or as_json):
        changed = await find_blocks(workspace, [d.block_id for d in proposal.directives if d.block_id])
        for each in await advice_after_change(workspace, changed):
            say(f"{each.text} `anna advice accept {each.habit.id}`")


def _report(proposal: Proposal, when: When, dry_run: bool, as_json: bool, more: dict[str, object]) -> None:
    price = proposal.price_when_free if when == "free" else proposal.price
    say(*proposal.warnings)
    if as_json:
        listed = [{"id": each.block_id, "verb": each.verb, "text": each.text} for each in proposal.directives]
        outcome = {"on_plan": proposal.session.on_plan, "applied": not dry_run, "when": when}
        return print_json(asdict(price) | outcome | {"changes": listed} | more)
    timing = "at the next free moment" if when == "free" else "with the next request"
    ids = display.one_line(" ".join(directive.block_id or "" for directive in proposal.directives), 80)
    print_text(f"{'Would' if dry_run else 'Will'} {describe(proposal.directives)} {timing}: {ids}")
    lines = [f"  {name:<20}{value}" for name, value in price_lines(price)]
    return print_text("\n".join([*lines, ON_PLAN] if proposal.session.on_plan else lines))
