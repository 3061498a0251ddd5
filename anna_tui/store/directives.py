"""The user's directives, and the text that they put into requests."""

import json
from collections.abc import Iterable

from msgspec import Struct

from anna_tui.model.pins import Directive, Insertion, Position, Verb
from anna_tui.store.database import Database, Row, as_list


class Marker(Struct, frozen=True):
    """Changes whenever a session's directives or insertions do."""

    last_directive: int | None
    last_insertion: int | None
    retired: int


def _insertion(row: Row) -> Insertion:
    return Insertion(row[0], row[1], tuple(json.loads(row[2])), bool(row[3]))


async def marker(database: Database, session_id: str) -> Marker:
    [row] = await database.rows(
        "SELECT (SELECT max(id) FROM directives WHERE session_id = ?1), max(id), count(nullif(retired, 0))"
        " FROM insertions WHERE session_id = ?1",
        session_id,
    )
    return Marker(*row)


async def any_directives(database: Database) -> bool:
    return bool(await database.value("SELECT 1 FROM directives LIMIT 1"))


async def any_on_trails(database: Database) -> bool:
    """Whether any session that is known by its history alone is steered."""
    sql = "SELECT 1 FROM directives JOIN trails USING (session_id) LIMIT 1"
    return bool(await database.value(sql))


async def of_session(database: Database, session_id: str) -> list[Directive]:
    rows = await database.rows(
        "SELECT verb, block_id, version, position, rank, id FROM directives WHERE session_id = ? ORDER BY id",
        session_id,
    )
    return [
        Directive(Verb(verb), block_id, version, position and Position(position), rank, id)
        for verb, block_id, version, position, rank, id in rows
    ]


async def add(database: Database, session_id: str, directives: Iterable[Directive], at: float) -> None:
    await database.run_many(
        "INSERT INTO directives (session_id, at, verb, block_id, version, position, rank)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((session_id, at, d.verb, d.block_id, d.version, d.position, d.rank) for d in directives),
    )


async def insertions(database: Database, session_id: str) -> list[Insertion]:
    sql = "SELECT trail, text, directive_ids, retired FROM insertions WHERE session_id = ? ORDER BY id"
    return list(map(_insertion, await database.rows(sql, session_id)))


async def any_insertions(database: Database) -> bool:
    return bool(await database.value("SELECT 1 FROM insertions LIMIT 1"))


async def insertions_on(database: Database, trails: Iterable[str]) -> list[Insertion]:
    """Those of the one session that goes furthest along these trails."""
    on_trails = "NOT retired AND trail IN (SELECT value FROM json_each(?1))"
    rows = await database.rows(
        f"SELECT trail, text, directive_ids, retired FROM insertions WHERE {on_trails} AND session_id ="
        f" (SELECT session_id FROM insertions WHERE {on_trails} ORDER BY id DESC LIMIT 1) ORDER BY id",
        as_list(trails),
    )
    return list(map(_insertion, rows))


async def add_insertions(database: Database, session_id: str, added: Iterable[Insertion], at: float) -> None:
    await database.run_many(
        "INSERT INTO insertions (session_id, at, trail, text, directive_ids) VALUES (?, ?, ?, ?, ?)",
        ((session_id, at, each.trail, each.text, as_list(each.directive_ids)) for each in added),
    )


async def retire_insertions(database: Database, session_id: str) -> None:
    await database.run("UPDATE insertions SET retired = 1 WHERE session_id = ?", session_id)
