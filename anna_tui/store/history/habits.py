"""The habits that have been learned."""

from collections.abc import Iterable

import msgspec

from anna_tui.model.habits import Habit, HabitStatus, HabitType, Recommendation
from anna_tui.store.database import Database, as_list


async def stored(database: Database) -> list[Habit]:
    rows = await database.rows("SELECT * FROM learning_patterns ORDER BY confidence DESC, id")
    return [
        Habit(
            id, HabitType(type), msgspec.json.decode(data), confidence, first, last, confirmations,
            action and msgspec.json.decode(action, type=Recommendation), HabitStatus(status),
        )
        for id, type, data, confidence, first, last, confirmations, action, status in rows
    ]  # fmt: skip


async def save(database: Database, habits: Iterable[Habit]) -> None:
    await database.run_many(
        "REPLACE INTO learning_patterns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                *(h.id, h.type, msgspec.json.encode(h.data).decode(), h.confidence, h.first_seen),
                *(h.last_confirmed, h.confirmations),
                *(h.recommendation and msgspec.json.encode(h.recommendation).decode(), h.status),
            )
            for h in habits
        ),
    )


async def keep_only(database: Database, ids: Iterable[str]) -> None:
    sql = "DELETE FROM learning_patterns WHERE id NOT IN (SELECT value FROM json_each(?))"
    await database.run(sql, as_list(ids))
