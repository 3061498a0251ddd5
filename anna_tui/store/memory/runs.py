"""Runs of checks. Their table is named for the tests, and holds every kind."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import astuple

from anna_tui.model.checks import CheckKind, Report, RunStatus
from anna_tui.model.memory import Backdrop, Origin, SuiteRun
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks
from anna_tui.store.memory.origins import ORIGIN, WIDTH

_COLUMNS = f"{ORIGIN}, id, task_id, command, report, stashed, backdrop"
_REPORT = msgspec.json.Decoder(Report)
_BACKDROP = msgspec.json.Decoder(Backdrop)


def _row(run: SuiteRun) -> Row:
    report, backdrop = as_json(run.report), as_json(run.backdrop)
    return *astuple(run.origin), run.id, run.task_id, run.command, report, run.stashed, backdrop


async def _runs(database: Database, clauses: str, *parameters: object) -> list[SuiteRun]:
    rows = await database.rows(f"SELECT {_COLUMNS} FROM test_runs {clauses}", *parameters)
    return [
        SuiteRun(
            id,
            Origin(*origin),
            task_id,
            command,
            _REPORT.decode(report),
            bool(stashed),
            _BACKDROP.decode(backdrop),
        )
        for *origin, id, task_id, command, report, stashed, backdrop in rows
    ]


async def save(database: Database, checkout_id: int, runs: Iterable[SuiteRun]) -> None:
    """Saves runs, and again as more output arrives. One in two sessions belongs to the earlier."""
    await database.run_many(
        f"REPLACE INTO test_runs ({_COLUMNS}, status, kind, checkout_id) SELECT {marks(WIDTH + 9)}"
        " WHERE NOT EXISTS"
        f" (SELECT 1 FROM test_runs WHERE id = ?{WIDTH + 1} AND session_id != ?2 AND at <= ?1)",
        ((*_row(run), run.report.status, run.report.kind, checkout_id) for run in runs),
    )


async def by_ids(database: Database, ids: Iterable[str]) -> dict[str, SuiteRun]:
    return {run.id: run for run in await _runs(database, f"WHERE id {IN_LIST}", as_list(ids))}


async def latest_of(
    database: Database, session_id: str, limit: int, kind: CheckKind | None = CheckKind.TEST
) -> list[SuiteRun]:
    """A session's latest runs, oldest first. A limit of -1 is none, and a kind of None is any."""
    newest = "WHERE session_id = ? AND kind = coalesce(?, kind) ORDER BY number DESC, rowid DESC LIMIT ?"
    return (await _runs(database, newest, session_id, kind, limit))[::-1]


async def of_project(
    database: Database, project: str, kinds: Iterable[CheckKind], limit: int
) -> list[SuiteRun]:
    """A project's latest runs of some kinds, oldest first."""
    newest = (
        "WHERE checkout_id IN (SELECT id FROM checkouts WHERE project = ?)"
        f" AND kind {IN_LIST} ORDER BY at DESC, rowid DESC LIMIT ?"
    )
    return (await _runs(database, newest, project, as_list(kinds), limit))[::-1]


async def around(
    database: Database, checkout_id: int, since: float, until: float, earlier: int
) -> list[SuiteRun]:
    """The runs in a span of time, and a number of those before it."""
    newest = "WHERE checkout_id = ? AND at < ? ORDER BY at DESC LIMIT ?"
    span = "WHERE checkout_id = ? AND at BETWEEN ? AND ?"
    before = await _runs(database, newest, checkout_id, since, earlier)
    return before + await _runs(database, span, checkout_id, since, until)


async def next_statuses(database: Database, edit_ids: Iterable[str]) -> dict[str, RunStatus]:
    """For each edit that was tested, what its session's next test run said."""
    rows = await database.rows(
        "SELECT id, (SELECT status FROM test_runs WHERE session_id = edits.session_id"
        " AND number >= edits.number AND (edits.number >= 0 OR at >= edits.at)"
        " AND status != ? AND NOT stashed AND kind = 'test'"
        " ORDER BY number LIMIT 1)"
        f" FROM edits WHERE id {IN_LIST}",
        *(RunStatus.UNKNOWN, as_list(edit_ids)),
    )
    return {edit_id: RunStatus(status) for edit_id, status in rows if status}


async def end_of_batch(database: Database, checkout_id: int, since: float, length: int) -> float | None:
    """The time by which there have been that many edits or runs. None if there are fewer."""
    nth = "SELECT (SELECT at FROM {} WHERE checkout_id = ?1 AND at >= ?2 ORDER BY at LIMIT 1 OFFSET ?3) AS at"
    sql = f"SELECT min(at) FROM ({nth.format('edits')} UNION ALL {nth.format('test_runs')})"
    end: float | None = await database.value(sql, checkout_id, since, length)
    return end
