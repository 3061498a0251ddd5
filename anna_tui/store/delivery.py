"""Sessions that anna reaches by hooks alone, and the pins that it has sent them that way."""

from collections.abc import Iterable

from anna_tui.store import leases
from anna_tui.store.database import Database

_UNPROXIED = "unproxied:"


async def mark_unproxied(database: Database, session_ids: Iterable[str], holder: str, now: float) -> None:
    await leases.take_over(database, (_UNPROXIED + id for id in session_ids), holder, now)


async def is_unproxied(database: Database, session_id: str, now: float) -> bool:
    """Whether a session runs under `anna run --no-proxy`, so that its transcript is the only record."""
    sql = f"SELECT 1 FROM leases WHERE name = ?1 AND {leases.is_held('?2')}"
    return bool(await database.value(sql, _UNPROXIED + session_id, now))


async def handed_pins(database: Database, session_id: str) -> dict[str, int | None]:
    """The pins sent by hook since the last compaction.

    Each has the size of the first request that carried it, once that is known.
    """
    rows = await database.rows(
        """SELECT key, (
            SELECT prompt_tokens FROM turns WHERE session_id = ?1 AND turns.at > handed_pins.at
            ORDER BY number LIMIT 1
        ) FROM handed_pins WHERE session_id = ?1 AND at > coalesce((
            SELECT max(at) FROM turns WHERE session_id = ?1
            AND number < (SELECT max(number) FROM turns WHERE session_id = ?1 AND compacted)
        ), 0)""",
        session_id,
    )
    return dict(rows)


async def add_handed_pins(database: Database, session_id: str, keys: Iterable[str], at: float) -> None:
    await database.run_many(
        "REPLACE INTO handed_pins VALUES (?, ?, ?)", ((session_id, key, at) for key in keys)
    )


async def clear_handed_pins(database: Database, session_id: str) -> None:
    await database.run("DELETE FROM handed_pins WHERE session_id = ?", session_id)
