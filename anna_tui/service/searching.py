"""Searching every session's blocks and edits, and every decision."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.context.matching import Matcher, parse
from anna_tui.model.hits import Hit, HitType, Query, Scope
from anna_tui.service.workspace import Workspace
from anna_tui.store import search as index
from anna_tui.store.database import Database

_RANKED = 200
_SHORTEST_PREFIX = 3
_INDEXED_AT_ONCE = 2_000  # so that steering never waits long for the lock


async def search(
    workspace: Workspace,
    text: str,
    *,
    project: str | None = None,
    session_id: str | None = None,
    types: Sequence[HitType] = tuple(HitType),
    limit: int = 20,
) -> list[Hit]:
    """The best first. Any text is a query, and one that is blank finds nothing."""
    query, database = parse(text), workspace.database
    if not query.phrases and not query.symbols:
        return []
    await update_index(database)
    scope, hits = Scope(project, session_id), []
    async with database.transaction(write=False):
        if HitType.BLOCK in types or HitType.EDIT in types:
            hits += await _block_hits(
                database, query, await index.block_filter(database, scope, types), limit
            )
    return sorted(hits, key=lambda hit: (-hit.score, -hit.at, hit.id))[:limit]


async def update_index(database: Database) -> None:
    """Recording keeps it up, so there is much to do only in a store that is older than the index."""
    while await index.is_behind(database):
        async with database.transaction():
            await index.index_texts(database, _INDEXED_AT_ONCE)


async def _block_hits(database: Database, query: Query, among: index.Filter, limit: int) -> list[Hit]:
    """Only the newest matches are ranked, so that a common word takes no longer than a rare one."""
    most, matcher = max(_RANKED, limit), Matcher(query)
    words = index.expression(query.phrases)
    texts = await index.newest_texts(database, words, query, among, most)
    if len(texts) == most and len(query.phrases) > 1:
        in_order = index.expression([" ".join(query.phrases)])
        texts |= await index.newest_texts(database, in_order, query, among, limit)
    scores = {id: matcher.score(text) for id, text in texts.items()}
    if len(texts) < limit and (starts := index.expression(query.phrases, _SHORTEST_PREFIX)) != words:
        texts |= await index.newest_texts(database, starts, query, among, most)
        scores = {id: scores.get(id) or matcher.score(text) / 4 for id, text in texts.items()}
    hits = []
    for id in sorted(scores, key=lambda id: (-scores[id], -id))[:limit]:
        snippet, marks = matcher.snippet(texts[id])
        hit = await index.hit_for(database, id, among)
        hits.append(replace(hit, snippet=snippet, marks=marks, score=round(scores[id], 3)))
    return hits
