"""Turns, the calls that were not turns, and what their usage taught about each model's tokens."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from anna_tui.context.cache_life import cache_life
from anna_tui.context.calibration import Calibration, calibration_for
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.turns import (
    NO_EXTRAS,
    BilledCall,
    Extras,
    ModelCall,
    Purpose,
    SideCall,
    Source,
    Turn,
    Usage,
)
from anna_tui.store.copies import IS_OWN_SIDE_CALL, IS_OWN_TURN
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks

_USAGE = "prompt_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens, extras"
_EXTRAS = msgspec.json.Decoder(Extras)
# A transcript has no id for a compaction, and dates it by its end. So it is known by its counts.
_SAME_CALL = "session_id = ? AND abs(at - ?) < 1800 AND prompt_tokens = ? AND output_tokens = ?"
_TURN = (
    "number, message_id, at, source, model, context, reply, predicted_tokens, compacted, cache_seconds,"
    f" spare_marker, removed_size, removed_tokens, is_copied, {_USAGE}"
)
_OF_SESSION = f"SELECT {_TURN} FROM turns WHERE session_id = ? ORDER BY number"


def _turn(row: Row) -> Turn:
    number, message_id, at, source, model, context, reply, predicted, compacted = row[:9]
    seconds, spare, size, removed, is_copied, *counts = row[9:]
    return Turn(
        number, message_id, at, Source(source), model, BlockRanges.parse(context), BlockRanges.parse(reply),
        None if counts[0] is None else _usage(*counts), predicted, bool(compacted),
        seconds, bool(spare), size, removed, bool(is_copied),
    )  # fmt: skip


def _usage(*columns: Any) -> Usage:
    prompt, output, read, written, reasoning, extras = columns
    return Usage(prompt, output, read, written, reasoning, _EXTRAS.decode(extras) if extras else NO_EXTRAS)


def _columns(usage: Usage | None) -> tuple[int | str | None, ...]:
    if not usage:
        return (None,) * 6
    return *astuple(usage)[:-1], None if usage.extras == NO_EXTRAS else as_json(usage.extras)


async def of_session(database: Database, session_id: str) -> list[Turn]:
    return list(map(_turn, await database.rows(_OF_SESSION, session_id)))


class TurnCache:
    """Reads a session's turns again and again, and decodes only those that have changed."""

    def __init__(self) -> None:
        self._turns: dict[Row, Turn] = {}

    async def of_session(self, database: Database, session_id: str) -> list[Turn]:
        rows = await database.rows(_OF_SESSION, session_id)
        self._turns = {row: self._turns.get(row) or _turn(row) for row in rows}
        return list(self._turns.values())


async def latest(database: Database, session_ids: Iterable[str], count: int) -> dict[str, list[Turn]]:
    """The last turns of each session, in order."""
    found: dict[str, list[Turn]] = {}
    for row in await database.rows(
        f"SELECT session_id, {_TURN} FROM turns WHERE session_id {IN_LIST}"
        " AND number > (SELECT turns FROM sessions WHERE id = session_id) - ? ORDER BY number",
        *(as_list(session_ids), count),
    ):
        found.setdefault(row[0], []).append(_turn(row[1:]))
    return found


class StoredReply(Struct, frozen=True):
    turn: int
    message_id: str
    model: str
    blocks: BlockRanges


async def replies(database: Database, session_id: str, first: int, last: int) -> list[StoredReply]:
    """The replies that may hold a block from `first` to `last`, and the session's latest reply."""
    start = "CAST(reply AS INTEGER)"  # of its first span
    before = f"SELECT coalesce(max({start}), 0) FROM turns WHERE session_id = ?1 AND {start} <= ?2"
    rows = await database.rows(
        "SELECT number, message_id, model, reply FROM turns WHERE session_id = ?1 AND (instr(reply, ',')"
        f" OR {start} BETWEEN ({before}) AND ?3"
        " OR number = (SELECT max(number) FROM turns WHERE session_id = ?1)) ORDER BY number",
        *(session_id, first, last),
    )
    return [
        StoredReply(turn, message_id, model, BlockRanges.parse(reply))
        for turn, message_id, model, reply in rows
    ]


async def number_of(database: Database, session_id: str, message_id: str | None) -> int | None:
    sql = "SELECT number FROM turns WHERE session_id = ? AND message_id = ?"
    number: int | None = await database.value(sql, session_id, message_id)
    return number


async def save(database: Database, session_id: str, turns: Iterable[Turn]) -> None:
    await database.run_many(
        f"REPLACE INTO turns (session_id, {_TURN}) VALUES ({marks(21)})",
        (
            (
                *(session_id, turn.number, turn.message_id, turn.at, turn.source, turn.model),
                *(str(turn.context), str(turn.reply), turn.predicted_tokens, turn.compacted),
                *(turn.cache_seconds, turn.spare_marker, turn.removed_size, turn.removed_tokens),
                *(turn.is_copied, *_columns(turn.usage)),
            )
            for turn in turns
        ),
    )


async def remove(database: Database, session_id: str, message_id: str) -> None:
    await database.run("DELETE FROM turns WHERE session_id = ? AND message_id = ?", session_id, message_id)


async def add_side_call(
    database: Database, session_id: str | None, at: float, purpose: Purpose, call: ModelCall
) -> None:
    """Stores a side call that the proxy has relayed. Told of it again, it changes nothing."""
    sql = "SELECT 1 FROM side_calls WHERE session_id IS ? AND at = ? AND message_id = ? AND purpose = ?"
    if await database.value(sql, session_id, at, call.message_id or "", purpose):
        return
    if call.usage:  # its transcript may have been read first
        await database.run(
            f"DELETE FROM side_calls WHERE {_SAME_CALL} AND message_id IS NULL",
            *(session_id, at, call.usage.prompt_tokens, call.usage.output_tokens),
        )
    named = replace(call, message_id=call.message_id or "")  # only a transcript's has NULL
    await _insert_side_call(database, session_id, at, purpose, named)


async def _insert_side_call(
    database: Database, session_id: str | None, at: float, purpose: Purpose, call: ModelCall
) -> None:
    await database.run(
        f"INSERT INTO side_calls (session_id, message_id, at, purpose, model, cache_seconds, {_USAGE})"
        f" VALUES ({marks(12)})",
        *(session_id, call.message_id, at, purpose, call.model, call.cache_seconds or 0),
        *_columns(call.usage),
    )


async def add_logged_side_call(database: Database, session_id: str, side: SideCall) -> None:
    """Stores a transcript's side call, unless the proxy or an earlier import has stored it."""
    same = session_id, side.at, side.usage.prompt_tokens, side.usage.output_tokens
    sql = (
        f"SELECT 1 FROM side_calls WHERE {_SAME_CALL} AND (message_id NOT NULL OR at = ?)"
        f" UNION ALL SELECT 1 FROM turns WHERE {_SAME_CALL}"
    )
    if not await database.value(sql, *same, side.at, *same) and not await _is_two_relayed(database, same):
        call = ModelCall(None, side.model, side.usage, cache_seconds=side.cache_seconds)
        await _insert_side_call(database, session_id, side.at, side.purpose, call)


async def _is_two_relayed(database: Database, same: tuple[str, float, int, int]) -> bool:
    """Whether the proxy has stored a summary as the two calls that wrote it. A transcript gives their sum."""
    sql = (
        "WITH parts AS (SELECT rowid AS number, * FROM side_calls WHERE session_id = ? AND abs(at - ?) < 1800"
        " AND purpose = 'compaction' AND message_id NOT NULL)"
        " SELECT 1 FROM parts AS one JOIN parts AS other ON one.number < other.number"
        " WHERE one.prompt_tokens + other.prompt_tokens = ? AND one.output_tokens + other.output_tokens = ?"
    )
    return bool(await database.value(sql, *same))


async def remove_side_calls(database: Database, session_id: str) -> None:
    await database.run("DELETE FROM side_calls WHERE session_id = ?", session_id)


async def side_calls(database: Database, session_id: str) -> list[SideCall]:
    """A session's own side calls that reported usage."""
    rows = await database.rows(
        f"SELECT at, purpose, model, cache_seconds, {_USAGE} FROM side_calls"
        f" WHERE session_id = ? AND prompt_tokens AND {IS_OWN_SIDE_CALL}",
        session_id,
    )
    return [SideCall(row[0], Purpose(row[1]), row[2], row[3], _usage(*row[4:])) for row in rows]


async def billed(database: Database, since: float, session_id: str | None) -> list[BilledCall]:
    """The turns and side calls that were paid for, oldest first, of one session or of all."""
    columns = f"session_id, model, cache_seconds, {_USAGE}"
    rows = await database.rows(
        "SELECT at, date(at, 'unixepoch', 'localtime'),"
        f" (SELECT project FROM sessions WHERE id = session_id), {columns}"
        f" FROM (SELECT at, {columns} FROM turns WHERE {IS_OWN_TURN}"
        f" UNION ALL SELECT at, {columns} FROM side_calls WHERE purpose != 'count' AND {IS_OWN_SIDE_CALL})"
        f" WHERE prompt_tokens AND at >= ?1 AND {'session_id = ?2' if session_id else '?2 IS NULL'}"
        " ORDER BY at",
        *(since, session_id),
    )
    return [
        BilledCall(at, day, project, session, model, seconds, _usage(*usage))
        for at, day, project, session, model, seconds, *usage in rows
    ]


async def any_from_wire(database: Database, session_id: str) -> bool:
    sql = "SELECT 1 FROM turns WHERE session_id = ? AND source = ? LIMIT 1"
    return bool(await database.value(sql, session_id, Source.WIRE))


async def cache_expiry(database: Database, session_id: str) -> float | None:
    """When the provider's cache of a session's prompt is surely gone, or None if it has no turn.

    A side call that read most of the same prompt has renewed it.
    """
    rows = await database.rows(
        """SELECT model, cache_seconds, max(at, coalesce((
            SELECT max(at) FROM side_calls
            WHERE session_id = ?1 AND cache_read_tokens > turns.prompt_tokens / 2
        ), 0)) FROM turns WHERE session_id = ?1 ORDER BY number DESC LIMIT 1""",
        session_id,
    )
    return next((used + cache_life(model, seconds).most for model, seconds, used in rows), None)


async def side_call_ids(database: Database, session_id: str) -> set[str]:
    sql = "SELECT message_id FROM side_calls WHERE session_id = ? AND message_id != ''"
    return set(await database.column(sql, session_id))


async def calibration(database: Database, model: str) -> Calibration:
    state = await database.value("SELECT state FROM calibrations WHERE model = ?", model)
    return calibration_for(model, msgspec.json.decode(state, type=Calibration) if state else None)


async def save_calibration(database: Database, model: str, learned: Calibration) -> None:
    await database.run("REPLACE INTO calibrations VALUES (?, ?)", model, as_json(learned))
