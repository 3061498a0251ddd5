"""The log of the machine's state."""

import json

from msgspec.structs import astuple

from anna_tui.model.machine import Health, Readings
from anna_tui.store.database import Database, marks

FRESH_SECONDS = 90.0
"""For this long, a sample stands for the machine's state."""
_READINGS = ", ".join(Readings.__struct_fields__)


async def add(
    database: Database, at: float, mode: str, health: Health, constrained: bool | None, readings: Readings
) -> None:
    values = at, mode, health, constrained, *astuple(readings)[:-1], json.dumps(readings.failed_probes)
    await database.run(
        f"INSERT OR IGNORE INTO system_state_log (at, mode, health, constrained, {_READINGS})"
        f" VALUES ({marks(len(values))})",
        *values,
    )


async def fresh(database: Database, now: float) -> Readings | None:
    rows = await database.rows(
        f"SELECT {_READINGS} FROM system_state_log WHERE at BETWEEN ? AND ? ORDER BY at DESC LIMIT 1",
        *(now - FRESH_SECONDS, now),
    )
    if not rows:
        return None
    *values, failed = rows[0]
    return Readings(*values, failed_probes=tuple(json.loads(failed)))  # type: ignore[misc]


async def declines(database: Database) -> list[float]:
    """When the machine stopped being healthy, oldest first."""
    return await database.column(
        "SELECT at FROM (SELECT at, health, lag(health, 1, 'healthy') OVER (ORDER BY at) AS before"
        " FROM system_state_log) WHERE health != 'healthy' AND before = 'healthy'"
    )
