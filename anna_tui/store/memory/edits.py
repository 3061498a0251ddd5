"""Edits, the index of their words, and their reverts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import msgspec
from msgspec.structs import astuple

from anna_tui.model.changes import WHOLE_TREE, Change, ChangeKind
from anna_tui.model.memory import Edit, NonAgent, Origin, Revert
from anna_tui.store.database import IN_LIST, Database, Row, as_list, marks
from anna_tui.store.memory.origins import ORIGIN, WIDTH
from anna_tui.wire.parts import digest

_COLUMNS = f"{ORIGIN}, id, task_id, file, way, diff, reason, undoes, step_id"
_REVERTS = "SELECT edit_id, by_edit_id, at, delay, reason FROM reverts"


def _edit(row: Row) -> Edit:
    id, task_id, file, way, diff, reason, undoes, step_id = row[WIDTH:]
    change = Change(file, ChangeKind(way), diff)
    return Edit(id, Origin(*row[:WIDTH]), task_id, change, reason, tuple(undoes.split()), step_id)


async def _edits(database: Database, clauses: str, *parameters: object) -> list[Edit]:
    return list(map(_edit, await database.rows(f"SELECT {_COLUMNS} FROM edits {clauses}", *parameters)))


async def add(
    database: Database,
    project: str,
    checkout_id: int,
    edits: Sequence[Edit],
    index: Mapping[str, tuple[str | None, list[str]]],
) -> None:
    """Adds edits, with fingerprints and words from `index`. One in two sessions belongs to the earlier."""

    def row(edit: Edit) -> Row:
        fingerprint, words = index[edit.id]
        own = edit.id, edit.task_id, *astuple(edit.change), edit.reason, " ".join(edit.undoes), edit.step_id
        indexed = " ".join([word_for(project), *words])
        return *astuple(edit.origin), *own, project, checkout_id, fingerprint, indexed

    await database.run_many("DELETE FROM edits WHERE id = ? AND at > ?", ((e.id, e.origin.at) for e in edits))
    await database.run_many(
        f"INSERT OR IGNORE INTO edits ({_COLUMNS}, project, checkout_id, fingerprint, words)"
        f" VALUES ({marks(WIDTH + 12)})",
        map(row, edits),
    )


async def remove(database: Database, ids: Iterable[str]) -> None:
    await database.run(f"DELETE FROM edits WHERE id {IN_LIST}", as_list(ids))


async def by_ids(database: Database, ids: Iterable[str]) -> dict[str, Edit]:
    return {edit.id: edit for edit in await _edits(database, f"WHERE id {IN_LIST}", as_list(ids))}


async def by_serials(database: Database, serials: Iterable[int]) -> dict[int, Edit]:
    sql = f"SELECT serial, {_COLUMNS} FROM edits WHERE serial {IN_LIST}"
    return {row[0]: _edit(row[1:]) for row in await database.rows(sql, as_list(serials))}


async def of_task(database: Database, task_id: str) -> list[Edit]:
    in_session = "session_id = (SELECT session_id FROM tasks WHERE id = ?1)"
    return await _edits(database, f"WHERE {in_session} AND task_id = ?1 ORDER BY at, serial", task_id)


async def of_blocks(database: Database, session_id: str, block_ids: Iterable[str]) -> list[Edit]:
    clauses = f"WHERE session_id = ? AND block_id {IN_LIST} ORDER BY +serial"
    return await _edits(database, clauses, session_id, as_list(block_ids))


async def of_steps(database: Database, step_ids: Iterable[str]) -> list[Edit]:
    return await _edits(database, f"WHERE step_id {IN_LIST} ORDER BY at, serial", as_list(step_ids))


async def outside_and_unwatched(
    database: Database, project: str, checkout_id: int, since: float, until: float
) -> dict[Edit, list[Edit]]:
    """The outside edits whose steps overlap a span of time, each with its rivals, if it has any.

    A rival is an edit of the same file during that step, by a call that anna did not watch.
    """
    sql = (
        "SELECT outside.id, rival.id FROM steps CROSS JOIN edits AS outside ON outside.step_id = steps.id"
        " CROSS JOIN edits AS rival ON (rival.project, rival.file) = (?1, outside.file)"
        " AND rival.at BETWEEN steps.began AND steps.at"
        " WHERE steps.project = ?1 AND steps.at >= ?3 AND steps.began <= ?4"
        " AND outside.agent = ?5 AND +outside.checkout_id = ?2 AND +rival.checkout_id = ?2"
        " AND rival.step_id IS NULL AND NOT EXISTS (SELECT 1 FROM call_spans AS span"
        " WHERE span.session_id = rival.session_id AND span.call_id = ifnull(rival.call_id, span.call_id))"
    )
    pairs = await database.rows(sql, project, checkout_id, since, until, NonAgent.OUTSIDE)
    found, rivals = await by_ids(database, chain(*pairs)), defaultdict[Edit, list[Edit]](list)
    for outside, rival in pairs:
        rivals[found[outside]].append(found[rival])
    return rivals


async def places(database: Database, serials: Iterable[int]) -> dict[int, tuple[str | None, float]]:
    """Each edit's task and time, by its serial number."""
    sql = f"SELECT serial, task_id, at FROM edits WHERE serial {IN_LIST}"
    return {serial: (task_id, at) for serial, task_id, at in await database.rows(sql, as_list(serials))}


async def project_of(database: Database, edit_id: str) -> str | None:
    project: str | None = await database.value("SELECT project FROM edits WHERE id = ?", edit_id)
    return project


async def latest(
    database: Database,
    project: str,
    limit: int,
    *,
    file: str | None = None,
    agent: str | None = None,
    session_id: str | None = None,
    holding: str | None = None,
) -> list[Edit]:
    """The project's edits, newest first. `file` may be a folder. The diff must contain `holding`."""
    under = f"{file}/", f"{file}/\U0010ffff"
    is_folder = file not in (None, WHOLE_TREE) and await database.value(
        "SELECT 1 FROM edits WHERE project = ? AND file BETWEEN ? AND ? LIMIT 1", project, *under
    )
    conditions: dict[str, Sequence[object]] = {
        "project = ?": [project],
        "file = ?": [file != WHOLE_TREE and not is_folder and file],
        "(file = ? OR file BETWEEN ? AND ?)": [is_folder and file, *under],
        "agent = ?": [agent],
        "session_id = ?": [session_id],
        "instr(diff, ?)": [holding],
    }
    given = {condition: values for condition, values in conditions.items() if values[0]}
    # Without statistics, SQLite prefers the index that spares it a sort, however many rows that reads.
    order = "+at" if is_folder or session_id else "at"
    return await _edits(
        database,
        f"WHERE serial IN (SELECT serial FROM edits WHERE {' AND '.join(given)}"
        f" ORDER BY {order} DESC, serial DESC LIMIT ?) ORDER BY at DESC, serial DESC",
        *(value for values in given.values() for value in values),
        limit,
    )


async def mistakes_in(database: Database, project: str, file: str, limit: int) -> list[Edit]:
    """The file's latest edits that were blamed or reverted."""
    return await _edits(
        database,
        "WHERE project = ? AND file = ? AND (id IN (SELECT edit_id FROM reverts)"
        " OR EXISTS (SELECT 1 FROM roles WHERE edit_id = id AND role = 'culprit')) ORDER BY at DESC LIMIT ?",
        *(project, file, limit),
    )


async def around(
    database: Database, checkout_id: int, since: float, until: float, earlier: int
) -> list[Edit]:
    """The edits in a span of time, and a number of those before it."""
    newest = "WHERE checkout_id = ? AND at < ? ORDER BY at DESC, serial DESC LIMIT ?"
    before = await _edits(database, newest, checkout_id, since, earlier)
    span = "WHERE checkout_id = ? AND at BETWEEN ? AND ? ORDER BY at, serial"
    return before[::-1] + await _edits(database, span, checkout_id, since, until)


async def serials_with(database: Database, project: str, words: Sequence[str], limit: int) -> list[int]:
    """The serial numbers of the latest edits that have all of the words, in any inflection."""
    query = " AND ".join(f'"{word}"' for word in (word_for(project), *words))
    sql = "SELECT json_group_array(rowid) FROM (SELECT rowid FROM edit_words(?) ORDER BY rowid DESC LIMIT ?)"
    return msgspec.json.decode(await database.value(sql, query, limit), type=list[int])


async def count(database: Database, project: str, most: int) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM edits WHERE project = ? LIMIT ?)"
    return int(await database.value(sql, project, most))


def word_for(project: str) -> str:
    """The word that stands for a project in each edit's index, so that a search never leaves it."""
    return f"0{digest(project)[:12]}"


async def reverts_of(database: Database, edit_ids: Iterable[str]) -> list[Revert]:
    """The reverts that undid the edits, and those that the edits made."""
    ids = "IN (SELECT value FROM json_each(?1))"
    rows = await database.rows(f"{_REVERTS} WHERE edit_id {ids} OR by_edit_id {ids}", as_list(edit_ids))
    return [Revert(*row) for row in rows]


async def replace_reverts(
    database: Database, checkout_id: int, since: float, reverts: Iterable[Revert]
) -> None:
    await database.run("DELETE FROM reverts WHERE checkout_id = ? AND at >= ?", checkout_id, since)
    await database.run_many(
        "REPLACE INTO reverts SELECT ?1, ?2, ?3, ?4, ?5, checkout_id, agent, fingerprint"
        " FROM edits WHERE id = ?1",
        map(astuple, reverts),
    )
