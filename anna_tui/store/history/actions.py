"""Writing actions, and reading the blocks that they are made from."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import astuple

from anna_tui.model.actions import Action, ActionOutcome, ActionType, BlockHeader
from anna_tui.model.blocks import BlockFeatures
from anna_tui.model.ranges import BlockRanges
from anna_tui.store.compression import TEXT
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks

CURRENT, ARCHIVE = "action_history", "action_history_archive"
COLUMNS = ", ".join(Action.__struct_fields__)
_FEATURES = msgspec.json.Decoder(BlockFeatures)
_TOOL_BLOCKS = f"""
    SELECT number, blocks.id, kind, role, call_id, tool, since,
        iif(kind = 'message', '{{}}', traits), kind = 'tool_result' AND shape LIKE '%"is_error":true%',
        iif(kind = 'tool_result' AND instr(traits, '"error":true'),
            (SELECT substr({TEXT}, -600) FROM contents WHERE contents.id = content_id), '')
    FROM blocks JOIN versions ON block_id = blocks.id AND version = 1
    WHERE session_id = ? AND number >= ? AND kind IN ('tool_call', 'tool_result', 'message')
    ORDER BY number"""


def action_from(row: Row) -> Action:
    at, session_id, type, number, agent, user, name, command, outcome, duration, error = row[:11]
    items, block_id, subject, advice, resources = row[11:16]
    return Action(
        at, session_id, ActionType(type), number, agent, user, name, command, ActionOutcome(outcome),
        duration, error, tuple(msgspec.json.decode(items)) if items else (), block_id, subject, advice,
        resources and msgspec.json.decode(resources),
    )  # fmt: skip


def _row(action: Action) -> Row:
    *head, items, block_id, subject, advice, resources = astuple(action)
    items, resources = (as_json(each) if each else None for each in (items, resources))
    return *head, items, block_id, subject, advice, resources


async def save(database: Database, actions: Iterable[Action]) -> None:
    """Saves actions. One that is there already changes only if it was waiting for its result."""
    await database.run_many(
        f"INSERT INTO {CURRENT} ({COLUMNS}) VALUES ({marks(len(Action.__struct_fields__))})"
        " ON CONFLICT (session_id, at, number, type) DO UPDATE"
        " SET outcome = excluded.outcome, duration = excluded.duration, error = excluded.error"
        " WHERE outcome = 'pending'",
        map(_row, actions),
    )


async def remove_calls(database: Database, session_id: str, blocks: BlockRanges) -> None:
    """Removes the actions that were made from those of a session's blocks."""
    for table in (CURRENT, ARCHIVE):
        await database.run(
            f"DELETE FROM {table} WHERE session_id = ? AND +type NOT IN (?, ?) AND number {IN_LIST}",
            *(session_id, ActionType.DIRECTIVE, ActionType.BRIEF, as_list(blocks)),
        )


async def set_directives_outcome(
    database: Database, session_id: str, at: float, block_ids: Iterable[str | None], outcome: ActionOutcome
) -> None:
    ids = as_list(block_ids)
    for table in (CURRENT, ARCHIVE):
        await database.run(
            f"UPDATE {table} SET outcome = ? WHERE session_id = ? AND at = ? AND +type = 'directive'"
            f" AND block_id {IN_LIST}",
            *(outcome, session_id, at, ids),
        )


async def count_in(database: Database, session_id: str, type: ActionType) -> int:
    sql = "SELECT count(*) FROM all_actions WHERE session_id = ? AND +type = ?"
    return int(await database.value(sql, session_id, type))


async def block_headers_from(database: Database, session_id: str, number: int) -> list[BlockHeader]:
    rows = await database.rows(_TOOL_BLOCKS, session_id, number)
    return [BlockHeader(*row[:7], _FEATURES.decode(row[7]), *row[8:]) for row in rows]  # type: ignore[call-arg]


async def red_runs_from(database: Database, session_id: str, number: int) -> dict[str, str | None]:
    """The ids of the calls whose tests failed, each with the first such test if it is known."""
    rows = await database.rows(
        "SELECT call_id, json_extract(report, '$.failures[0].name') FROM test_runs"
        " WHERE session_id = ? AND number >= ? AND kind = 'test' AND status IN ('failed', 'error')",
        *(session_id, number),
    )
    return dict(rows)


async def live_replies(database: Database, session_id: str, since: float) -> list[BlockRanges]:
    """The blocks of the replies that came through a proxy after a time."""
    sql = "SELECT reply FROM turns WHERE session_id = ? AND source = 'wire' AND at > ?"
    return [BlockRanges.parse(row[0]) for row in await database.rows(sql, session_id, since)]


async def briefs_from(database: Database, session_id: str, skipped: int) -> list[Row]:
    """The time, agent, topic, channel and files of each of a session's briefs, but for the first few."""
    return await database.rows(
        "SELECT at, agent, topic, channel,"
        " (SELECT json_group_array(DISTINCT file) FROM brief_items WHERE brief_id = id AND file NOT NULL)"
        " FROM briefs WHERE session_id = ? ORDER BY at, id LIMIT -1 OFFSET ?",
        *(session_id, skipped),
    )
