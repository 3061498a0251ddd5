"""What providers have said of subscriptions' allowances."""

from collections.abc import Iterable

from anna_tui.model.allowances import SAME_RESET_SECONDS, Gauge, PlanLevel, Reading
from anna_tui.model.sessions import CLOCK_SLACK
from anna_tui.store.database import Database, marks

_COLUMNS = ", ".join(PlanLevel.__struct_fields__)
_NO_WINDOW = Gauge("", 0, 0, None)
_UNSTATED_SECONDS = 3_600  # for which a level stands if neither its window's length nor its reset is known


async def add(database: Database, session_id: str | None, readings: Iterable[Reading]) -> None:
    rows = [
        (
            *(session_id or "", reading.at, reading.plan, reading.account),
            *(gauge.window, gauge.seconds, gauge.used, gauge.resets_at),
            gauge.resets_at or reading.at + (gauge.seconds or _UNSTATED_SECONDS),
        )
        for reading in readings
        for gauge in reading.gauges or [_NO_WINDOW]
    ]
    await database.run_many(f"INSERT OR IGNORE INTO allowance_levels ({_COLUMNS}) VALUES ({marks(9)})", rows)


async def remove(database: Database, session_id: str) -> None:
    await database.run("DELETE FROM allowance_levels WHERE session_id = ?", session_id)


async def current(database: Database, now: float, *, only_latest: bool = False) -> list[PlanLevel]:
    """The levels of the windows that may still be open, oldest first. Or only each session's latest."""
    chosen = _COLUMNS.replace(" at,", " max(at),") if only_latest else _COLUMNS
    rows = await database.rows(
        f"SELECT {chosen} FROM allowance_levels INDEXED BY allowance_levels_by_lapse"
        " WHERE lapses_at > ? AND at <= ? AND window != ''"
        f" {'GROUP BY session_id, plan, account, window' if only_latest else ''} ORDER BY 2, used",
        *(now - SAME_RESET_SECONDS, now + CLOCK_SLACK),
    )
    return [PlanLevel(*row) for row in rows]
