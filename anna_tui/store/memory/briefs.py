"""The briefs that were given, and what followed them."""

from anna_tui.model.briefs import Brief, BriefCounts, Channel
from anna_tui.store.database import Database

_LATEST = 2_000
_COUNTS = f"""
    WITH latest AS (
        SELECT briefs.id, project, session_id, at, about, file, test FROM briefs
        JOIN brief_items ON brief_id = briefs.id
        WHERE project = ?1 AND (?2 IS NULL OR agent = ?2) AND test NOT NULL
        ORDER BY briefs.id DESC LIMIT {_LATEST}
    ), later AS (
        SELECT role, breakage_id, effects.file = latest.file AS in_same_file,
            breakage_id = about AS is_the_one
        FROM latest CROSS JOIN effects INDEXED BY effects_by_test
            ON effects.project = latest.project AND role IN ('fix', 'culprit') AND effects.test = latest.test
        CROSS JOIN edits ON edits.id = edit_id AND edits.session_id = latest.session_id
        WHERE CASE role WHEN 'fix' THEN edits.at > latest.at ELSE effects.at > latest.at END
    )
    SELECT (SELECT count(*) FROM briefs WHERE project = ?1 AND (?2 IS NULL OR agent = ?2)),
        count(DISTINCT breakage_id) FILTER (WHERE role = 'fix'),
        count(DISTINCT breakage_id) FILTER (WHERE role = 'culprit' AND in_same_file AND NOT is_the_one)
    FROM later"""

_CONTEXT_START = """
    SELECT max(
        coalesce((SELECT max(at) FROM briefs WHERE session_id = ?1 AND topic = 'compaction'), 0),
        coalesce((SELECT max(at) FROM turns WHERE session_id = ?1 AND number <
            (SELECT max(number) FROM turns WHERE session_id = ?1 AND compacted)) + 0.001, 0))"""
_KEYS = """
    WITH inserted AS (SELECT text FROM insertions WHERE session_id = ?1 AND fate = 'active' AND at >= ?2)
    SELECT key FROM briefs JOIN brief_items ON brief_id = id WHERE session_id = ?1 AND at >= ?2
    UNION SELECT key FROM briefs CROSS JOIN brief_items ON brief_id = id
    WHERE EXISTS (SELECT 1 FROM inserted) AND project = (SELECT project FROM sessions WHERE id = ?1)
        AND text IN inserted"""


async def add(database: Database, brief: Brief, channel: Channel, at: float) -> None:
    [(brief_id,)] = await database.run(
        "INSERT INTO briefs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        *(brief.project, brief.session_id, at, brief.agent, brief.topic, channel, brief.text),
    )
    await database.run_many(
        "INSERT OR IGNORE INTO brief_items VALUES (?, ?, ?, ?, ?)",
        ((brief_id, item.key, item.about, item.file, item.test) for item in brief.items),
    )


async def context_start(database: Database, session_id: str) -> float:
    """When the session's context was last replaced by a summary: 0 if it never was."""
    return float(await database.value(_CONTEXT_START, session_id))


async def keys_given(database: Database, session_id: str, since: float) -> set[str]:
    """The keys of the items that a session was given since a time, or inherited as a fork."""
    return set(await database.column(_KEYS, session_id, since))


async def was_given(database: Database, key: str, since: float) -> bool:
    """Whether any session has been given an item since a time."""
    sql = "SELECT 1 FROM briefs JOIN brief_items ON brief_id = id WHERE at >= ? AND key = ? LIMIT 1"
    return bool(await database.value(sql, since, key))


async def counts(database: Database, project: str, agent: str | None) -> BriefCounts:
    """Counts briefs, and how often the session that was told of a test went on to fix it or break it."""
    [row] = await database.rows(_COUNTS, project, agent)
    return BriefCounts(*row)
