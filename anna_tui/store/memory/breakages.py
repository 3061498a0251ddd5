"""Breakages, the parts that edits had in them, and the user's corrections."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from anna_tui.model.breakages import Breakage, Correction, EditRole, Verdict
from anna_tui.model.checks import CheckKind
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks
from anna_tui.store.memory.proofs import with_proofs

_BREAKAGE = msgspec.json.Decoder(Breakage)
_MOST_TESTS = 10
_OF_AGENT = "(?3 IS NULL OR ?3 IN (agent, fixed_by_agent))"
# Two kinds count only while they are fresh. Red CI that no edit explains turns green out of sight,
# and a rewritten test is worth a look before it is committed, since most rewrites are intended.
_CALLS_FOR_ACTION = """NOT routine AND (
    ending IS NULL AND (kind != 'ci' OR verdict = 'broke' OR red_at >= ?4)
    OR ending = 'test-rewritten' AND green_at >= ?4
    OR ending IN ('test-skipped', 'test-deleted')
    OR repeats_id NOT NULL)"""
_FRESH_FOR = 86_400
# The same mistake is the same change again, or a change to the same file that breaks the same test.
_FIND_REPEAT = """
    UPDATE breakages SET (repeats_id, repeats_agent) = (
        SELECT id, agent FROM (
            SELECT earlier.breakage_id AS id, earlier.agent, earlier.at FROM effects AS this
            JOIN effects AS earlier USING (project, role, file, test)
            WHERE this.breakage_id = ?1 AND role = 'culprit'
                AND earlier.at < this.at AND earlier.edit_id != this.edit_id
            UNION ALL
            SELECT other.id, other.agent, other.red_at FROM edits AS this
            JOIN edits AS earlier ON earlier.fingerprint = this.fingerprint AND earlier.at < this.at
            JOIN roles ON edit_id = earlier.id AND role = 'culprit'
            JOIN breakages AS other ON other.id = breakage_id
            WHERE this.id = ?2 AND +other.project = this.project
                AND other.verdict = 'broke' AND other.kind = 'test'
        ) ORDER BY at DESC LIMIT 1
    ) WHERE id = ?1"""


async def _breakages(database: Database, clauses: str, *parameters: object) -> list[Breakage]:
    records = await database.column(f"SELECT record FROM breakages {clauses}", *parameters)
    return list(map(_BREAKAGE.decode, records))


async def by_ids(database: Database, ids: Iterable[str]) -> dict[str, Breakage]:
    return {each.id: each for each in await _breakages(database, f"WHERE id {IN_LIST}", as_list(ids))}


async def latest(
    database: Database,
    project: str,
    limit: int,
    *,
    session_id: str | None = None,
    agent: str | None = None,
    only_open: bool = False,
    kind: CheckKind | None = None,
    since: float = 0,
    with_routine: bool = True,
) -> list[Breakage]:
    """Breakages, newest first. An agent's are those that it caused, found or fixed. A limit of -1 is none."""
    scope = "session_id = ?2" if session_id else "project = ?1"
    return await _breakages(
        database,
        f"WHERE {scope} {'AND ending IS NULL' if only_open else ''}"
        " AND red_at >= ?5 AND kind = coalesce(?6, kind) AND (?7 OR NOT routine)"
        f" AND {_OF_AGENT} ORDER BY red_at DESC, rowid DESC LIMIT ?4",
        *(project, session_id, agent, limit, since, kind, with_routine),
    )


async def to_act_on(
    database: Database, project: str, limit: int, agent: str | None, since: float, now: float
) -> tuple[list[Breakage], int]:
    """The breakages that call for action, newest first, and how many others there are."""
    scope, values = (
        f"project = ?1 AND red_at >= ?2 AND {_OF_AGENT}",
        (project, since, agent, now - _FRESH_FOR),
    )
    clauses = f"WHERE {scope} AND {_CALLS_FOR_ACTION} ORDER BY red_at DESC, rowid DESC LIMIT ?5"
    others = f"SELECT count(*) FROM breakages WHERE {scope} AND ({_CALLS_FOR_ACTION}) IS NOT TRUE"
    return await _breakages(database, clauses, *values, limit), int(await database.value(others, *values))


async def count_routine(
    database: Database, project: str, session_id: str | None, agent: str | None, since: float
) -> int:
    scope = "session_id = ?2" if session_id else "project = ?1"
    sql = f"SELECT count(*) FROM breakages WHERE {scope} AND {_OF_AGENT} AND red_at >= ?4 AND routine"
    return int(await database.value(sql, project, session_id, agent, since))


async def open_at(database: Database, checkout_id: int, at: float, limit: int) -> list[Breakage]:
    """The latest breakages that had begun by a time and were not yet over, oldest first."""
    begun = "SELECT rowid, red_at FROM breakages WHERE checkout_id = ?1 AND red_at < ?2"
    return await _breakages(
        database,
        f"WHERE rowid IN (SELECT rowid FROM ({begun} AND green_at IS NULL"
        f" UNION ALL {begun} AND green_at >= ?2 ORDER BY red_at DESC LIMIT ?3)) ORDER BY red_at, id",
        *(checkout_id, at, limit),
    )


async def of_tests(database: Database, project: str, tests: Sequence[str], limit: int) -> list[Breakage]:
    """The latest regressions of any of the tests that are over."""
    return await _past(database, project, f"test {IN_LIST}", [as_list(tests)], limit)


async def mentioning(database: Database, project: str, names: Sequence[str], limit: int) -> list[Breakage]:
    """The latest regressions that are over, by the bare name of a test or of the file that broke it."""
    ends_so = " OR ".join(["'/' || file GLOB ? OR ':' || test GLOB ?"] * len(names))
    globs = [glob for name in names for glob in (f"*/{name}", f"*:{name}")]
    return await _past(database, project, f"({ends_so})", globs, limit)


async def _past(
    database: Database, project: str, condition: str, values: Sequence[str], limit: int
) -> list[Breakage]:
    return await _breakages(
        database,
        "WHERE id IN (SELECT breakage_id FROM effects WHERE project = ? AND role = 'culprit'"
        f" AND {condition} ORDER BY at DESC LIMIT 50) AND ending NOT NULL ORDER BY red_at DESC LIMIT ?",
        *(project, *values, limit),
    )


async def roles_of(database: Database, edit_ids: Iterable[str]) -> dict[str, list[tuple[EditRole, str]]]:
    """For each edit, its parts and the ids of the breakages in which it had them."""
    roles: dict[str, list[tuple[EditRole, str]]] = {}
    rows = await database.rows(f"SELECT * FROM roles WHERE edit_id {IN_LIST}", as_list(edit_ids))
    for edit_id, id, role in rows:
        roles.setdefault(edit_id, []).append((EditRole(role), id))
    return roles


async def project_and_checkout(database: Database, breakage_id: str) -> tuple[str, int]:
    [row] = await database.rows("SELECT project, checkout_id FROM breakages WHERE id = ?", breakage_id)
    return row


async def repeats(database: Database, ids: Iterable[str]) -> dict[str, str]:
    """For each breakage that repeats a mistake, the id of the earlier one."""
    rows = await database.rows(f"SELECT id, repeats_id FROM breakages WHERE id {IN_LIST}", as_list(ids))
    return {id: earlier for id, earlier in rows if earlier}


async def remove_since(database: Database, checkout_id: int, since: float) -> None:
    for green in ("green_at IS NULL", "green_at >= ?2"):  # in two halves, each of which has an index
        sql = f"DELETE FROM breakages WHERE checkout_id = ?1 AND {green} AND red_at >= ?2"
        await database.run(sql, checkout_id, since)


async def save(database: Database, project: str, checkout_id: int, found: Sequence[Breakage]) -> None:
    """Saves breakages, each with its proof and the user's latest correction of it."""
    found = await with_proofs(database, await _corrected(database, found))
    await database.run(f"DELETE FROM breakages WHERE id {IN_LIST}", as_list(each.id for each in found))
    await database.run_many(
        f"INSERT INTO breakages VALUES ({marks(17)})", (_row(each, project, checkout_id) for each in found)
    )
    # A passing lint error must not make its edit count as a mistake.
    telling = [each for each in found if each.kind is CheckKind.TEST or not each.is_routine]
    await database.run_many(
        "INSERT INTO roles VALUES (?, ?, ?)",
        ((edit_id, each.id, role) for each in telling for edit_id, role in each.roles.items()),
    )
    of_tests = [each for each in found if each.kind is CheckKind.TEST]
    regressions = [
        (each, each.culprit) for each in of_tests if each.verdict is Verdict.BROKE and each.culprit
    ]
    await database.run_many(
        f"INSERT OR IGNORE INTO effects VALUES ({marks(8)})",
        (
            (project, role, by.file, test, each.span.red.origin.at, each.id, by.edit_id, by.origin.agent)
            for each, culprit in regressions
            for role, by in [(EditRole.CULPRIT, culprit), *((EditRole.FIX, fix) for fix in each.honest_fixes)]
            for test in each.span.tests[:_MOST_TESTS]
        ),
    )
    await database.run_many(_FIND_REPEAT, ((each.id, by.edit_id) for each, by in regressions))


def _row(breakage: Breakage, project: str, checkout_id: int) -> Row:
    red, green, fixes = breakage.span.red, breakage.span.green, breakage.repair.fixes
    cause = (breakage.culprit or red).origin
    fixed_itself = any(fix.origin.session_id == cause.session_id for fix in breakage.honest_fixes)
    return (
        *(breakage.id, project, checkout_id, red.origin.session_id, red.run_id, red.origin.at),
        *(
            green.origin.at if green else breakage.span.lapsed_at,
            breakage.verdict,
            breakage.ending,
            cause.agent,
        ),
        *(fixes[-1].origin.agent if fixes else None, fixed_itself, None, None, as_json(breakage)),
        *(breakage.kind, breakage.is_routine),
    )


async def add_correction(database: Database, breakage: Breakage, correction: Correction, at: float) -> None:
    red = breakage.span.red
    await database.run(
        "INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?)",
        *(red.origin.session_id, at, red.run_id, as_list(breakage.span.tests), as_json(correction)),
    )


async def _corrected(database: Database, found: Sequence[Breakage]) -> list[Breakage]:
    """Adds the corrections, found by run and tests since later rules may group failures differently."""
    rows = await database.rows(
        f"SELECT run_id, tests, correction FROM corrections WHERE run_id {IN_LIST} ORDER BY id DESC",
        as_list(each.span.red.run_id for each in found),
    )

    def correction_of(breakage: Breakage) -> Correction:
        own = set(breakage.span.tests)
        for run_id, listed, correction in rows:
            tests = msgspec.json.decode(listed, type=set[str])
            if run_id == breakage.span.red.run_id and (tests == own or tests & own):
                return msgspec.json.decode(correction, type=Correction)
        return Correction()

    return [replace(each, correction=correction_of(each)) for each in found]
