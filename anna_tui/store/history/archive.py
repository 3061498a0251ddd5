"""Moves old rows to their archives, and says when a recurring job is due."""

from anna_tui.store.database import Database
from anna_tui.store.history.actions import COLUMNS, CURRENT

KEPT = {CURRENT: 10_000, "system_state_log": 50_000, "command_usage": 5_000}
_AT_ONCE = 1_000


async def claim_turn(database: Database, job: str, seconds: float, now: float) -> bool:
    """Whether it falls to this caller to do a recurring job in this period. It survives a clock set back."""
    is_due = "lapses <= ?2 OR lapses > ?2 + 2 * ?3"
    if await database.value(f"SELECT NOT ({is_due}) FROM leases WHERE name = ?1", job, now, seconds):
        return False  # without taking the write lock
    claimed = await database.run(
        "INSERT INTO leases VALUES (?1, 'schedule', ?2 + ?3)"
        f" ON CONFLICT DO UPDATE SET lapses = ?2 + ?3 WHERE {is_due} RETURNING 1",
        *(job, now, seconds),
    )
    return bool(claimed)


async def size(database: Database, table: str) -> int:
    return int(await database.value(f"SELECT count(*) FROM {table}"))


async def move_old(database: Database, table: str, kept: int) -> int:
    """Archives all but the newest rows, in short transactions that let others write. Returns how many."""
    columns = COLUMNS if table == CURRENT else "*"
    target = f"{table}_archive ({columns})" if table == CURRENT else f"{table}_archive"
    order = "at, id" if table == CURRENT else "at"
    moved = 0
    while True:
        async with database.transaction():
            if (count := min(await size(database, table) - kept, _AT_ONCE)) <= 0:
                return moved
            await database.run(
                f"INSERT INTO {target} SELECT {columns} FROM {table} ORDER BY {order} LIMIT ?", count
            )
        moved += count
