"""Uses of anna's own commands and keys."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from anna_tui.errors import LockedStore
from anna_tui.model.actions import CommandUse
from anna_tui.store.database import Database, connect
from anna_tui.store.history.machine import FRESH_SECONDS

_LEADS_WITHIN = 60.0
_COLUMNS = ", ".join(CommandUse.__struct_fields__)
_ADD = f"""
    INSERT OR IGNORE INTO command_usage ({_COLUMNS}, led_to_action, health)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7,
        EXISTS (SELECT 1 FROM action_history WHERE at BETWEEN ?1 AND ?1 + ?6 AND type = 'directive'
            AND user != 'anna' AND ?6 < {_LEADS_WITHIN}),
        (SELECT health FROM system_state_log WHERE at BETWEEN ?1 - {FRESH_SECONDS} AND ?1 + ifnull(?6, 0)
            ORDER BY at LIMIT 1))"""


async def add(database: Database, use: CommandUse) -> None:
    await database.run(_ADD, *astuple(use))


async def add_without_waiting(store: Path, use: CommandUse) -> None:
    """Logs a use. If the store is busy, it waits in a file beside it for the next command to bring it in."""
    waiting = store.with_name(f"{store.name}-uses")
    try:
        async with connect(store, lock_timeout=0) as database, database.transaction():
            await database.run_many(_ADD, map(astuple, [use, *_take(waiting)]))
    except LockedStore:
        with open(waiting, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(msgspec.json.encode(use) + b"\n")


def _take(waiting: Path) -> Sequence[CommandUse]:
    if not waiting.exists():
        return ()
    lines = waiting.read_bytes()
    waiting.unlink()
    return msgspec.json.Decoder(CommandUse).decode_lines(lines)


async def credit_latest(database: Database, now: float) -> None:
    """Notes that the latest command or key led to an action, since the user has just issued a directive."""
    await database.run(
        "UPDATE command_usage SET led_to_action = 1"
        " WHERE at = (SELECT max(at) FROM command_usage WHERE at BETWEEN ? AND ?)",
        *(now - _LEADS_WITHIN, now),
    )


async def mark(database: Database, command: str | None, helpful: bool) -> str | None:
    """Marks the latest use of a command, or of any but the one that marks. Returns its name."""
    marked = await database.run(
        "UPDATE command_usage SET helpful = ?2 WHERE (at, command) = (SELECT at, command FROM command_usage"
        " WHERE iif(?1 IS NULL, command != 'advice helpful', command = ?1) ORDER BY at DESC LIMIT 1)"
        " RETURNING command",
        *(command, helpful),
    )
    return str(marked[0][0]) if marked else None


async def latest(database: Database, limit: int) -> list[CommandUse]:
    """The latest uses, oldest first."""
    rows = await database.rows(f"SELECT {_COLUMNS} FROM command_usage ORDER BY at DESC LIMIT ?", limit)
    return [CommandUse(*row) for row in reversed(rows)]
