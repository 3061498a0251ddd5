"""Counts over a project's whole memory. Each reads one narrow index, and an agent of None is any."""

from collections.abc import Container, Sequence
from statistics import fmean

from anna_tui.model.breakages import EditRole
from anna_tui.model.findings import Accuracy, Tally
from anna_tui.model.memory import NonAgent, Origin, TaskHabit
from anna_tui.store.database import Database, Row, as_list

_MOST_PATTERNS = 8
_MOST_EXAMPLES = 5
_LATEST_EDITS = 10_000
_AGENT = f"ifnull(agent = ?2, agent NOT IN ({', '.join(repr(each.value) for each in NonAgent)}))"
_IN_PROJECT = "checkout_id IN (SELECT id FROM checkouts WHERE project = ?1)"
_CHANCES = {
    # How many tasks edited the file, and how many times the test was broken.
    EditRole.CULPRIT: (
        f"SELECT count(DISTINCT task_id) FROM edits WHERE project = ?1 AND file = ?3 AND {_AGENT}"
    ),
    EditRole.FIX: "SELECT count(*) FROM effects WHERE project = ?1 AND role = 'culprit' AND test = ?4",
}
_REGRESSIONS = (
    f"FROM breakages WHERE project = ?1 AND verdict = 'broke' AND kind = 'test' AND {_AGENT} ORDER BY red_at"
)
_CASES = {
    "fixed_itself": f"SELECT fixed_itself AS hit {_REGRESSIONS}",
    "repeated": f"SELECT repeats_agent NOT NULL AS hit {_REGRESSIONS}",
    "repeated_by_another": f"SELECT coalesce(repeats_agent != agent, 0) AS hit {_REGRESSIONS}",
    "first_try": f"SELECT first_try AS hit FROM tasks WHERE project = ?1 AND {_AGENT} ORDER BY at",
}


async def effects(
    database: Database,
    project: str,
    agent: str | None,
    role: EditRole,
    least: int,
    names: Container[str] | None = None,
) -> list[tuple[str, str, Tally]]:
    """The commonest pairs of a file and a test. With names, only those of the files so named."""
    rows = f"FROM effects WHERE project = ?1 AND {_AGENT} AND role = '{role}'"
    pairs = await database.rows(
        f"SELECT file, test, count(*) AS times {rows} GROUP BY file, test HAVING times >= ?3"
        " ORDER BY times DESC, max(at) DESC LIMIT ?4",
        *(project, agent, least, _MOST_PATTERNS),
    )
    found = []
    for file, test, times in pairs:
        if names is not None and file.rpartition("/")[2] not in names:
            continue
        cases = await database.rows(
            f"SELECT breakage_id, (SELECT delay FROM reverts WHERE edit_id = effects.edit_id),"
            f" ({_CHANCES[role]}) {rows} AND file = ?3 AND test = ?4 ORDER BY at DESC",
            *(project, agent, file, test),
        )
        found.append((file, test, _tally(times, cases[0][2], cases)))
    return found


async def habits(database: Database, project: str, agent: str | None) -> dict[TaskHabit, Tally]:
    """How often each habit was followed by a change that passed at the first try."""
    tallies = {}
    for habit in TaskHabit:
        rows = f"FROM tasks WHERE project = ?1 AND {_AGENT} AND habit = '{habit}' AND first_try"
        [(count, chances)] = await database.rows(
            f"SELECT total(first_try), count(*) {rows} >= 0", project, agent
        )
        cases = await database.rows(
            f"SELECT id, NULL {rows} = 1 ORDER BY at DESC LIMIT ?3", project, agent, _MOST_EXAMPLES
        )
        tallies[habit] = _tally(int(count), chances, cases)
    return tallies


async def reverts_by_hour(
    database: Database, project: str, agent: str | None, hours: Sequence[int]
) -> tuple[Tally, Tally]:
    """How many of the latest edits were reverted: of those made in the local hours, and of the others."""

    def in_hours(time: str) -> str:
        return f"0 + strftime('%H', {time}, 'unixepoch', 'localtime') IN (SELECT value FROM json_each(?3))"

    given = project, agent, as_list(hours)
    [(edits, at_night, since)] = await database.rows(
        f"SELECT count(*), total({in_hours('at')}), min(at) FROM"
        f" (SELECT at FROM edits WHERE project = ?1 AND {_AGENT} ORDER BY at DESC LIMIT {_LATEST_EDITS})",
        *given,
    )
    reverts = await database.rows(
        f"SELECT edit_id, delay, {in_hours('at - delay')} FROM reverts WHERE {_IN_PROJECT} AND {_AGENT}"
        " AND at >= ?4 AND at - delay >= ?4 - 0.001 ORDER BY at DESC",
        *(*given, since),
    )
    night = [revert for revert in reverts if revert[2]]
    return _tally(len(night), int(at_night), night), Tally(len(reverts) - len(night), edits - int(at_night))


async def churn(database: Database, project: str, agent: str | None, least: int) -> list[tuple[str, Tally]]:
    """The changes that were undone most often, each by its file."""
    changes = await database.rows(
        f"SELECT fingerprint FROM reverts WHERE {_IN_PROJECT} AND {_AGENT} AND fingerprint NOT NULL"
        " GROUP BY fingerprint HAVING count(*) >= ?3 ORDER BY count(*) DESC LIMIT ?4",
        *(project, agent, least, _MOST_PATTERNS),
    )
    found = []
    for (fingerprint,) in changes:
        made = await database.rows(
            "SELECT id, (SELECT delay FROM reverts WHERE edit_id = id), file FROM edits"
            f" WHERE +project = ?1 AND {_AGENT} AND fingerprint = ?3 ORDER BY +at DESC",
            *(project, agent, fingerprint),
        )
        undone = [edit for edit in made if edit[1] is not None]
        found.append((made[0][2], _tally(len(undone), len(made), undone)))
    return found


async def cases(database: Database, project: str, agent: str | None) -> dict[str, str]:
    """For each rate, a 1 or a 0 for each of its cases, oldest first."""
    return {
        name: await database.value(f"SELECT group_concat(hit, '') FROM ({sql})", project, agent) or ""
        for name, sql in _CASES.items()
    }


async def accuracies(database: Database, project: str, agent: str | None) -> list[Accuracy]:
    rows = await database.rows(
        f"SELECT agent, model, sum(held), count(held) FROM claims WHERE project = ?1 AND {_AGENT}"
        " GROUP BY agent, model HAVING count(held)",
        *(project, agent),
    )
    return [Accuracy(*row) for row in rows]


async def accuracy_before(database: Database, project: str, claim: Origin) -> Accuracy:
    [(held, tested)] = await database.rows(
        "SELECT total(held), count(held) FROM claims"
        " WHERE project = ? AND agent = ? AND model = ? AND at < ?",
        *(project, claim.agent, claim.model, claim.at),
    )
    return Accuracy(claim.agent, claim.model, int(held), tested)


async def agents(database: Database, project: str) -> list[str]:
    return await database.column("SELECT DISTINCT agent FROM sessions WHERE project = ? ORDER BY 1", project)


def _tally(count: int, chances: int, cases: Sequence[Row]) -> Tally:
    """A tally from cases, newest first. Each is an id and the seconds until it was reverted."""
    delays = [case[1] for case in cases if case[1] is not None]
    examples = tuple(case[0] for case in cases[:_MOST_EXAMPLES])
    return Tally(count, max(count, chances), examples, fmean(delays) if delays else None)
