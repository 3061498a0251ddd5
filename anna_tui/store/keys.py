"""Finding a block by its key, without loading its session's others."""

from anna_tui.model.blocks import Block
from anna_tui.store import blocks
from anna_tui.store.database import Database


async def block_with(database: Database, session_id: str, key: str) -> Block | None:
    block_id = await database.value("SELECT id FROM blocks WHERE session_id = ? AND key = ?", session_id, key)
    return (await blocks.versions(database, block_id))[-1] if block_id else None


async def next_number(database: Database, session_id: str) -> int:
    last = await database.value("SELECT max(number) FROM blocks WHERE session_id = ?", session_id)
    return 0 if last is None else int(last) + 1


async def directed_blocks(database: Database, key: str) -> dict[str, str]:
    """By session, the id of the block with that key, wherever a directive names one."""
    sql = "SELECT blocks.session_id, block_id FROM directives CROSS JOIN blocks ON blocks.id = block_id"
    return {row[0]: row[1] for row in await database.rows(f"{sql} WHERE key = ?", key)}
