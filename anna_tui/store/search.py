"""Finds blocks, edits and decisions by the index of words."""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.context.query import indexable
from anna_tui.model.hits import Hit, HitType, Query, SearchScope
from anna_tui.model.ranges import BlockRanges
from anna_tui.store import projects, word_index
from anna_tui.store.compression import TEXT
from anna_tui.store.database import IN_LIST, Database, as_list

MOST_LISTED = 4_000
"""The most rows that a search lists by id, rather than finding them by a join."""
MOST_COMPLETIONS = 64
"""The most whole words that stand in for a prefix."""
_HOLDERS = (
    "versions CROSS JOIN blocks ON blocks.id = block_id CROSS JOIN sessions ON sessions.id = session_id"
)
_IS_SHOWN = "kind != 'unseen'"
_IS_EDIT = "EXISTS (SELECT 1 FROM edits WHERE edits.block_id = blocks.id)"


class BlockFilter(Struct, frozen=True):
    """Which blocks a search may find."""

    condition: str
    parameters: tuple[object, ...]
    recent_ids: list[int]
    """The ids of their texts in the latest sessions, which may be all of them."""


def expression(phrases: Sequence[str]) -> str:
    return " ".join(_quoted(indexable(phrase)) for phrase in phrases)


def _quoted(text: str) -> str:
    """The text as a string of FTS5, in which nothing is an operator."""
    return '"{}"'.format(text.replace('"', '""'))


async def prefix_expression(database: Database, phrases: Sequence[str], shortest: int) -> str | None:
    """An FTS5 expression in which each phrase may end within a word.

    None if no phrase ends in `shortest` letters or digits.
    """
    open_ended = [phrase for phrase in phrases if phrase[-shortest:].rjust(shortest).isalnum()]
    if not open_ended:
        return None
    terms = [await _completed(database, p) if p in open_ended else expression([p]) for p in phrases]
    return " AND ".join(terms)


async def _completed(database: Database, start: str) -> str:
    """An FTS5 expression for the words with that start.

    A few whole words are faster than a prefix, whose every match FTS5 gathers before it gives the first.
    """
    if start.isascii() and start.isalnum():
        words = await word_index.words_starting(database, start.lower(), MOST_COMPLETIONS + 1)
        if 0 < len(words) <= MOST_COMPLETIONS:
            return f"({' OR '.join(map(_quoted, words))})"
    return f"{expression([start])}*"


async def block_filter(database: Database, scope: SearchScope, types: Sequence[HitType]) -> BlockFilter:
    given = {"sessions.id = ?": scope.session_id, "sessions.project = ?": scope.project}
    in_scope = " AND ".join(condition for condition, value in given.items() if value) or "true"
    of_type, holders = _IS_SHOWN, "blocks ON blocks.session_id = recent.id"
    if HitType.BLOCK not in types:
        of_type = _IS_EDIT
        holders = (
            "edits AS made ON made.session_id = recent.id CROSS JOIN blocks ON blocks.id = made.block_id"
        )
    elif HitType.EDIT not in types:
        of_type += f" AND NOT {_IS_EDIT}"
    parameters = tuple(filter(None, given.values()))
    recent_ids = await database.column(
        "SELECT content_id"
        f" FROM (SELECT id FROM sessions WHERE {in_scope} ORDER BY last_active DESC LIMIT -1) AS recent"
        f" CROSS JOIN {holders} CROSS JOIN versions ON versions.block_id = blocks.id"
        f" WHERE {of_type} LIMIT {MOST_LISTED}",
        *parameters,
    )
    return BlockFilter(f"{of_type} AND {in_scope}", parameters, recent_ids)


async def newest_texts(
    database: Database, words: str, query: Query, among: BlockFilter, limit: int
) -> dict[int, str]:
    """The texts that match the expression `words`, if there is one, and have the query's symbols, by id.

    The latest sessions' come first. It takes a list to know them, since an import stores them in any order.
    """
    row, ids = "search_words.rowid" if words else "contents.id", among.recent_ids
    source = f"search_words CROSS JOIN contents ON contents.id = {row}" if words else "contents"
    matches = ["search_words MATCH ?"] if words else []
    matches += [f"instr({TEXT}, ?)" for _ in query.symbols]

    async def texts(condition: str, *parameters: object) -> dict[int, str]:
        rows = await database.rows(
            f"SELECT contents.id, {TEXT} FROM {source}"
            f" WHERE {' AND '.join(matches)} AND {condition} ORDER BY {row} DESC LIMIT ?",
            *(*filter(None, [words]), *query.symbols, *parameters, limit),
        )
        return dict(rows)

    unindexed = f"+{row}" if words else row  # or SQLite would run the whole match once for each id
    listed = f"{row} BETWEEN ? AND ? AND {unindexed} {IN_LIST}"
    recent = await texts(listed, min(ids), max(ids), as_list(ids)) if ids else {}
    if len(recent) == limit or len(ids) < MOST_LISTED:
        return recent
    is_held = f"EXISTS (SELECT 1 FROM {_HOLDERS} WHERE content_id = {row} AND {among.condition})"
    return recent | await texts(f"{row} > 0 AND {is_held}", *among.parameters)


async def hit_for(database: Database, content_id: int, among: BlockFilter) -> Hit:
    """The hit for a text: the last block to have been stored with it, or the edit that this block made."""
    [(block_id, session_id, number, kind, role, tool, since, project, agent)] = await database.rows(
        "SELECT block_id, session_id, number, kind, role, tool, since, project, agent"
        f" FROM {_HOLDERS} WHERE content_id = ? AND {among.condition}"
        " ORDER BY versions.rowid DESC LIMIT 1",
        content_id,
        *among.parameters,
    )
    edits = await database.rows("SELECT id, file FROM edits WHERE block_id = ? ORDER BY serial", block_id)
    label = role if kind == "message" else " ".join(filter(None, (tool, kind.replace("_", " "))))
    return Hit(
        type=HitType.EDIT if edits else HitType.BLOCK,
        id=edits[0][0] if edits else block_id,
        label=", ".join(dict.fromkeys(file for _, file in edits)) or label,
        at=since,
        project=project,
        project_folder=project and await projects.folder_of(database, project),
        session_id=session_id,
        agent=agent,
        block_id=block_id,
        turn=await _first_turn(database, session_id, number, since),
    )


async def _first_turn(database: Database, session_id: str, number: int, since: float) -> int | None:
    # From the turn before, since a transcript may tell of a reply a piece at a time.
    sql = (
        "SELECT number, context, reply FROM turns WHERE session_id = ?1 AND at >= coalesce("
        "(SELECT max(at) FROM turns WHERE session_id = ?1 AND at < ?2), 0) ORDER BY at, number LIMIT ?3"
    )
    for limit in (3, -1):  # it is nearly always among the first, unless many turns have one time
        for turn, *ranges in await database.rows(sql, session_id, since, limit):
            if any(number in BlockRanges.parse(each) for each in ranges):
                return int(turn)
    return None


async def newest_decisions(
    database: Database, words: str, query: Query, scope: SearchScope, limit: int
) -> dict[int, str]:
    """The text and details of the latest decisions that match, by row."""
    given = {"project = ?": scope.project, "session_id = ?": scope.session_id}
    conditions: dict[str, object] = {sql: value for sql, value in given.items() if value}
    source, order = "decision_rows", "row DESC"
    if words:
        if conditions and len(few := await _decision_rows(database, conditions)) < MOST_LISTED:
            conditions = {f"-search_words.rowid {IN_LIST}": as_list(few)}
        conditions["search_words MATCH ? AND search_words.rowid < 0"] = words
        source, order = (
            "search_words CROSS JOIN decision_rows ON row = -search_words.rowid",
            "search_words.rowid",
        )
    clauses = [*conditions, *["instr(decisions.words, ?)"] * len(query.symbols)]
    rows = await database.rows(
        f"SELECT row, decisions.text, decisions.words FROM {source} CROSS JOIN decisions ON id = decision_id"
        f" WHERE {' AND '.join(clauses)} ORDER BY {order} LIMIT ?",
        *(*conditions.values(), *query.symbols, limit),
    )
    return {row: text + folded.removeprefix(text.casefold()) for row, text, folded in rows}


async def _decision_rows(database: Database, conditions: dict[str, object]) -> list[int]:
    return await database.column(
        "SELECT row FROM decisions CROSS JOIN decision_rows ON decision_id = id"
        f" WHERE {' AND '.join(conditions)} LIMIT {MOST_LISTED}",
        *conditions.values(),
    )


async def decision_hit(database: Database, row: int) -> Hit:
    [(id, label, at, project, session_id, agent, block_id, number, since)] = await database.rows(
        "SELECT decisions.id, iif(state = 'active', type, state || ' ' || type), at, decisions.project,"
        " decisions.session_id, agent, blocks.id, number, since"
        " FROM decision_rows JOIN decisions ON decisions.id = decision_id"
        " LEFT JOIN sessions ON sessions.id = decisions.session_id"
        " LEFT JOIN blocks ON blocks.id = decisions.block_id"
        " LEFT JOIN versions ON versions.block_id = blocks.id AND version = 1"
        " WHERE row = ?",
        row,
    )
    return Hit(
        type=HitType.DECISION,
        id=id,
        label=label,
        at=at,
        project=project,
        project_folder=project and await projects.folder_of(database, project),
        session_id=session_id,
        agent=agent,
        block_id=block_id,
        turn=await _first_turn(database, session_id, number, since) if block_id else None,
    )
