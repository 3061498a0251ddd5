"""Tasks, and the claims that agents made as they worked."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import astuple

from anna_tui.model.memory import Claim, ClaimKind, Origin, Task
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks
from anna_tui.store.memory.origins import ORIGIN, WIDTH

_TASK = msgspec.json.Decoder(Task)
_CLAIM = f"{ORIGIN}, kind, text, run_id, held"


async def save(database: Database, project: str, tasks: Iterable[Task]) -> None:
    def row(task: Task) -> Row:
        at, session_id, agent = task.origin.at, task.origin.session_id, task.origin.agent
        return task.id, project, session_id, at, agent, task.habit, task.first_try, as_json(task)

    await database.run_many(f"REPLACE INTO tasks VALUES ({marks(8)})", map(row, tasks))


async def by_ids(database: Database, ids: Iterable[str | None]) -> dict[str, Task]:
    sql = f"SELECT id, record FROM tasks WHERE id {IN_LIST}"
    return {id: _TASK.decode(record) for id, record in await database.rows(sql, as_list(ids))}


async def latest_of(database: Database, session_id: str) -> Task | None:
    sql = "SELECT record FROM tasks WHERE session_id = ? ORDER BY at DESC, rowid DESC LIMIT 1"
    return _TASK.decode(record) if (record := await database.value(sql, session_id)) else None


def _claim(row: Row) -> Claim:
    kind, text, run_id, held = row[WIDTH:]
    return Claim(Origin(*row[:WIDTH]), ClaimKind(kind), text, run_id, None if held is None else bool(held))


async def save_claims(database: Database, project: str, claims: Iterable[Claim]) -> None:
    """Saves claims. A run has one of each kind, however many sessions repeat it."""
    await database.run_many(
        f"REPLACE INTO claims ({_CLAIM}, project) VALUES ({marks(WIDTH + 5)})",
        ((*astuple(c.origin), c.kind, c.text, c.run_id, c.held, project) for c in claims),
    )


async def claims_of(database: Database, session_id: str) -> list[Claim]:
    sql = f"SELECT {_CLAIM} FROM claims WHERE session_id = ? ORDER BY number"
    return list(map(_claim, await database.rows(sql, session_id)))


async def claims_about(database: Database, run_ids: Iterable[str]) -> list[Claim]:
    sql = f"SELECT {_CLAIM} FROM claims WHERE run_id {IN_LIST} ORDER BY at"
    return list(map(_claim, await database.rows(sql, as_list(run_ids))))
