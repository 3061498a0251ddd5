"""Which turns and blocks of a session came from another, and the candidates for that."""

from collections.abc import Iterable

from msgspec import Struct

from anna_tui.model.copies import DISTINCTIVE_ID_LENGTH, HeldCall, Holder
from anna_tui.model.ranges import BlockRanges
from anna_tui.store.database import IN_LIST, Database, Row, as_list

IS_OWN_TURN = """NOT EXISTS (
    SELECT 1 FROM copies WHERE session_id = turns.session_id AND message_id = turns.message_id)"""
# A copied history brings along the calls that compacted it.
IS_OWN_SIDE_CALL = """NOT (purpose = 'compaction' AND EXISTS (
    SELECT 1 FROM side_calls AS made
    WHERE made.session_id IN (SELECT origin_id FROM copies WHERE copies.session_id = side_calls.session_id)
        AND made.prompt_tokens = side_calls.prompt_tokens
        AND made.output_tokens = side_calls.output_tokens))"""

_HELD = (
    "{0}.session_id, {0}.message_id, {0}.at, {0}.source = 'wire', {0}.is_copied,"
    " {0}.prompt_tokens, {0}.cache_read_tokens, {0}.output_tokens, {0}.context, {0}.reply,"
    " (SELECT origin_id FROM copies WHERE session_id = {0}.session_id AND message_id = {0}.message_id)"
)
# Each is a range of one index. A copy that is marked or has a provider's id may have been given a new time.
_NEAR = (
    "other.prompt_tokens IS own.prompt_tokens AND other.at = own.at",
    f"other.message_id = own.message_id AND length(own.message_id) >= {DISTINCTIVE_ID_LENGTH}"
    " AND own.message_id GLOB '*[^0-9a-f]*' AND own.prompt_tokens AND other.prompt_tokens",
    "other.prompt_tokens = own.prompt_tokens AND own.is_copied",
    "other.prompt_tokens = own.prompt_tokens AND other.is_copied",
)
_LOOKALIKES = " UNION ".join(
    f"""SELECT {_HELD.format("own")}, {_HELD.format("other")} AS other_origin
    FROM turns AS own CROSS JOIN turns AS other ON {near}
    WHERE own.session_id = ?1 AND own.number >= ?2 AND other.session_id != ?1
        AND 'transcript' IN (own.source, other.source) AND coalesce(other_origin, ?1) = ?1
        AND (other.session_id IN (SELECT session_id FROM copy_bookmarks)
            OR other.session_id IN (SELECT origin_id FROM copies WHERE session_id = ?1))"""
    for near in _NEAR
)
_CHECKSUM = """(
    SELECT json_array(total(at), total(prompt_tokens), total(is_copied), total(source = 'wire'))
    FROM turns WHERE session_id = ?1 AND number < {})"""
_IS_NAMED_CALL = "{0}.kind = 'tool_call' AND length({0}.call_id) >= 16"  # as the index has it
_TEXT_OF = "(SELECT content_id FROM versions WHERE block_id = {0}.id AND version = 1)"


class SharedToolCall(Struct, frozen=True):
    number: int
    other_id: str
    other_number: int
    is_other_older: bool


def _held(row: Row) -> HeldCall:
    session_id, message_id, at, is_from_wire, is_copied, prompt, read, output, context, reply, origin_id = row
    ranges = BlockRanges.parse(context), BlockRanges.parse(reply)
    return HeldCall(
        session_id,
        message_id,
        at,
        bool(is_from_wire),
        bool(is_copied),
        prompt,
        read,
        output,
        *ranges,
        origin_id,
    )


async def lookalikes(database: Database, session_id: str, first: int) -> list[tuple[HeldCall, HeldCall]]:
    """Pairs a session's turns, from some number on, with other sessions' that could be the same calls.

    It passes over the copies of third sessions' turns, and sessions that may be only half imported.
    """
    rows = await database.rows(_LOOKALIKES, session_id, first)
    return [(_held(row[: len(row) // 2]), _held(row[len(row) // 2 :])) for row in rows]


async def replies_of(database: Database, session_id: str) -> dict[int, bool]:
    """For each block in a reply, whether the session made that reply itself."""
    sql = f"SELECT reply, {IS_OWN_TURN} AS is_own FROM turns WHERE session_id = ? ORDER BY is_own"
    rows = await database.rows(sql, session_id)
    return {number: bool(is_own) for reply, is_own in rows for number in BlockRanges.parse(reply)}


async def copied_spans(database: Database, session_id: str) -> set[tuple[int, int]]:
    """The spans of blocks in the contexts of a session's copied turns."""
    sql = "SELECT context FROM copies NATURAL JOIN turns WHERE session_id = ?"
    distinct = {span for context in await database.column(sql, session_id) for span in context.split(",")}
    return {span for each in distinct for span in BlockRanges.parse(each).spans}


async def holder(database: Database, session_id: str) -> Holder:
    [(parent_id, project, last_active)] = await database.rows(
        "SELECT parent_id, project, last_active FROM sessions WHERE id = ?", session_id
    )
    times = await database.column("SELECT at FROM turns WHERE session_id = ? ORDER BY at", session_id)
    keys = await database.rows("SELECT number, key FROM blocks WHERE session_id = ?", session_id)
    return Holder(session_id, parent_id, project, [*times, last_active], dict(keys))


async def asked_aside(database: Database, session_id: str) -> dict[str, str]:
    """The parent's id, for each turn of a sub-agent that the wire showed as its parent's side call."""
    rows = await database.rows(
        "SELECT turns.message_id, parent_id FROM sessions"
        " CROSS JOIN side_calls ON side_calls.session_id = parent_id CROSS JOIN turns"
        " ON (turns.session_id, turns.message_id) = (sessions.id, side_calls.message_id)"
        " WHERE sessions.id = ? AND turns.prompt_tokens = side_calls.prompt_tokens AND source = 'transcript'",
        session_id,
    )
    return dict(rows)


async def shared_tool_calls(database: Database, session_id: str, first: int = 0) -> list[SharedToolCall]:
    """A session's tool calls, from some block on, that another has with the same long id and text."""
    start = "(SELECT started, id FROM sessions WHERE id = {}.session_id)"
    rows = await database.rows(
        f"SELECT own.number, other.session_id, other.number, {start.format('other')} < {start.format('own')}"
        " FROM blocks AS own CROSS JOIN blocks AS other USING (call_id)"
        " WHERE own.session_id = ?1 AND own.number >= ?2 AND other.session_id != ?1"
        f" AND {_IS_NAMED_CALL.format('own')} AND {_IS_NAMED_CALL.format('other')}"
        f" AND {_TEXT_OF.format('own')} = {_TEXT_OF.format('other')}",
        *(session_id, first),
    )
    return [SharedToolCall(*row) for row in rows]


async def tool_calls(database: Database, session_id: str) -> set[int]:
    sql = "SELECT number FROM blocks WHERE session_id = ? AND kind = 'tool_call'"
    return set(await database.column(sql, session_id))


async def origins(database: Database, session_id: str, first: int = 0) -> dict[str, str]:
    """For each of a session's copied turns, by its message id, the session that made it."""
    sql = "SELECT message_id, origin_id FROM copies NATURAL JOIN turns WHERE session_id = ? AND number >= ?"
    return dict(await database.rows(sql, session_id, first))


async def set_origin(database: Database, session_id: str, message_id: str, origin_id: str | None) -> None:
    if origin_id:
        await database.run("REPLACE INTO copies VALUES (?, ?, ?)", session_id, message_id, origin_id)
    else:
        await database.run(
            "DELETE FROM copies WHERE session_id = ? AND message_id = ?", session_id, message_id
        )


async def blocks_of(database: Database, session_id: str) -> BlockRanges:
    """The blocks that came to a session from another."""
    sql = "SELECT blocks FROM copy_bookmarks WHERE session_id = ?"
    return BlockRanges.parse(await database.value(sql, session_id) or "")


async def set_blocks(database: Database, session_id: str, blocks: BlockRanges) -> None:
    await database.run("UPDATE copy_bookmarks SET blocks = ? WHERE session_id = ?", str(blocks), session_id)


async def unsettled_from(database: Database, session_id: str) -> tuple[int, int]:
    """The first turn and block to look at. Both are 0 unless the session has only grown since last time."""
    rows = await database.rows(
        "SELECT next_turn, next_block FROM copy_bookmarks WHERE session_id = ?1 AND revision NOT NULL"
        f" AND checksum = {_CHECKSUM.format('next_turn')}",
        session_id,
    )
    return rows[0] if rows else (0, 0)


async def mark_settled(database: Database, session_id: str) -> None:
    """Notes how far it has got. The last turn will be looked at again, as its reply may be incomplete."""
    await database.run(
        "REPLACE INTO copy_bookmarks SELECT id, revision,"
        " (SELECT coalesce(max(number) + 1, 0) FROM blocks WHERE session_id = ?1),"
        f" turns, {_CHECKSUM.format('sessions.turns')}, ?2 FROM sessions WHERE id = ?1",
        *(session_id, str(await blocks_of(database, session_id))),
    )


async def unsettle(database: Database, session_ids: Iterable[str]) -> None:
    sql = f"UPDATE copy_bookmarks SET revision = NULL WHERE session_id {IN_LIST}"
    await database.run(sql, as_list(session_ids))


async def heirs_of(database: Database, session_id: str) -> list[str]:
    return await database.column("SELECT DISTINCT session_id FROM copies WHERE origin_id = ?", session_id)


async def release(database: Database, origin_ids: list[str]) -> list[str]:
    """Drops the claims of sessions that are being forgotten. Returns the sessions that may inherit them."""
    await database.run(f"DELETE FROM copies WHERE origin_id {IN_LIST}", as_list(origin_ids))
    heirs = await database.run(
        f"UPDATE copy_bookmarks SET revision = NULL WHERE blocks != '' AND session_id NOT {IN_LIST}"
        " RETURNING session_id",
        as_list(origin_ids),
    )
    return [session_id for (session_id,) in heirs]
