"""Searches every session's blocks and edits, and every decision."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from anna_tui.context.query import Matcher, parse
from anna_tui.model.hits import Hit, HitType, Query, SearchScope
from anna_tui.service.workspace import Workspace
from anna_tui.store import search as index
from anna_tui.store import word_index
from anna_tui.store.database import Database

MOST_RANKED = 200
"""How many of the newest matches are ranked."""
_SHORTEST_PREFIX = 3
_PREFIX_WEIGHT = 0.25
INDEXED_AT_ONCE = 2_000  # so that steering never waits long for the lock


async def search(
    workspace: Workspace,
    text: str,
    *,
    project: str | None = None,
    session_id: str | None = None,
    types: Sequence[HitType] = tuple(HitType),
    limit: int = 20,
) -> list[Hit]:
    """The hits for a query, the best first. Any text is a query, and one that is blank finds nothing."""
    query, database = parse(text), workspace.database
    if not query.phrases and not query.symbols:
        return []
    await update_index(database)
    scope, hits = SearchScope(project, session_id), []
    async with database.transaction(write=False):
        if HitType.BLOCK in types or HitType.EDIT in types:
            among = await index.block_filter(database, scope, types)
            hits += await _best(
                database,
                query,
                limit,
                lambda words, most: index.newest_texts(database, words, query, among, most),
                lambda content_id: index.hit_for(database, content_id, among),
            )
        if HitType.DECISION in types:
            hits += await _best(
                database,
                query,
                limit,
                lambda words, most: index.newest_decisions(database, words, query, scope, most),
                lambda row: index.decision_hit(database, row),
            )
    return sorted(hits, key=lambda hit: (-hit.score, -hit.at, hit.id))[:limit]


async def update_index(database: Database, leaving: int = 0) -> None:
    """Indexes the texts that the index lacks, until it is no more than `leaving` behind.

    Recording keeps it current, so there is much to do only for an import, or in a store older than the index.
    """
    while await word_index.is_behind(database, leaving):
        async with database.transaction():
            await word_index.extend(database, INDEXED_AT_ONCE)


async def _best(
    database: Database,
    query: Query,
    limit: int,
    newest: Callable[[str, int], Awaitable[dict[int, str]]],
    hit_for: Callable[[int], Awaitable[Hit]],
) -> list[Hit]:
    """The best of the newest matches.

    Only these are ranked, so that a common word is as fast as a rare one.
    """
    most, matcher = max(MOST_RANKED, limit), Matcher(query)
    words = index.expression(query.phrases)
    texts = await newest(words, most)
    if len(texts) >= most and len(query.phrases) > 1:
        texts |= await newest(index.expression([" ".join(query.phrases)]), limit)
    scores = {id: matcher.score(text) for id, text in texts.items()}
    if len(texts) < limit and (
        starts := await index.prefix_expression(database, query.phrases, _SHORTEST_PREFIX)
    ):
        texts |= await newest(starts, most)
        scores = {id: scores.get(id) or matcher.score(text) * _PREFIX_WEIGHT for id, text in texts.items()}
    hits = []
    for id in sorted(scores, key=lambda id: (-scores[id], -id))[:limit]:
        snippet, marks = matcher.snippet(texts[id])
        hits.append(replace(await hit_for(id), snippet=snippet, marks=marks, score=round(scores[id], 3)))
    return hits
