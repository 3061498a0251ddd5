"""What was said of edits, read without their diffs."""

from collections.abc import Iterable, Sequence

from anna_tui.store.database import IN_LIST, Database, as_list
from anna_tui.store.memory.edits import word_for


async def with_words(
    database: Database, project: str, groups: Sequence[Sequence[str]], limit: int
) -> dict[int, str]:
    """By serial number, the reasons of the latest edits that have all of some group and were not undone."""
    alternatives = " OR ".join("(" + " AND ".join(f'"{word}"' for word in group) + ")" for group in groups)
    rows = await database.rows(
        "SELECT serial, reason FROM edits WHERE id NOT IN (SELECT edit_id FROM reverts)"
        " AND serial IN (SELECT rowid FROM edit_words(?) ORDER BY rowid DESC LIMIT ?) ORDER BY at DESC",
        *(f'"{word_for(project)}" AND ({alternatives})', limit),
    )
    return dict(rows)


async def said_of(database: Database, serials: Iterable[int]) -> dict[int, str]:
    """By serial number, what was said of each edit: its file, its reason and its request."""
    rows = await database.rows(
        "SELECT serial, file || ' ' || reason || ' ' || ifnull(json_extract(record, '$.request'), '')"
        f" FROM edits LEFT JOIN tasks ON tasks.id = task_id WHERE serial {IN_LIST}",
        as_list(serials),
    )
    return dict(rows)
