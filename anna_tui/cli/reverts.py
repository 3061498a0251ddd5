"""The command that takes steps back."""

import shlex
import sys
from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands
from anna_tui.cli.terminal import confirm, print_json, print_lines, print_prose, print_text, say
from anna_tui.display import plural, printable
from anna_tui.errors import AnnaError
from anna_tui.model.reverts import DeadEnd, RevertPlan
from anna_tui.render import reverts
from anna_tui.render.costs import price_lines
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert, plan_rollback
from anna_tui.service.steering import changes
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def revert(
    workspace: Workspace,
    name: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="A step, an edit or a breakage.", show_default=False),
    ] = None,
    back_to: Annotated[
        str | None, typer.Option("--to", metavar="STEP", help="Take back its session's later steps.")
    ] = None,
    back_from: Annotated[
        str | None, typer.Option("--from", metavar="STEP", help="Like --to, and take back this step too.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the preview, and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take a step back and keep later work, or put a session back to one of its steps."""
    plan = await _plan(workspace, name, back_to, back_from)
    if not as_json:
        print_lines(reverts.preview(plan))
    outcome = None
    try:
        if not dry_run and (plan.changes or plan.conflicts):
            if not (yes or plan.conflicts):
                _ask(plan, has_shown=not as_json)
            outcome = await apply_revert(workspace, plan)
    except AnnaError:  # and not on Ctrl-C, after which the revert may well have been applied
        if as_json:
            print_json(reverts.revert_record(plan, None))
        raise
    if as_json:
        print_json(reverts.revert_record(plan, outcome))
    elif outcome:
        print_prose(reverts.summary(outcome))
        if outcome.dead_end:
            await _offer(workspace, outcome.dead_end, may_ask=not yes)


async def _plan(
    workspace: Workspace, name: str | None, back_to: str | None, back_from: str | None
) -> RevertPlan:
    given = [each for each in (name, back_to, back_from) if each is not None]
    if len(given) != 1 or not given[0]:
        raise AnnaError("Give one id, --to STEP or --from STEP. `anna steps` lists the steps.")
    if name:
        return await plan_revert(workspace, name)
    return await plan_rollback(workspace, given[0], keeps_step=bool(back_to))


def _ask(plan: RevertPlan, *, has_shown: bool) -> None:
    if not has_shown and sys.stdin and sys.stdin.isatty():
        print(printable("\n".join(line.text for line in reverts.preview(plan))), file=sys.stderr)
    refusal = "Nothing was changed. Add --yes to go ahead."
    if not confirm(f"Change {plural(len(plan.files), 'file')}?", without_terminal=refusal):
        raise AnnaError("Nothing was changed.")


async def _offer(workspace: Workspace, dead_end: DeadEnd, *, may_ask: bool) -> None:
    """Offers to leave a lesson in place of the dead end: as a question, or else as a command."""
    what = f"The model still reads that work: {plural(dead_end.tokens, 'token')}."
    if not may_ask:
        command = shlex.join(["anna", "drop", *dead_end.block_ids, "--lesson", dead_end.lesson])
        return print_text(f"{what} To leave a lesson in its place:\n  {command}")
    blocks = await find_blocks(workspace, dead_end.block_ids)
    proposal = await changes.propose_drop(workspace, blocks, dead_end.lesson)
    prices = (f"  {name:<20}{value}" for name, value in price_lines(proposal.price))
    print_text("\n".join([f"{what} If it is dropped:", *prices]))
    say(*proposal.warnings)
    if confirm("Drop it, and leave a lesson in its place?"):
        lesson = typer.prompt("Lesson", default=dead_end.lesson, err=True)
        await changes.commit(workspace, await changes.propose_drop(workspace, blocks, lesson))
        print_text("It is dropped with the next request. `anna undo` keeps it.")
    return None
