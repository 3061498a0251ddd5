"""Decisions, their links and their audit trails."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec
from msgspec.structs import astuple

from anna_tui.model.decisions import (
    CURRENT,
    AuditAction,
    AuditEvent,
    Decider,
    Decision,
    DecisionScope,
    DecisionState,
    DecisionType,
    Details,
    Link,
    Priority,
    Relation,
)
from anna_tui.store import projects
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks

_STORED = ", ".join(Decision.__struct_fields__[:-1])
COLUMNS = f"{_STORED}, {projects.folder_column('decisions.project')}"
_DETAILS: msgspec.json.Decoder[Details] = msgspec.json.Decoder(Details)
_MATCHES = (
    "WHERE project = ?1 AND (?2 IS NULL OR session_id = ?2) AND state IN (SELECT value FROM json_each(?3))"
)
_IS_ROUTINE = "(state = 'archived' OR author = 'anna' AND decisions.type IN ('routing', 'task'))"
_STATES = {
    AuditAction.SUPERSEDED: DecisionState.SUPERSEDED,
    AuditAction.WITHDRAWN: DecisionState.WITHDRAWN,
    AuditAction.ARCHIVED: DecisionState.ARCHIVED,
}


def decision_of(row: Row) -> Decision:
    id, type, project, session_id, at, priority, until, author, scope, text, block_id, details, *rest = row
    state, folder = rest
    return Decision(
        id, DecisionType(type), project, session_id, at, Priority(priority), until, Decider(author),
        DecisionScope(scope), text, block_id, _DETAILS.decode(details) if details else None,
        DecisionState(state), folder,
    )  # fmt: skip


async def _decisions(database: Database, clauses: str, *parameters: object) -> list[Decision]:
    rows = await database.rows(f"SELECT {COLUMNS} FROM decisions {clauses}", *parameters)
    return list(map(decision_of, rows))


def _row(decision: Decision, subject: str | None) -> Row:
    *fields, details, state, _ = astuple(decision)
    values = (
        [value if isinstance(value, tuple) else (value,) for value in astuple(details)] if details else []
    )
    words = "\n".join([decision.text, *(text for each in values for text in each if text)]).casefold()
    return *fields, details and as_json(details), state, subject, words


async def add(
    database: Database, added: Sequence[tuple[Decision, str | None]], superseded: Mapping[str, str], at: float
) -> None:
    """Adds decisions and starts their audit trails. One that was made from traffic comes with its subject.

    `superseded` has the id of the decision that each replaces, if any, by its own.
    """
    events = []
    for new, _ in added:
        act = AuditAction.PROPOSED if new.state is DecisionState.PROPOSED else AuditAction.RECORDED
        events.append(AuditEvent(new.id, at, act, new.author))
        if old_id := superseded.get(new.id):
            events.append(AuditEvent(old_id, at, AuditAction.SUPERSEDED, new.author, f"by {new.id}"))
    sql = f"INSERT INTO decisions ({_STORED}, subject, words) VALUES ({marks(15)})"
    await database.run_many(sql, (_row(*each) for each in added))
    await add_links(database, (Link(new, Relation.SUPERSEDES, old) for new, old in superseded.items()))
    await add_events(database, events)


async def by_ids(database: Database, ids: Iterable[str]) -> dict[str, Decision]:
    return {each.id: each for each in await _decisions(database, f"WHERE id {IN_LIST}", as_list(ids))}


async def starting(database: Database, prefix: str, limit: int) -> list[Decision]:
    return await _decisions(database, "WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT ?2", prefix, limit)


async def matching(
    database: Database,
    project: str,
    session_id: str | None,
    type: DecisionType | None,
    words: Sequence[str],
    states: Iterable[DecisionState],
    limit: int,
    *,
    with_routine: bool = True,
) -> list[Decision]:
    """The decisions that meet every filter, newest first. A limit of -1 is none."""
    folded = as_list(word.casefold() for word in words)
    return await _decisions(
        database,
        f"{_MATCHES} AND (?4 IS NULL OR decisions.type = ?4) AND (?5 OR NOT {_IS_ROUTINE})"
        " AND NOT EXISTS (SELECT 1 FROM json_each(?6) WHERE NOT instr(words, value))"
        " ORDER BY at DESC, rowid DESC LIMIT ?7",
        *(project, session_id, as_list(states), type, with_routine, folded, limit),
    )


async def count_routine(database: Database, project: str, session_id: str | None) -> int:
    """How many current decisions have expired, or are anna's own records of a request or a hand-off."""
    sql = f"SELECT count(*) FROM decisions {_MATCHES} AND {_IS_ROUTINE}"
    return int(await database.value(sql, project, session_id, as_list(CURRENT)))


async def in_force(database: Database, project: str, session_id: str, now: float) -> list[Decision]:
    """The active decisions of a session and of its whole project."""
    return await _decisions(
        database,
        "WHERE project = ? AND state = 'active' AND (session_id = ? OR scope = 'project')"
        " AND (keep_until IS NULL OR keep_until > ?) ORDER BY at, rowid",
        *(project, session_id, now),
    )


async def rules(database: Database, project: str, session_id: str | None) -> list[Decision]:
    """The rules that apply to a session, oldest first."""
    return await _decisions(
        database,
        "INDEXED BY rules_in_force WHERE project = ? AND type = 'rule' AND state = 'active'"
        " AND (scope = 'project' OR session_id = ?) ORDER BY at, rowid",
        *(project, session_id),
    )


async def any_rules(database: Database) -> bool:
    """Whether any project has a rule. If none has, a new session's first request need not be read."""
    sql = "SELECT 1 FROM decisions WHERE type = 'rule' AND state = 'active' LIMIT 1"
    return bool(await database.value(sql))


async def any_enforced(database: Database) -> bool:
    sql = "SELECT 1 FROM decisions WHERE type = 'rule' AND state = 'active' AND details NOT NULL LIMIT 1"
    return bool(await database.value(sql))


async def once_enforced(database: Database, project: str, session_id: str) -> list[Decision]:
    """The enforced rules that apply to a session, with those that have been superseded. Oldest first."""
    return await _decisions(
        database,
        "WHERE project = ? AND type = 'rule' AND state IN ('active', 'superseded') AND details NOT NULL"
        " AND (scope = 'project' OR session_id = ?) ORDER BY at, rowid",
        *(project, session_id),
    )


async def expired_ids(database: Database, now: float) -> list[str]:
    sql = "SELECT id FROM decisions WHERE state IN ('active', 'proposed') AND keep_until <= ?"
    return await database.column(sql, now)


async def add_events(database: Database, events: Sequence[AuditEvent]) -> None:
    """Adds to the audit trails. It is the only way in which a decision's state changes."""
    await database.run_many(f"INSERT INTO decision_events VALUES (NULL, {marks(5)})", map(astuple, events))
    await database.run_many(
        "UPDATE decisions SET state = ? WHERE id = ?",
        ((_STATES[each.act], each.decision_id) for each in events if each.act in _STATES),
    )


async def events_of(database: Database, ids: Iterable[str]) -> list[AuditEvent]:
    sql = f"SELECT decision_id, at, act, actor, note FROM decision_events WHERE decision_id {IN_LIST}"
    rows = await database.rows(f"{sql} ORDER BY id", as_list(ids))
    return [AuditEvent(id, at, AuditAction(act), Decider(by), note) for id, at, act, by, note in rows]


async def add_links(database: Database, links: Iterable[Link]) -> None:
    sql = "INSERT INTO decision_links VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    await database.run_many(sql, map(astuple, links))


async def links_of(database: Database, ids: Iterable[str]) -> list[Link]:
    """The links of the decisions, in either direction."""
    select = "SELECT * FROM decision_links WHERE {} IN (SELECT value FROM json_each(?1))"
    rows = await database.rows(
        f"{select.format('source_id')} UNION {select.format('target_id')}", as_list(ids)
    )
    return [Link(source, Relation(relation), target) for source, relation, target in rows]


async def kin_of(database: Database, decision_id: str) -> list[str]:
    """The ids of a decision, its ancestors and its descendants."""
    return await database.column(
        """WITH RECURSIVE
            up (id) AS (SELECT ?1 UNION SELECT target_id FROM decision_links JOIN up ON source_id = id),
            down (id) AS (SELECT ?1 UNION SELECT source_id FROM decision_links JOIN down ON target_id = id)
        SELECT id FROM up UNION SELECT id FROM down""",
        decision_id,
    )
