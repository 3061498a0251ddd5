"""A page of the history, newest first, from the current actions and the archive together."""

import re

from anna_tui.model.actions import Action, ActionFilter, ActionOutcome, ActionType, HistoryCursor, HistoryPage
from anna_tui.store import projects
from anna_tui.store.database import IN_LIST, Database, as_list
from anna_tui.store.history.actions import ARCHIVE, COLUMNS, CURRENT, action_from

_MOST_WORDS = 16
_LONGEST_WORD = 200
_MOST_TRIGRAMS = 12
FEW_MATCHES = 20_000
_AGENTS = f"""
    WITH RECURSIVE found (agent) AS (
        SELECT min(agent) FROM {ARCHIVE} WHERE type = kinds.value AND outcome = outcomes.value
        UNION ALL SELECT (
            SELECT min(agent) FROM {ARCHIVE}
            WHERE type = kinds.value AND outcome = outcomes.value AND agent > found.agent
        ) FROM found WHERE agent NOT NULL
    ) SELECT json_group_array(agent) FROM found"""

_Conditions = list[tuple[str, object]]


async def page(
    database: Database, wanted: ActionFilter, start: HistoryCursor | None, limit: int
) -> HistoryPage:
    words = [word[:_LONGEST_WORD] for word in wanted.text.replace("\0", " ").split()[:_MOST_WORDS]]
    found: list[tuple[HistoryCursor, Action]] = []
    async with database.transaction(write=False):
        for is_current in (True, False):
            conditions = _conditions(wanted, words, start, is_current)
            if is_current:
                source = CURRENT
            else:
                if len(found) > limit:  # nothing older than a full page can be on it
                    conditions.append(("at >= ?", found[-1][0].at))
                source = await _way_into_archive(database, wanted, words, conditions)
            rows = await database.rows(
                f"SELECT {COLUMNS}, id FROM {source} WHERE {' AND '.join(sql for sql, _ in conditions) or 1}"
                " ORDER BY at DESC, id DESC LIMIT ?",
                *(value for _, value in conditions),
                limit + 1,
            )
            found += [(HistoryCursor(row[0], is_current, row[-1]), action_from(row)) for row in rows]
    found.sort(key=lambda each: each[0], reverse=True)
    actions, older = [action for _, action in found[:limit]], found[limit][0] if found[limit:] else None
    return HistoryPage(actions, older, await _project_folders(database, actions))


async def _project_folders(database: Database, actions: list[Action]) -> dict[str, str]:
    sql = f"SELECT id, {projects.folder_column('sessions.project')} FROM sessions WHERE id {IN_LIST}"
    rows = await database.rows(sql, as_list({action.session_id for action in actions}))
    return {session_id: folder for session_id, folder in rows if folder}


async def agents(database: Database) -> list[str]:
    """The agents that have actions. In the archive, the index is hopped through one agent at a time."""
    return await database.column(
        f"SELECT each.value FROM json_each(?) AS kinds, json_each(?) AS outcomes,"
        f" json_each(({_AGENTS})) AS each WHERE each.value NOT NULL UNION SELECT agent FROM {CURRENT}",
        *(as_list(ActionType), as_list(ActionOutcome)),
    )


def _conditions(
    wanted: ActionFilter, words: list[str], start: HistoryCursor | None, current: bool
) -> _Conditions:
    conditions: _Conditions = [
        ("type = ?", wanted.type),
        ("outcome = ?", wanted.outcome),
        ("agent = ?", wanted.agent),
        ("session_id = ?", wanted.session_id),
        ("session_id IN (SELECT id FROM sessions WHERE project = ?)", wanted.project),
        ("at >= ?", wanted.since),
        ("at < ?", wanted.before),
    ]
    for word in words:
        pattern = "%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%"
        conditions.append((r"name || ' ' || command || ' ' || ifnull(error, '') LIKE ? ESCAPE '\'", pattern))
    if start:
        conditions.append(("at < ?" if current and not start.is_current else "at <= ?", start.at))
        if current == start.is_current:
            conditions.append((f"(id <= {int(start.id)} OR at < ?)", start.at))
    return [(sql, value) for sql, value in conditions if value is not None]


async def _way_into_archive(
    database: Database, wanted: ActionFilter, words: list[str], conditions: _Conditions
) -> str:
    """Chooses the index, since SQLite cannot know which filter is the narrow one. May add conditions."""
    if wanted.session_id:
        return f"{ARCHIVE} INDEXED BY sqlite_autoindex_{ARCHIVE}_1"
    if query := _trigrams(words):
        matches = "SELECT rowid FROM action_words WHERE action_words MATCH ?"
        if await _are_few(database, matches, query):
            conditions.append((f"id IN ({matches})", query))
            return f"{ARCHIVE} NOT INDEXED"
    by_kind, by_time = (f"{ARCHIVE} INDEXED BY archived_actions_by_{way}" for way in ("kind", "time"))
    if not (wanted.type or wanted.outcome or wanted.agent):
        return by_time
    # With every value spelled out, one index serves any mix of the three, and each run of it is cut short.
    kinds = {
        f"type {IN_LIST}": as_list([wanted.type] if wanted.type else ActionType),
        f"outcome {IN_LIST}": as_list([wanted.outcome] if wanted.outcome else ActionOutcome),
        f"agent {IN_LIST}": as_list([wanted.agent] if wanted.agent else await agents(database)),
    }
    # A run in which the words never occur would be read to its end.
    if words and not await _are_few(
        database, f"SELECT 1 FROM {by_kind} WHERE {' AND '.join(kinds)}", *kinds.values()
    ):
        return by_time
    conditions += kinds.items()
    return by_kind


def _trigrams(words: list[str]) -> str:
    """A trigram query that every match meets. The index keeps no positions, so others may meet it too."""
    starts = ((word, i) for word in words for i in (*range(0, len(word) - 2, 3), len(word) - 3) if i >= 0)
    trigrams = list(dict.fromkeys(word[i : i + 3] for word, i in starts))[:_MOST_TRIGRAMS]
    return " ".join('"{}"'.format(trigram.replace('"', '""')) for trigram in trigrams)


async def _are_few(database: Database, select: str, *parameters: object) -> bool:
    count = await database.value(f"SELECT count(*) FROM ({select} LIMIT {FEW_MATCHES})", *parameters)
    return bool(count < FEW_MATCHES)
