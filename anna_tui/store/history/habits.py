"""The habits that have been learned."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import astuple

from anna_tui.model.habits import Habit, HabitStatus, HabitType, Recommendation
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks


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
    await database.run_many(f"REPLACE INTO learning_patterns VALUES ({marks(9)})", map(_row, habits))


def _row(habit: Habit) -> Row:
    id, type, data, *figures, recommendation, status = astuple(habit)
    return id, type, as_json(data), *figures, recommendation and as_json(recommendation), status


async def keep_only(database: Database, ids: Iterable[str]) -> None:
    await database.run(f"DELETE FROM learning_patterns WHERE id NOT {IN_LIST}", as_list(ids))
