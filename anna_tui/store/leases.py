"""Claims that lapse unless their holder renews them, so that a killed process leaves none behind."""

from collections.abc import Iterable

from anna_tui.model.sessions import CLOCK_SLACK
from anna_tui.store.database import Database

LIFETIME_SECONDS = 15.0
HEARTBEAT_SECONDS = 5.0


def is_held(now: str) -> str:
    """SQL for whether a lease holds. One that nobody renewed since the clock was set back has lapsed."""
    return f"(lapses > {now} AND lapses <= {now} + {LIFETIME_SECONDS + CLOCK_SLACK})"


def is_live(now: str) -> str:
    """SQL for whether an agent is working in a row of `sessions`."""
    return f"EXISTS (SELECT 1 FROM leases WHERE name = 'session:' || sessions.id AND {is_held(now)})"


async def claim(database: Database, name: str, holder: str, now: float) -> bool:
    """Takes or renews a lease that has one owner at a time."""
    await database.run(
        "INSERT INTO leases VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET holder = ?2, lapses = ?3"
        f" WHERE holder = ?2 OR NOT {is_held('?4')}",
        *(name, holder, now + LIFETIME_SECONDS, now),
    )
    return bool(await database.value("SELECT holder = ? FROM leases WHERE name = ?", holder, name))


async def take_over(database: Database, names: Iterable[str], holder: str, now: float) -> None:
    """Takes or renews leases, whoever holds them."""
    rows = ((name, holder, now + LIFETIME_SECONDS) for name in names)
    await database.run_many("REPLACE INTO leases VALUES (?, ?, ?)", rows)


async def mark_live(database: Database, session_ids: Iterable[str], holder: str, now: float) -> None:
    await take_over(database, (f"session:{id}" for id in session_ids), holder, now)


async def live_sessions(database: Database, now: float) -> set[str]:
    sql = f"SELECT name FROM leases WHERE name LIKE 'session:%' AND {is_held('?1')}"
    return {name.removeprefix("session:") for name in await database.column(sql, now)}


async def release(database: Database, holder: str, now: float) -> None:
    lapsed = f"lapses <= ?2 OR name LIKE 'session:%' AND NOT {is_held('?2')}"
    await database.run(f"DELETE FROM leases WHERE holder = ?1 OR {lapsed}", holder, now)
