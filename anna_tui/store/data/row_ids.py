"""Gives a staged export's rows the ids that they have, or can have, in the attached `store`."""

import json
import os
import sqlite3
from collections.abc import Callable

from anna_tui.model.projects import Project, first_folder, project_id
from anna_tui.store.data.rows import columns_of
from anna_tui.store.data.tables import EXPORTED, Table
from anna_tui.store.projects import COLUMNS, project_in


def align(connection: sqlite3.Connection) -> None:
    connection.execute("CREATE TEMP TABLE new_ids (old PRIMARY KEY, new NOT NULL) WITHOUT ROWID")
    connection.execute("DROP TRIGGER main.decision_changed")
    _align_projects(connection)
    _align_blocks(connection)
    for table in EXPORTED:
        if table.identity:
            _align_numbers(connection, table)


def _tables_with(connection: sqlite3.Connection, column: str) -> list[str]:
    return [table.name for table in EXPORTED if column in columns_of(connection, table.name)]


def _align_projects(connection: sqlite3.Connection) -> None:
    """Two stores can have one id for two repositories that began in one folder, or two for one that moved."""
    staged, own = (
        [*map(project_in, connection.execute(f"SELECT {COLUMNS} FROM {schema}.projects"))]
        for schema in ("main", "store")
    )
    connection.execute("UPDATE main.projects SET inode = NULL")  # it means something only where it was read
    # These are not to be examined: their folders may be yet to come.
    absent = [(each.id,) for each in staged if not _is_here(each)]
    connection.executemany("UPDATE main.projects SET marks = coalesce(marks, '[]') WHERE project = ?", absent)
    changes = {old: new for old, new in _new_project_ids(staged, own).items() if old != new}
    connection.executemany(
        "UPDATE main.sessions SET former_project = coalesce(former_project, project) WHERE project = ?",
        ((old,) for old in changes),
    )
    for table in _tables_with(connection, "project"):
        # By way of a spelling that no id has, since two projects may be trading theirs.
        update = f"UPDATE main.{table} SET project ="
        connection.executemany(f"{update} '//' || ?2 WHERE project = ?1", changes.items())
        connection.executemany(
            f"{update} ?1 WHERE project = '//' || ?1", ((new,) for new in changes.values())
        )


def _new_project_ids(staged: list[Project], own: list[Project]) -> dict[str, str]:
    ids: dict[str, str] = {}
    unmatched = {each.id: each for each in own}
    for matches in _MATCHES:
        for theirs in (each for each in staged if each.id not in ids):
            if ours := next((each for each in unmatched.values() if matches(theirs, each)), None):
                ids[theirs.id] = unmatched.pop(ours.id).id
    taken = {each.id for each in own}
    for theirs in (each for each in staged if each.id in taken and each.id not in ids):
        ids[theirs.id] = project_id(
            first_folder(theirs.id), {*taken, *ids.values(), *(each.id for each in staged)}
        )
    return ids


def _is_here(project: Project) -> bool:
    return os.path.isdir(project.folder)  # noqa: PTH112 - it does not raise


def _is_same(theirs: Project, ours: Project) -> bool:
    return bool(theirs.repository and ours.repository and theirs.repository.is_same(ours.repository))


def _are_related(theirs: Project, ours: Project) -> bool:
    """Whether they are copies or clones of one repository."""
    one, other = theirs.repository, ours.repository
    return bool(one and other and (one.shares_marks(other) or one.shares_origin(other)))


def _lacks_repository(theirs: Project, ours: Project) -> bool:
    return not (theirs.repository and ours.repository)


_MATCHES: tuple[Callable[[Project, Project], bool], ...] = (  # the surest come first
    _is_same,
    lambda theirs, ours: _are_related(theirs, ours) and theirs.folder == ours.folder,
    lambda theirs, ours: _are_related(theirs, ours) and first_folder(theirs.id) == first_folder(ours.id),
    lambda theirs, ours: _are_related(theirs, ours) and not _is_here(theirs),
    lambda theirs, ours: _lacks_repository(theirs, ours) and theirs.id == ours.id,
    lambda theirs, ours: _lacks_repository(theirs, ours) and theirs.folder == ours.folder,
)


def _align_blocks(connection: sqlite3.Connection) -> None:
    """Gives blocks the store's ids. They differ only where an id clashed with another in one of the two."""
    connection.execute("CREATE INDEX main.staged_keys ON blocks (session_id, key)")
    connection.execute(
        "INSERT OR IGNORE INTO new_ids SELECT staged.id, own.id FROM store.blocks AS own"
        " CROSS JOIN main.blocks AS staged INDEXED BY staged_keys USING (session_id, key)"
        " WHERE staged.id != own.id"
    )
    connection.execute(
        "INSERT OR IGNORE INTO new_ids SELECT id, lower(hex(randomblob(5))) FROM main.blocks AS staged"
        " JOIN store.blocks AS own USING (id)"
        " WHERE (own.session_id, own.key) != (staged.session_id, staged.key)"
        # An imported call and its result get other keys when their session is resumed.
        " AND ((own.session_id, own.kind, own.call_id) = (staged.session_id, staged.kind, staged.call_id))"
        " IS NOT TRUE"
    )
    holders = [(table, "block_id") for table in _tables_with(connection, "block_id")]
    for table, column in (("blocks", "id"), *holders):
        # By way of a spelling that no id has, since two blocks may be trading theirs.
        connection.execute(f"UPDATE main.{table} SET {column} = ' ' || new FROM new_ids WHERE {column} = old")
        connection.execute(f"UPDATE main.{table} SET {column} = trim({column}) WHERE {column} LIKE ' %'")


def _align_numbers(connection: sqlite3.Connection, table: Table) -> None:
    """Renumbers a table's rows. One that the store lacks goes after the store's own, in its old order."""
    [(offset,)] = connection.execute(
        f"SELECT max(coalesce((SELECT max(id) FROM store.{table.name}), 0),"
        " coalesce((SELECT seq FROM store.sqlite_sequence WHERE name = ?), 0))",
        [table.name],
    )
    if not offset:
        return
    key = " || ".join(f"quote({column})" for column in table.identity.split(", "))
    keyed = f"SELECT id, {key} || ' ' || row_number() OVER (PARTITION BY {table.identity} ORDER BY id) AS key"
    connection.execute("DELETE FROM new_ids")
    connection.execute(
        f"WITH staged AS MATERIALIZED ({keyed} FROM main.{table.name}),"
        f" own AS MATERIALIZED ({keyed} FROM store.{table.name})"
        " INSERT INTO new_ids SELECT staged.id, own.id FROM staged JOIN own USING (key)"
    )

    def new(id: str) -> str:
        """SQL for the new id. Without the `+`, the column's type would keep SQLite from using an index."""
        return f"coalesce((SELECT new FROM new_ids WHERE old = +{id}), {id} + {offset})"

    # A list of ids is looked up by its text, so it has to be spelled as Python spells it.
    connection.create_function("respelled", 1, lambda text: json.dumps(json.loads(text)))
    holders = [
        (t.name, column) for t in EXPORTED for column, owner in t.refers.items() if owner == table.name
    ]
    for name, column in ((table.name, "id"), *holders):
        update = f"UPDATE main.{name} SET {column} ="
        if columns_of(connection, name)[column] == "TEXT":
            listed = f"SELECT json_group_array({new('value')}) FROM json_each({column})"
            connection.execute(f"{update} respelled(({listed}))")
        else:  # by way of negative ids, so that no two rows meet
            connection.execute(f"{update} -{new(column)}")
            connection.execute(f"{update} -{column}")
