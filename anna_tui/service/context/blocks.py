"""What a block says, in each of its versions."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from anna_tui.context.sizes import UNACCOUNTED
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block
from anna_tui.model.directives import CHANGES
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, directives
from anna_tui.wire.stored_json import raw_json


class BlockBody(Struct, frozen=True):
    block: Block
    text: str
    raw: Any


class BlockVersion(Struct, frozen=True):
    origin: str
    """The agent, or the verb of the directive that made it."""
    at: float
    text: str


async def find_blocks(workspace: Workspace, ids: Sequence[str]) -> list[Block]:
    """The blocks with these ids: each once, in its latest version, in the order given."""
    found = await blocks.by_ids(workspace.database, ids)
    for block_id in ids:
        if block_id == UNACCOUNTED.id:
            raise AnnaError(f"That is no block. {UNACCOUNTED.features.label}")
        if block_id not in found:
            raise AnnaError(f"There is no block {block_id}. `anna blocks` lists a session's.")
    return [found[block_id] for block_id in dict.fromkeys(ids)]


async def versions_of(workspace: Workspace, block: Block) -> list[BlockVersion]:
    """Every text that the block has had or was to have, oldest first."""
    if block.id == UNACCOUNTED.id:
        return [BlockVersion("agent", block.since, block.features.label)]
    own = [
        BlockVersion("agent", each.since, (await read_block(workspace, each)).text)
        for each in await blocks.versions(workspace.database, block.id)
    ]
    log = await directives.of_session(workspace.database, block.session_id)
    changes = [
        BlockVersion(d.verb, d.at, d.text)
        for d in log
        if d.block_id == block.id and d.verb in CHANGES and d.text
    ]
    return [own[0], *sorted([*own[1:], *changes], key=lambda version: version.at)]


async def read_block(workspace: Workspace, block: Block) -> BlockBody:
    if block.id == UNACCOUNTED.id:
        return BlockBody(block, block.features.label, {})
    content = await blocks.content(workspace.database, block)
    return BlockBody(block, content.text, raw_json(content))


async def blocks_containing(workspace: Workspace, session_id: str, text: str) -> set[str]:
    return await blocks.ids_containing(workspace.database, session_id, text)
