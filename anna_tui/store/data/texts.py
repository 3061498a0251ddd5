"""Reads and replaces stored text wherever it is, so that secrets can be taken out of it."""

from collections.abc import AsyncIterator, Iterable, Sequence

import msgspec
from msgspec import Struct

from anna_tui.model.blocks import BlockFeatures, Content
from anna_tui.model.parts import Kind, Role
from anna_tui.store.blocks import WITH_TEXTS, add_texts, next_number
from anna_tui.store.compression import SOUND_TEXT
from anna_tui.store.data.erase import erase_unused_texts
from anna_tui.store.database import IN_LIST, Database, as_json, as_list
from anna_tui.store.memory import checkouts

_BLOCKS_AT_ONCE = 500
_IS_RULE = "type = 'rule' AND state = 'active'"
_WORDS = """text || ifnull(
    (SELECT char(10) || group_concat(atom, char(10)) FROM json_tree(details) WHERE type = 'text'), '')"""


class StoredVersion(Struct, frozen=True):
    block_id: str
    version: int
    kind: Kind
    role: Role
    call_id: str | None
    tool: str | None
    features: BlockFeatures
    content: Content
    is_sent: bool
    """Requests are made from this very text: it is a typed pin, or a change counts its placeholders."""


class TextColumn(Struct, frozen=True):
    """A column that can quote a block or the user, and is not derived again from the blocks."""

    table: str
    name: str
    session: str = "session_id"
    is_json: bool = False
    where: str = "true"
    label: str = "''"
    """SQL for a name that the row gives to the value."""
    is_sent: bool = False
    """Models get it exactly as it is stored, so it cannot be changed."""


COLUMNS = (
    TextColumn("sessions", "title", "id"),
    *(
        TextColumn(table, name, is_json=name == "items")
        for table in ("action_history", "action_history_archive")
        for name in ("name", "command", "error", "items")
    ),
    TextColumn("notices", "text"),
    TextColumn("signals", "text"),
    TextColumn("briefs", "text"),
    TextColumn("steps", "files", is_json=True),
    TextColumn("proofs", "proof", is_json=True),
    TextColumn("corrections", "correction", is_json=True),
    TextColumn("state_metadata", "value", label="name || '='"),
    TextColumn("learning_patterns", "data", "NULL", is_json=True),
    TextColumn("learning_patterns", "recommended_action", "NULL"),
    TextColumn("decision_events", "note", "NULL"),
    TextColumn("decisions", "text", where=f"NOT ({_IS_RULE})"),
    TextColumn("decisions", "details", is_json=True),
    TextColumn("decisions", "text", "NULL", where=_IS_RULE, is_sent=True),
    *(TextColumn(table, "text", is_sent=True) for table in ("directives", "insertions", "rewrites")),
)


class Replacement(Struct, frozen=True):
    column: TextColumn
    session_id: str | None
    old: str
    new: str


async def versions_of(database: Database, session_id: str) -> AsyncIterator[list[StoredVersion]]:
    """A session's blocks in every version, a batch at a time, without those whose text is damaged."""
    sent = await database.column(
        "SELECT block_id FROM directives JOIN blocks ON blocks.id = block_id"
        " WHERE directives.session_id = ? AND (kind = 'note' OR text GLOB '*[[]REDACTED *#*')",
        session_id,
    )
    for first in range(0, await next_number(database, session_id), _BLOCKS_AT_ONCE):
        rows = await database.rows(
            f"SELECT blocks.id, version, kind, role, call_id, tool, traits, {SOUND_TEXT}, shape"
            f" FROM {WITH_TEXTS} WHERE session_id = ? AND number >= ? AND number < ?"
            " ORDER BY number, version",
            *(session_id, first, first + _BLOCKS_AT_ONCE),
        )
        yield [
            StoredVersion(
                id, version, Kind(kind), Role(role), call_id, tool,
                msgspec.json.decode(features, type=BlockFeatures), Content(text, shape), id in sent,
            )
            for id, version, kind, role, call_id, tool, features, text, shape in rows
            if text is not None
        ]  # fmt: skip


async def values_in(database: Database, column: TextColumn) -> list[tuple[str | None, str, str]]:
    """A column's distinct values, each after its session and its label."""
    return await database.rows(
        f"SELECT DISTINCT {column.session}, {column.label}, {column.name} FROM {column.table}"
        f" WHERE {column.name} != '' AND {column.where}"
    )


async def replace_versions(database: Database, versions: Iterable[StoredVersion]) -> None:
    for each in versions:
        [hash] = await add_texts(database, [each.content.text])
        await database.run(
            "UPDATE versions SET content_id = (SELECT id FROM contents WHERE hash = ?), traits = ?, shape = ?"
            " WHERE block_id = ? AND version = ?",
            *(hash, as_json(each.features), each.content.shape, each.block_id, each.version),
        )


async def replace_values(database: Database, replacements: Sequence[Replacement]) -> None:
    """Replaces values. It needs a transaction, since it lifts the trigger that guards decisions."""
    guard = await database.value("SELECT sql FROM sqlite_master WHERE name = 'decision_changed'")
    await database.run("DROP TRIGGER decision_changed")
    for each in replacements:
        column = each.column
        changed = await database.run(
            f"UPDATE {column.table} SET {column.name} = ?"
            f" WHERE {column.session} IS ? AND {column.name} = ? AND {column.where}"
            f" RETURNING {'id' if column.table == 'decisions' else 'NULL'}",
            *(each.new, each.session_id, each.old),
        )
        for decision_id in filter(None, (row[0] for row in changed)):
            words = await database.value(f"SELECT {_WORDS} FROM decisions WHERE id = ?", decision_id)
            await database.run("UPDATE decisions SET words = ? WHERE id = ?", words.casefold(), decision_id)
    await database.run(guard)


async def erase_copies(database: Database, session_ids: Iterable[str | None]) -> list[str]:
    """Deletes what was made from the old texts. Returns the sessions to derive again."""
    affected = await database.column(
        "WITH listed AS (SELECT value FROM json_each(?)) SELECT id FROM sessions"
        " WHERE id IN listed OR project IN (SELECT project FROM sessions WHERE id IN listed) ORDER BY rowid",
        as_list(session_ids),
    )
    await checkouts.forget(database, affected)
    listed = as_list(affected)
    await database.run(f"DELETE FROM states WHERE session_id {IN_LIST}", listed)
    await database.run(  # so that whoever has their blocks in memory reads them again
        f"UPDATE sessions SET revision = revision + 1 WHERE id {IN_LIST}", listed
    )
    await erase_unused_texts(database)
    return affected
