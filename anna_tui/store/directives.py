"""The user's directives, and each session's switches."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from anna_tui.model.blocks import Size
from anna_tui.model.directives import Author, Controls, Directive, Position, Verb
from anna_tui.store.database import Database, Row, as_json, marks

_COLUMNS = "verb, block_id, version, position, rank, text, size, waits, target, author, batch, at"
_CONTROLS = "hold, passes, held_at, held_until, autopilot"


class Marker(Struct, frozen=True):
    """A value that changes whenever a session's directives, insertions or rewrites do."""

    last_directive: int | None
    last_insertion: int | None
    last_rewrite: int | None
    active_insertions: int
    pending_rewrites: int


def _directive(row: Row) -> Directive:
    verb, block_id, version, position, rank, text, size, waits, target, author, *rest = row
    position, size = position and Position(position), size and msgspec.json.decode(size, type=Size)
    return Directive(
        Verb(verb), block_id, version, position, rank, text, size, bool(waits), target, Author(author), *rest
    )


def _controls(row: Row) -> Controls:
    hold, passes, held_at, held_until, autopilot = row
    return Controls(
        bool(hold), passes or 0, held_at, held_until, None if autopilot is None else bool(autopilot)
    )


async def marker_and_controls(database: Database, session_id: str) -> tuple[Marker, Controls]:
    """A session's marker and its switches, in the one query that every request makes."""
    [row] = await database.rows(
        f"""SELECT
            (SELECT max(id) FROM directives WHERE session_id = ?1),
            (SELECT max(id) FROM insertions WHERE session_id = ?1),
            (SELECT max(id) FROM rewrites WHERE session_id = ?1),
            (SELECT count(*) FROM insertions WHERE session_id = ?1 AND fate = 'active'),
            (SELECT count(*) FROM rewrites WHERE session_id = ?1 AND NOT proven),
            {_CONTROLS}
        FROM (SELECT 1) LEFT JOIN controls ON session_id = ?1""",
        session_id,
    )
    return Marker(*row[:5]), _controls(row[5:])


async def anything_is_steered(database: Database) -> bool:
    return bool(
        await database.value("SELECT EXISTS (SELECT 1 FROM directives) OR EXISTS (SELECT 1 FROM controls)")
    )


async def any_steered_by_prefix(database: Database) -> bool:
    """Whether any session that is known by its history alone is steered."""
    steered = " UNION ALL ".join(
        f"SELECT session_id FROM {table}" for table in ("directives", "controls", "rewrites")
    )
    return bool(await database.value(f"SELECT 1 FROM ({steered}) JOIN trails USING (session_id) LIMIT 1"))


async def of_session(database: Database, session_id: str) -> list[Directive]:
    rows = await database.rows(
        f"SELECT {_COLUMNS}, id FROM directives WHERE session_id = ? ORDER BY id", session_id
    )
    return list(map(_directive, rows))


async def sessions_that_drop_tools(database: Database, project: str | None, agent: str) -> list[str]:
    return await database.column(
        "SELECT DISTINCT sessions.id FROM directives JOIN blocks ON blocks.id = block_id"
        " JOIN sessions ON sessions.id = directives.session_id"
        " WHERE kind = 'tool_definition' AND verb IN ('drop', 'keep') AND project = ? AND agent = ?",
        *(project, agent),
    )


async def add_batch(database: Database, session_id: str, directives: Iterable[Directive], at: float) -> None:
    batch = await database.value("SELECT coalesce(max(id), 0) + 1 FROM directives")
    await database.run_many(
        f"INSERT INTO directives (session_id, {_COLUMNS}) VALUES ({marks(13)})",
        (
            (
                *(session_id, d.verb, d.block_id, d.version, d.position, d.rank, d.text),
                *(d.size and as_json(d.size), d.waits, d.target, d.author, batch, at),
            )
            for d in directives
        ),
    )


async def controls(database: Database, session_id: str) -> Controls:
    rows = await database.rows(f"SELECT {_CONTROLS} FROM controls WHERE session_id = ?", session_id)
    return _controls(rows[0]) if rows else Controls()


async def save_controls(database: Database, session_id: str, switches: Controls) -> None:
    await database.run(
        f"REPLACE INTO controls (session_id, {_CONTROLS}) VALUES (?, ?, ?, ?, ?, ?)",
        session_id,
        *astuple(switches),
    )
