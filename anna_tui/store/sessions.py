"""Sessions, and the prefix hashes by which those without an id of their own are recognised."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from anna_tui.model.limits import CompactionSettings
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.sessions import CLOCK_SLACK, Session, Waiting, is_ahead
from anna_tui.store import leases, projects, signals
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list, marks
from anna_tui.store.steps.records import FAMILY

_RECORDED = (
    "id, agent, provider, started, last_active, parent_id, model, folder, project, title, turns,"
    " context_tokens, window, window_reported, head, tokens_per_character, revision, root, former_project,"
    " compaction_settings, compacted_model, compacted_at, peak_tokens, branch"
)
_NAMES = _RECORDED.split(", ")
# A point that came of one run's own settings says nothing about other runs.
_ON_RECORD = """
    SELECT json_group_array(compacted_at) FROM (
        SELECT compacted_at FROM sessions AS other
        WHERE agent = sessions.agent AND compacted_model = sessions.model AND compacted_at NOT NULL
            AND json_remove(compaction_settings, '$.is_untuned') = '{}'
        ORDER BY last_active DESC LIMIT 5
    )"""
_SELECT = f"""
    SELECT {_RECORDED}, budget, {leases.is_live("?1")}, coalesce({signals.WAITING}, waiting), relayed,
        {projects.folder_column("sessions.project")},
        EXISTS (SELECT 1 FROM allowance_levels WHERE allowance_levels.session_id IN (id, parent_id)),
        ({_ON_RECORD})
    FROM sessions LEFT JOIN (SELECT session_id, waiting, relayed FROM states) ON session_id = id"""
_SELECTED = (
    *_NAMES,
    *("budget", "live", "waiting", "relayed", "project_folder", "on_plan", "compactions_on_record"),
)


def latest_first(now: str) -> str:
    """SQL that orders sessions by their last activity. A date ahead tells nothing, so those come last."""
    return f"sessions.last_active > {now} + {CLOCK_SLACK}, sessions.last_active DESC"


def _session(row: Row) -> Session:
    fields = dict(zip(_SELECTED, row, strict=True))
    has_ended = fields.pop("relayed") and not fields["live"]
    fields["waiting"] = Waiting(fields["waiting"]) if fields["waiting"] and not has_ended else None
    fields |= {name: bool(fields[name]) for name in ("live", "window_reported", "on_plan")}
    fields["head"] = BlockRanges.parse(fields["head"])
    fields["compaction_settings"] = msgspec.json.decode(
        fields["compaction_settings"], type=CompactionSettings
    )
    fields["compactions_on_record"] = msgspec.json.decode(
        fields["compactions_on_record"], type=tuple[int, ...]
    )
    return Session(**fields)


async def get(database: Database, session_id: str, now: float) -> Session | None:
    rows = await database.rows(f"{_SELECT} WHERE id = ?2", now, session_id)
    return _session(rows[0]) if rows else None


async def density(database: Database, session_id: str) -> float | None:
    """The session's tokens per character."""
    sql = "SELECT tokens_per_character FROM sessions WHERE id = ?"
    found: float | None = await database.value(sql, session_id)
    return found


async def newest_first(database: Database, now: float) -> list[Session]:
    return list(map(_session, await database.rows(f"{_SELECT} ORDER BY {latest_first('?1')}", now)))


async def descendants(database: Database, session_id: str, now: float) -> list[Session]:
    """A session's sub-agents, and theirs, oldest first."""
    ids = await database.column(f"{FAMILY} SELECT id FROM family WHERE id != ?1", session_id)
    sql = f"{_SELECT} WHERE id IN (SELECT value FROM json_each(?2)) ORDER BY started"
    return list(map(_session, await database.rows(sql, now, as_list(ids)))) if ids else []


async def stamp(database: Database) -> Row:
    """A value that differs whenever any session is added, changed or forgotten."""
    return (await database.rows("SELECT count(*), total(revision) FROM sessions"))[0]


async def any_in(database: Database, project: str | None) -> bool:
    """Whether the project has a session or, without a project, whether the store has."""
    sql = "SELECT 1 FROM sessions WHERE ?1 IS NULL OR project = ?1 LIMIT 1"
    return bool(await database.value(sql, project))


async def latest_id(database: Database, project: str, now: float) -> str | None:
    """The project's latest session: a live one before an ended one, and a sub-agent's as a last resort."""
    latest: str | None = await database.value(
        "SELECT id FROM sessions WHERE project = ?2"
        f" ORDER BY parent_id IS NULL DESC, {leases.is_live('?1')} DESC, {latest_first('?1')} LIMIT 1",
        *(now, project),
    )
    return latest


async def likeliest_id(database: Database, project: str, now: float) -> str | None:
    """The session that is most likely wanted: a live one, then one of the project, then a recent one."""
    likeliest: str | None = await database.value(
        "SELECT id FROM sessions ORDER BY parent_id IS NULL DESC,"
        f" {leases.is_live('?1')} DESC, project IS ?2 DESC, {latest_first('?1')} LIMIT 1",
        *(now, project),
    )
    return likeliest


async def ids_starting(database: Database, prefix: str, limit: int) -> list[str]:
    sql = "SELECT id FROM sessions WHERE substr(id, 1, length(?1)) = ?1 ORDER BY length(id) LIMIT ?2"
    return await database.column(sql, prefix, limit)


async def save(database: Database, session: Session) -> None:
    """Adds or updates a session. It leaves the budget alone, which is the user's to set."""
    as_text = {"head": str(session.head), "compaction_settings": as_json(session.compaction_settings)}
    values = [as_text.get(name, getattr(session, name)) for name in _NAMES]
    updates = ", ".join(f"{name} = excluded.{name}" for name in _NAMES[1:])
    await database.run(
        f"INSERT INTO sessions ({_RECORDED}) VALUES ({marks(len(values))})"
        f" ON CONFLICT (id) DO UPDATE SET {updates}",
        *values,
    )


async def set_budget(database: Database, session_id: str, budget: int | None) -> None:
    await database.run(
        "UPDATE sessions SET budget = ?, revision = revision + 1 WHERE id = ?", budget, session_id
    )


async def touch(database: Database, session_id: str) -> None:
    await database.run("UPDATE sessions SET revision = revision + 1 WHERE id = ?", session_id)


async def add_prefix_hashes(
    database: Database, session_id: str, prefix_hashes: Iterable[str], at: float
) -> None:
    tip = await database.value("SELECT max(at) FROM trails WHERE session_id = ?", session_id)
    if tip and is_ahead(tip, at):  # the clock was set back, and these must still come last
        at = tip + 0.001
    await database.run_many(
        "REPLACE INTO trails VALUES (?, ?, ?)", ((t, session_id, at) for t in prefix_hashes)
    )


async def with_prefix_hashes(database: Database, prefix_hashes: Iterable[str]) -> list[tuple[str, str, bool]]:
    """Each known prefix hash, a session that was there, and whether it still is, the most recent last."""
    rows = await database.rows(
        "SELECT trail, session_id, at = (SELECT max(at) FROM trails WHERE session_id = found.session_id)"
        f" FROM trails AS found WHERE trail {IN_LIST} ORDER BY at",
        as_list(prefix_hashes),
    )
    return [(prefix_hash, session_id, bool(at_tip)) for prefix_hash, session_id, at_tip in rows]


class SessionStart(Struct, frozen=True):
    id: str
    started: float
    project: str | None


async def with_block_keys(
    database: Database, agent: str, keys: set[str], active_since: float
) -> list[SessionStart]:
    """An agent's sessions that have a block for each of the keys, so that a transcript may be of one.

    They are from the wire, or from a repository that has since moved and taken Aider's history along.
    """
    rows = await database.rows(
        "SELECT id, started, project FROM sessions WHERE last_active >= ? AND agent = ?"
        " AND (EXISTS (SELECT 1 FROM turns WHERE session_id = sessions.id AND source = 'wire')"
        "  OR (project, root) IN (SELECT project, worktrees.folder FROM worktrees JOIN projects"
        "   USING (project) WHERE is_main AND worktrees.folder != projects.folder))"
        " AND ? = (SELECT count(*) FROM blocks"
        f"  WHERE session_id = sessions.id AND key {IN_LIST})",
        *(active_since, agent, len(keys), as_list(keys)),
    )
    return [SessionStart(*row) for row in rows]


async def folders(database: Database) -> list[str]:
    """Every folder and project that a session has worked in."""
    sql = "SELECT folder FROM sessions UNION SELECT folder FROM projects"
    return list(filter(None, await database.column(sql)))


async def with_tool_call(database: Database, agent: str, call_ids: Iterable[str], now: float) -> str | None:
    """The most recent of an agent's sessions that made one of these calls."""
    found: str | None = await database.value(
        "SELECT id FROM sessions WHERE agent = ?1 AND EXISTS (SELECT 1 FROM blocks"
        " WHERE session_id = sessions.id AND call_id IN (SELECT value FROM json_each(?2)))"
        f" ORDER BY {latest_first('?3')} LIMIT 1",
        *(agent, as_list(call_ids), now),
    )
    return found
