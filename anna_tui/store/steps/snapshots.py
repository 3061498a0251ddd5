"""Which snapshots were taken: a session's first, a worktree's latest, and what each left out."""

import json
from collections.abc import Iterable

import msgspec
import xxhash

from anna_tui.model.snapshots import LeftOut, Snapshot
from anna_tui.store.database import IN_LIST, Database, as_list

_COLUMNS = {
    "steps": ("before", "after"),
    "call_spans": ("before", "after"),
    "first_snapshots": ("snapshot",),
    "latest_snapshots": ("snapshot",),
}


async def packed(database: Database, snapshot: Snapshot | None) -> str | None:
    """A snapshot as a column holds it. It stores the omissions, so it needs the row's transaction."""
    if not snapshot:
        return None
    files = json.dumps(msgspec.to_builtins(snapshot.left_out))  # unlike msgspec, it keeps lone surrogates
    id = xxhash.xxh3_64_hexdigest(files.encode())
    await database.run("INSERT OR IGNORE INTO omissions VALUES (?, ?)", id, files)
    return json.dumps([snapshot.tree, snapshot.head, snapshot.branch, id])


async def unpacked(database: Database, values: Iterable[str | None]) -> dict[str, Snapshot]:
    """The snapshot for each of these columns' values."""
    fields = {value: json.loads(value) for value in values if value}
    sql = f"SELECT id, files FROM omissions WHERE id {IN_LIST}"
    rows = await database.rows(sql, as_list({each[-1] for each in fields.values()}))
    omissions = {id: msgspec.convert(json.loads(files), tuple[LeftOut, ...]) for id, files in rows}
    return {
        value: Snapshot(tree, head, branch, omissions.get(id, ()))
        for value, (tree, head, branch, id) in fields.items()
    }


async def latest(database: Database, project: str, worktree: str) -> tuple[Snapshot, float] | None:
    """A worktree's latest snapshot, and its time."""
    sql = "SELECT snapshot, at FROM latest_snapshots WHERE project = ? AND worktree = ?"
    for value, at in await database.rows(sql, project, worktree):
        return (await unpacked(database, [value]))[value], at
    return None


async def set_latest(
    database: Database, project: str, worktree: str, session_id: str, at: float, snapshot: Snapshot
) -> None:
    await database.run(
        "REPLACE INTO latest_snapshots VALUES (?, ?, ?, ?, ?)",
        *(project, worktree, session_id, at, await packed(database, snapshot)),
    )


async def has_begun(database: Database, session_id: str, worktree: str) -> bool:
    """Whether a first snapshot of the session was taken there, or missed."""
    sql = "SELECT 1 FROM first_snapshots WHERE session_id = ? AND worktree = ?"
    return bool(await database.value(sql, session_id, worktree))


async def set_first(
    database: Database, project: str, worktree: str, session_id: str, at: float, snapshot: Snapshot | None
) -> None:
    """Notes a session's first snapshot, unless it has one."""
    await database.run(
        "INSERT OR IGNORE INTO first_snapshots VALUES (?, ?, ?, ?, ?)",
        *(session_id, worktree, project, at, await packed(database, snapshot)),
    )


async def trees_in_use(database: Database) -> dict[str, set[str]]:
    """The trees that any record names, by project."""
    sql = " UNION ".join(
        f"SELECT project, json_extract({column}, '$[0]') FROM {table} WHERE {column} NOT NULL"
        for table, columns in _COLUMNS.items()
        for column in columns
    )
    trees: dict[str, set[str]] = {}
    for project, tree in await database.rows(sql):
        trees.setdefault(project, set()).add(tree)
    return trees


async def remove_unused_omissions(database: Database) -> None:
    used = " UNION ".join(
        f"SELECT json_extract({column}, '$[3]') FROM {table} WHERE {column} NOT NULL"
        for table, columns in _COLUMNS.items()
        for column in columns
    )
    await database.run(f"DELETE FROM omissions WHERE id NOT IN ({used})")
