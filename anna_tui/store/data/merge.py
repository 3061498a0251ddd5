"""Merges a staged export into the store, in one transaction. It blocks."""

import sqlite3
from pathlib import Path

import msgspec
from msgspec import Struct

from anna_tui.store.compression import packed
from anna_tui.store.data.row_ids import align
from anna_tui.store.data.rows import columns_of
from anna_tui.store.data.tables import EXPORTED, Holds, Table
from anna_tui.store.database import LOCK_TIMEOUT
from anna_tui.store.schema import refuse_if_migrated

# For each session that both have: whether the export's conversation is further on, and whose directives
# the other lacks.
_COMPARE = """
    CREATE TEMP TABLE shared AS SELECT id,
        NOT EXISTS (SELECT 1 FROM store.leases WHERE name = 'session:' || own.id AND lapses > ?)
            AND NOT EXISTS ({own_turns} EXCEPT {staged_turns})
            AND ({staged_extent}) > ({own_extent}) AS is_ahead,
        EXISTS ({own_directives} EXCEPT {staged_directives}) AS own_steers,
        EXISTS ({staged_directives} EXCEPT {own_directives}) AS staged_steers,
        EXISTS ({own_turns} EXCEPT {staged_turns}) AND EXISTS ({staged_turns} EXCEPT {own_turns}) AS forks
    FROM store.sessions AS own WHERE id IN (SELECT id FROM main.sessions)"""
_SIDES = {
    "turns": "SELECT message_id FROM {0}.turns WHERE session_id = own.id",
    "directives": "SELECT id FROM {0}.directives WHERE session_id = own.id",
    "extent": "SELECT count(*), total(source = 'wire'),"
    " (SELECT count(*) FROM {0}.blocks WHERE session_id = own.id AND kind != 'note')"
    " FROM {0}.turns WHERE session_id = own.id",
}
_AHEAD, _NOT_AHEAD = "(SELECT id FROM shared WHERE is_ahead)", "(SELECT id FROM shared WHERE NOT is_ahead)"
_STEERED_HERE = "(SELECT id FROM shared WHERE own_steers)"
_IS_ENFORCED = "type = 'rule' AND state IN ('active', 'proposed') AND details NOT NULL"


class Merged(Struct, frozen=True):
    added: list[str]
    updated: list[str]
    """The export had later turns or directives for these sessions."""
    conflicting: list[str]
    """These went on differently in the two stores, and this store's turns or directives stand."""
    rows: int
    unenforced: dict[str, dict[str, list[str]]]
    """The clauses that the export enforces for a rule and this store does not, by the rule's id."""


def merge(connection: sqlite3.Connection, store: Path, now: float) -> Merged:
    connection.execute(f"UPDATE contents SET text = {packed('text')}")
    connection.execute("ATTACH ? AS store", [bytes(store)])
    connection.execute(f"PRAGMA busy_timeout = {LOCK_TIMEOUT * 1000:.0f}")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        refuse_if_migrated(*connection.execute("PRAGMA store.user_version").fetchone())
        align(connection)
        return _merge(connection, now)


def _merge(connection: sqlite3.Connection, now: float) -> Merged:
    def ids(sql: str) -> list[str]:
        return [row[0] for row in connection.execute(sql)]

    sides = {"own": "store", "staged": "main"}
    parts = {f"{side}_{name}": sql.format(at) for name, sql in _SIDES.items() for side, at in sides.items()}
    connection.execute(_COMPARE.format_map(parts), [now])
    added = ids("SELECT id FROM main.sessions WHERE id NOT IN (SELECT id FROM shared) ORDER BY rowid")
    updated = "SELECT id FROM shared WHERE is_ahead OR staged_steers AND NOT own_steers"
    connection.execute(f"DELETE FROM main.directives WHERE session_id IN {_STEERED_HERE}")
    _copy_directed_blocks(connection, "store", "main", _AHEAD)
    _copy_directed_blocks(connection, "main", "store", _NOT_AHEAD)
    _delete_replaced(connection)
    rows = sum(_copy(connection, table) for table in EXPORTED)
    connection.execute(f"UPDATE store.sessions SET revision = revision + 1 WHERE id IN ({updated})")
    conflicting = ids("SELECT id FROM shared WHERE forks OR own_steers AND staged_steers")
    return Merged(added, ids(updated), conflicting, rows, _unenforced(connection))


def _unenforced(connection: sqlite3.Connection) -> dict[str, dict[str, list[str]]]:
    rules = connection.execute(
        f"SELECT id, json_remove(details, '$.kind') FROM main.decisions WHERE {_IS_ENFORCED} AND id IN"
        " (SELECT id FROM store.decisions WHERE state IN ('active', 'proposed') AND details IS NULL)"
    )
    return {id: msgspec.json.decode(clauses, type=dict[str, list[str]]) for id, clauses in rules}


def _copy_directed_blocks(connection: sqlite3.Connection, source: str, target: str, sessions: str) -> None:
    """Copies the blocks that directives name, such as typed pins, to the side whose conversation stands."""
    directed = f"SELECT block_id FROM {source}.directives WHERE session_id IN {sessions}"
    connection.execute(
        f"INSERT INTO {target}.blocks SELECT session_id,"
        " row_number() OVER (PARTITION BY session_id ORDER BY number)"
        f" + (SELECT coalesce(max(number), -1) FROM {target}.blocks WHERE session_id = copied.session_id),"
        f" id, key, kind, role, call_id, tool FROM {source}.blocks AS copied"
        f" WHERE id IN ({directed}) AND id NOT IN (SELECT id FROM {target}.blocks)"
    )
    connection.execute(
        f"INSERT OR IGNORE INTO {target}.versions SELECT * FROM {source}.versions"
        f" WHERE block_id IN ({directed})"
    )


def _delete_replaced(connection: sqlite3.Connection) -> None:
    """Deletes the conversations that the export's replace. Foreign keys are off, so nothing cascades."""
    connection.execute(
        "UPDATE main.sessions SET revision = max(sessions.revision, own.revision),"
        " budget = coalesce(own.budget, sessions.budget)"
        " FROM store.sessions AS own WHERE own.id = sessions.id"
    )
    connection.execute(f"UPDATE store.bookmarks SET rules = 0 WHERE session_id IN {_AHEAD}")  # read it again
    for table in reversed(EXPORTED):
        if table.holds is Holds.CONVERSATION and table.name != "sessions":
            connection.execute(f"DELETE FROM store.{table.name} WHERE {_of_sessions(table, 'store', _AHEAD)}")
        elif table.holds is Holds.STEERING:  # their status may have changed
            replaced = "(SELECT id FROM shared WHERE is_ahead AND NOT own_steers)"
            connection.execute(
                f"DELETE FROM store.{table.name}"
                f" WHERE session_id IN {replaced} AND id IN (SELECT id FROM main.{table.name})"
            )


def _copy(connection: sqlite3.Connection, table: Table) -> int:
    left = {Holds.CONVERSATION: _NOT_AHEAD, Holds.STEERING: _STEERED_HERE}.get(table.holds)
    wanted = f"NOT {_of_sessions(table, 'main', left)}" if left else "true"
    if table.name == "contents":  # but none that only a conversation which is left out has
        wanted = (
            "id IN (SELECT content_id FROM store.versions UNION ALL SELECT content_id FROM main.versions"
            f" JOIN main.blocks ON blocks.id = block_id WHERE session_id NOT IN {_NOT_AHEAD})"
        )
    conflict = table.on_conflict
    if table.name == "sessions":  # not REPLACE, lest a trigger take it for a deletion
        conflict = "DO UPDATE SET " + ", ".join(
            f"{c} = excluded.{c}" for c in columns_of(connection, table.name)
        )
    values = "*"
    if table.name == "decisions":  # an export must not have hooks refuse a call, or demand a command
        names = columns_of(connection, table.name)
        values = ", ".join(f"iif({_IS_ENFORCED}, NULL, details)" if c == "details" else c for c in names)
    sql = f"INSERT INTO store.{table.name} SELECT {values} FROM main.{table.name} NOT INDEXED WHERE {wanted}"
    return connection.execute(f"{sql} ON CONFLICT {conflict}").rowcount


def _of_sessions(table: Table, schema: str, sessions: str) -> str:
    if table.name == "versions":
        return f"block_id IN (SELECT id FROM {schema}.blocks WHERE session_id IN {sessions})"
    return f"{'id' if table.name == 'sessions' else 'session_id'} IN {sessions}"
