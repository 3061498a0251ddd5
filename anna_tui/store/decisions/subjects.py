"""The decisions that are made from traffic: what each is about, and which breakages await one."""

from collections.abc import Iterable, Sequence

from msgspec.structs import astuple

from anna_tui.memory.patterns import RoutingCase
from anna_tui.model.decisions import CURRENT, Decision, PendingLink, TaskOutcome
from anna_tui.store.database import IN_LIST, Database, as_list
from anna_tui.store.decisions.records import COLUMNS, decision_of

_LINK = """
    INSERT OR IGNORE INTO decision_links
    SELECT iif(own.is_source, own.decision_id, other.decision_id), own.relation,
        iif(own.is_source, other.decision_id, own.decision_id)
    FROM decision_ties AS own CROSS JOIN decision_ties AS other
        ON (other.subject, other.relation, other.is_source) = (own.subject, own.relation, 1 - own.is_source)
    WHERE own.decision_id IN (SELECT value FROM json_each(?)) AND other.decision_id != own.decision_id"""


async def latest(database: Database, subjects: Iterable[str]) -> dict[str, Decision]:
    sql = f"SELECT subject, {COLUMNS} FROM decisions WHERE subject {IN_LIST} ORDER BY rowid"
    return {row[0]: decision_of(row[1:]) for row in await database.rows(sql, as_list(subjects))}


async def current_in(database: Database, session_id: str) -> list[Decision]:
    """The decisions made from a session's traffic that nothing has superseded or withdrawn."""
    sql = f"SELECT {COLUMNS} FROM decisions WHERE session_id = ? AND author = 'anna' AND state {IN_LIST}"
    return list(map(decision_of, await database.rows(sql, session_id, as_list(CURRENT))))


async def release(database: Database, ids: Iterable[str], *, with_subject: bool = False) -> None:
    """Stops later decisions from being linked to these. `with_subject` also frees their subjects."""
    listed = as_list(ids)
    await database.run(f"DELETE FROM decision_ties WHERE decision_id {IN_LIST}", listed)
    if with_subject:
        await database.run(f"UPDATE decisions SET subject = NULL WHERE id {IN_LIST}", listed)


async def add_pending_links(database: Database, links: Sequence[tuple[str, PendingLink]]) -> None:
    """Stores links that await their other end, each with its decision's id, and makes those that have it."""
    if links:
        sql = "INSERT OR IGNORE INTO decision_ties VALUES (?, ?, ?, ?)"
        await database.run_many(sql, ((id, *astuple(each)) for id, each in links))
        await database.run(_LINK, as_list({id for id, _ in links}))


async def undecided_projects(database: Database) -> list[str]:
    return await database.column("SELECT DISTINCT project FROM undecided_breakages")


async def has_undecided(database: Database, project: str) -> bool:
    return bool(await database.value("SELECT 1 FROM undecided_breakages WHERE project = ? LIMIT 1", project))


async def take_undecided(database: Database, project: str, limit: int) -> list[str]:
    rows = await database.run(
        "DELETE FROM undecided_breakages"
        " WHERE id IN (SELECT id FROM undecided_breakages WHERE project = ? LIMIT ?) RETURNING id",
        *(project, limit),
    )
    return [row[0] for row in rows]


async def routing_cases(database: Database, project: str, agent: str | None) -> list[RoutingCase]:
    """The routing choices whose tasks have ended, newest first."""
    rows = await database.rows(
        """SELECT route.id, json_extract(route.details, '$.intent'),
            json_extract(route.details, '$.choice') AS choice,
            json_extract(task.details, '$.outcome'), max(route.at) AS latest
        FROM decisions AS route INDEXED BY routing_decisions
        CROSS JOIN decision_links ON target_id = route.id AND relation = 'implements'
        JOIN decisions AS task ON task.id = source_id JOIN sessions ON sessions.id = route.session_id
        WHERE route.project = ?1 AND route.type = 'routing' AND task.type = 'task'
            AND (?2 IS NULL OR agent = ?2)
            AND route.state IN ('active', 'archived') AND task.state IN ('active', 'archived')
            AND route.details NOT NULL AND task.details NOT NULL
        GROUP BY task.id, choice ORDER BY latest DESC""",
        *(project, agent),
    )
    return [RoutingCase(id, intent, choice, TaskOutcome(outcome)) for id, intent, choice, outcome, _ in rows]
