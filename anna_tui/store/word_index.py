"""Fills the index of words, a batch at a time."""

from anna_tui.context.query import indexable
from anna_tui.store.compression import TEXT
from anna_tui.store.database import Database

_READ_AT_ONCE = 200  # texts, which can be long
# For each source, its rows after a given one, and the sign that their ids have in the index.
_SOURCES = {
    "contents": (f"SELECT id, {TEXT} FROM contents WHERE id > ? ORDER BY id LIMIT ?", 1),
    "decisions": (
        "SELECT row, words FROM decision_rows JOIN decisions ON id = decision_id"
        " WHERE row > ? ORDER BY row LIMIT ?",
        -1,
    ),
}


async def is_behind(database: Database, by_more_than: int = 0) -> bool:
    for source, (sql, _) in _SOURCES.items():
        if await database.rows(sql, await _progress(database, source) + by_more_than, 1):
            return True
    return False


async def extend(database: Database, limit: int) -> None:
    """Indexes the oldest texts that the index lacks, within the caller's transaction."""
    for source, (sql, sign) in _SOURCES.items():
        first = last = await _progress(database, source)
        for done in range(0, limit, _READ_AT_ONCE):
            if not (rows := await database.rows(sql, last, min(_READ_AT_ONCE, limit - done))):
                break
            last = rows[-1][0]
            await database.run_many(
                "INSERT INTO search_words (rowid, text) VALUES (?, ?)",
                ((sign * id, indexable(text)) for id, text in rows[::sign]),  # FTS5 flushes when an id falls
            )
        if last != first:
            await database.run("REPLACE INTO search_progress VALUES (?, ?)", source, last)


async def words_starting(database: Database, start: str, limit: int) -> list[str]:
    """The indexed words with that start. It steps from word to word, without reading where they occur."""
    await database.rows(  # not `run`: a temporary table needs no lock on the store
        "CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab (main, search_words, instance)"
    )
    words: list[str] = []
    while len(words) < limit:
        least = f"{words[-1]}!" if words else start  # `!` comes before all that a word can hold
        word = await database.value("SELECT term FROM temp.words WHERE term >= ? LIMIT 1", least)
        if not word or not word.startswith(start):
            break
        words.append(word)
    return words


async def clear(database: Database) -> None:
    await database.run("INSERT INTO search_words (search_words) VALUES ('delete-all')")
    await database.run("DELETE FROM search_progress")


async def _progress(database: Database, source: str) -> int:
    return await database.value("SELECT last_row FROM search_progress WHERE source = ?", source) or 0
