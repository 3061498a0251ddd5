"""Gives a staged export's rows the ids that they have, or can have, in the attached `store`."""

import json
import sqlite3

from anna_tui.store.data.project_ids import align_projects
from anna_tui.store.data.rows import columns_of
from anna_tui.store.data.tables import EXPORTED, Table


def align(connection: sqlite3.Connection) -> None:
    connection.execute("CREATE TEMP TABLE new_ids (old PRIMARY KEY, new NOT NULL) WITHOUT ROWID")
    connection.execute("DROP TRIGGER main.decision_changed")
    align_projects(connection)
    _align_blocks(connection)
    for table in EXPORTED:
        if table.identity:
            _align_numbers(connection, table)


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
    )
    holders = [(t.name, "block_id") for t in EXPORTED if "block_id" in columns_of(connection, t.name)]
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
