"""Commands' mistakes and successes, and the pitfalls that the user has dismissed."""

from collections.abc import Iterable, Mapping

from msgspec.structs import astuple

from anna_tui.model.memory import Origin
from anna_tui.model.pitfalls import Cause, Mistake, Stumble
from anna_tui.store.database import IN_LIST, Database, as_json, as_list, marks
from anna_tui.store.memory.checkouts import NO_PROJECT
from anna_tui.store.memory.origins import ORIGIN, WIDTH

_COLUMNS = f"{ORIGIN}, pitfall_id, cause, command, word, signature, instead"
_SESSIONS = f"(SELECT id FROM sessions WHERE project = ?1 OR id = replace(?1, '{NO_PROJECT}', ''))"


async def save(database: Database, stumbles: Iterable[Stumble], successes: Mapping[int, Origin]) -> None:
    await database.run_many(
        f"REPLACE INTO stumbles ({_COLUMNS}) VALUES ({marks(WIDTH + 6)})",
        ((*astuple(each.origin), each.pitfall_id, *astuple(each.mistake), each.instead) for each in stumbles),
    )
    await database.run_many(
        "REPLACE INTO successes VALUES (?, ?, ?)",
        ((origin.session_id, signature, origin.at) for signature, origin in successes.items()),
    )


async def stumbles_in(database: Database, project: str) -> list[Stumble]:
    """Oldest first."""
    sql = f"SELECT {_COLUMNS} FROM stumbles WHERE session_id IN {_SESSIONS} ORDER BY at, number"
    return [
        Stumble(Origin(*origin), id, Mistake(Cause(cause), command, word, signature), instead)
        for *origin, id, cause, command, word, signature, instead in await database.rows(sql, project)
    ]


async def has_remedies(database: Database, project: str) -> bool:
    sql = f"SELECT 1 FROM stumbles WHERE session_id IN {_SESSIONS} AND instead NOT NULL LIMIT 1"
    return bool(await database.value(sql, project))


async def main_sessions(database: Database, session_ids: Iterable[str]) -> dict[str, str]:
    """For each session, the one that it descends from, or else itself."""
    rows = await database.rows(
        "WITH RECURSIVE line (id, ancestor, parent_id) AS ("
        f"SELECT id, id, parent_id FROM sessions WHERE id {IN_LIST}"
        " UNION SELECT line.id, line.parent_id, (SELECT parent_id FROM sessions WHERE id = line.parent_id)"
        " FROM line WHERE line.parent_id NOT NULL) SELECT id, ancestor FROM line WHERE parent_id IS NULL",
        as_list(session_ids),
    )
    return dict(rows)


async def session_starts(database: Database, project: str) -> list[tuple[float, str]]:
    """When each of the project's main sessions began, and with which agent."""
    sql = f"SELECT started, agent FROM sessions WHERE id IN {_SESSIONS} AND parent_id IS NULL"
    return [(started, agent) for started, agent in await database.rows(sql, project)]


async def successes_of(database: Database, project: str, signatures: Iterable[int]) -> dict[int, list[float]]:
    """For each signature, when it last worked in each session."""
    rows = await database.rows(
        f"SELECT signature, at FROM successes WHERE session_id IN {_SESSIONS}"
        " AND signature IN (SELECT value FROM json_each(?2))",
        *(project, as_json(list(signatures))),
    )
    times: dict[int, list[float]] = {}
    for signature, at in rows:
        times.setdefault(signature, []).append(at)
    return times


async def first_told(database: Database, project: str, ids: Iterable[str]) -> dict[str, float]:
    rows = await database.rows(
        "SELECT about, min(at) FROM brief_items CROSS JOIN briefs ON id = brief_id"
        f" WHERE about {IN_LIST} AND project = ? GROUP BY about",
        *(as_list(ids), project),
    )
    return dict(rows)


async def dismissed(database: Database, project: str) -> set[str]:
    sql = "SELECT pitfall_id FROM dismissals WHERE project = ? AND is_dismissed"
    return set(await database.column(sql, project))


async def set_dismissed(database: Database, project: str, id: str, at: float, *, is_dismissed: bool) -> None:
    await database.run("REPLACE INTO dismissals VALUES (?, ?, ?, ?)", project, id, is_dismissed, at)
