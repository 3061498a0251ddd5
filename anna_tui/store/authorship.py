"""The blocks that show whose words a message holds, and the correction of one that is not the user's."""

from collections.abc import Iterable

from anna_tui.model.parts import Kind, Role
from anna_tui.store.compression import TEXT
from anna_tui.store.database import Database, as_list


async def added_by_agent(
    database: Database, session_id: str, start: int, stop: int
) -> dict[int, tuple[Kind, Role, str]]:
    """The reminders and attachments in the user's turns of that half-open range, by number."""
    rows = await database.rows(
        f"SELECT number, kind, {TEXT} FROM blocks JOIN versions ON block_id = blocks.id AND version = 1"
        " JOIN contents ON contents.id = content_id WHERE session_id = ? AND number >= ? AND number < ?"
        " AND role = 'user' AND kind IN ('reminder', 'image', 'document')",
        *(session_id, start, stop),
    )
    return {number: (Kind(kind), Role.USER, text) for number, kind, text in rows}


async def make_reminders(database: Database, block_ids: Iterable[str]) -> None:
    sql = "UPDATE blocks SET kind = 'reminder' WHERE id IN (SELECT value FROM json_each(?))"
    await database.run(sql, as_list(block_ids))
