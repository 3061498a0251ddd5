"""Commands that pin."""

from typing import Annotated, Literal

import typer

from anna_tui.cli import json_output
from anna_tui.cli.authorship import require_user
from anna_tui.cli.options import AsJson, BlockId, BlockIds, Commands, SessionName, SessionOption
from anna_tui.cli.terminal import print_json, print_table, print_text, say
from anna_tui.context.explain import tag_of, title_of
from anna_tui.errors import AnnaError
from anna_tui.model.directives import Position
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.context.view import view_context
from anna_tui.service.sessions import find_session
from anna_tui.service.steering import pins
from anna_tui.service.workspace import Workspace

app = Commands()


@app.command()
async def pin(
    workspace: Workspace,
    block_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[BLOCK]...", help="As `anna blocks` lists them.")
    ] = None,
    position: Annotated[
        Position, typer.Option("--to", help="Where it is restated.")
    ] = Position.PRIMACY_BOTTOM,
    text: Annotated[str | None, typer.Option(help="A new rule to pin, in place of blocks.")] = None,
    session: SessionOption = None,
    as_json: AsJson = False,
) -> None:
    """Pin blocks or a new rule, so that they survive compaction word for word."""
    require_user("pin something")
    if (text is None) == (not block_ids):
        raise AnnaError("Give either the blocks to pin, or a rule with --text.")
    if text is None:
        pinned = await pins.pin(workspace, await find_blocks(workspace, block_ids or []), position)
    else:
        pinned = await pins.pin_text(workspace, await find_session(workspace, session), text, position)
    say(*pinned.warnings)
    if as_json:
        return print_json([{"id": block.id, "pin": position} for block in pinned.blocks])
    return print_text(f"Pinned {', '.join(block.id for block in pinned.blocks)} to {position}.")


@app.command()
async def unpin(workspace: Workspace, block_ids: BlockIds) -> None:
    """Stop restating blocks."""
    await pins.unpin(workspace, await find_blocks(workspace, block_ids))
    print_text(f"Unpinned {', '.join(block_ids)}.")


@app.command("pins")
async def list_pins(workspace: Workspace, session: SessionName = None, as_json: AsJson = False) -> None:
    """List a session's pins, in the order in which they are restated."""
    view = await view_context(workspace, (await find_session(workspace, session)).id)
    pinned = [entry for zone in view.zones.values() for entry in zone if entry.pin]
    if as_json:
        return print_json([json_output.block_record(entry, view) for entry in pinned])
    rows = [(entry.block.id, entry.pin, tag_of(entry), title_of(entry)) for entry in pinned]
    empty = "Nothing is pinned. `anna pin` pins a block or a rule."
    return print_table(("id", "position", "kind", "what"), rows, empty=empty)


@app.command()
async def move(
    workspace: Workspace,
    block_id: BlockId,
    direction: Annotated[
        Literal["up", "down"], typer.Argument(metavar="up|down", help="Earlier or later in the request.")
    ],
) -> None:
    """Move a pin one place among the pins of its zone."""
    [block] = await find_blocks(workspace, [block_id])
    moved = await pins.move_pin(workspace, block, 1 if direction == "down" else -1)
    print_text(
        f"Moved {block.id} {direction}." if moved else f"{block.id} is already at that end of its zone."
    )
