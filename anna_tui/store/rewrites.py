"""What anna has added to requests, and changed in them."""

import json
from collections.abc import Iterable

import msgspec

from anna_tui.model.blocks import Size
from anna_tui.model.directives import Verb
from anna_tui.model.rewrites import Effect, Insertion, InsertionStatus, Rewrite, Secrets
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks

_INSERTION = "trail, text, directive_ids, fate, at"
_REWRITE = "key, effect, text, size, verb, directive_id, proven, at, secrets"


def _insertion(row: Row) -> Insertion:
    return Insertion(row[0], row[1], tuple(json.loads(row[2])), InsertionStatus(row[3]), row[4])


def _rewrite(row: Row) -> Rewrite:
    key, effect, text, size, verb, directive_id, proven, at, secrets = row
    size = msgspec.json.decode(size, type=Size)
    secrets = secrets and msgspec.json.decode(secrets, type=Secrets)
    return Rewrite(
        key, Effect(effect), text, size, verb and Verb(verb), directive_id, bool(proven), at, secrets
    )


async def insertions(database: Database, session_id: str) -> list[Insertion]:
    sql = f"SELECT {_INSERTION} FROM insertions WHERE session_id = ? ORDER BY id"
    return list(map(_insertion, await database.rows(sql, session_id)))


async def add_insertions(database: Database, session_id: str, added: Iterable[Insertion], at: float) -> None:
    await database.run_many(
        f"INSERT INTO insertions (session_id, {_INSERTION}) VALUES (?, ?, ?, ?, ?, ?)",
        (
            (session_id, each.prefix_hash, each.text, as_list(each.directive_ids), each.status, at)
            for each in added
        ),
    )


async def end_insertions(database: Database, session_id: str, ended: Iterable[Insertion]) -> None:
    await database.run_many(
        "UPDATE insertions SET fate = ?"
        " WHERE session_id = ? AND trail = ? AND directive_ids = ? AND fate = 'active'",
        ((each.status, session_id, each.prefix_hash, as_list(each.directive_ids)) for each in ended),
    )


async def any_insertions(database: Database) -> bool:
    return bool(await database.value("SELECT 1 FROM insertions LIMIT 1"))


async def session_inserting_at(database: Database, prefix_hashes: Iterable[str]) -> str | None:
    """The session that last added text to a history with one of these prefix hashes."""
    found: str | None = await database.value(
        f"SELECT session_id FROM insertions WHERE trail {IN_LIST}"
        " AND fate = 'active' ORDER BY id DESC LIMIT 1",
        as_list(prefix_hashes),
    )
    return found


async def of_session(database: Database, session_id: str) -> list[Rewrite]:
    sql = f"SELECT {_REWRITE} FROM rewrites WHERE session_id = ? ORDER BY id"
    return list(map(_rewrite, await database.rows(sql, session_id)))


async def add(database: Database, session_id: str, added: Iterable[Rewrite], at: float) -> None:
    def row(r: Rewrite) -> Row:
        size, secrets = as_json(r.size), r.secrets and as_json(r.secrets)
        return session_id, r.key, r.effect, r.text, size, r.verb, r.directive_id, r.accepted, at, secrets

    sql = f"INSERT INTO rewrites (session_id, {_REWRITE}) VALUES ({marks(10)})"
    await database.run_many(sql, map(row, added))


async def settle(database: Database, session_id: str, *, accepted: bool, up_to: float) -> None:
    """Marks the pending rewrites as accepted, or deletes them if they were refused.

    Their directives remain.
    """
    action = "UPDATE rewrites SET proven = 1" if accepted else "DELETE FROM rewrites"
    await database.run(f"{action} WHERE session_id = ? AND NOT proven AND at <= ?", session_id, up_to)


async def origin_of(database: Database, fork_id: str, keys: Iterable[str]) -> tuple[str, float] | None:
    """The other steered session that has the latest of these keys, and when that block came to it."""
    rows = await database.rows(
        """WITH steered AS (
            SELECT session_id FROM directives UNION SELECT session_id FROM insertions
            UNION SELECT session_id FROM rewrites
        )
        SELECT session_id, since FROM steered JOIN blocks USING (session_id) JOIN versions ON block_id = id
        WHERE session_id != ? AND key IN (SELECT value FROM json_each(?)) AND version = 1
        ORDER BY since DESC LIMIT 1""",
        fork_id,
        as_list(keys),
    )
    return rows[0] if rows else None
