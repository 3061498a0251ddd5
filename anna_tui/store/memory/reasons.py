"""What was said of edits, read without their diffs."""

from collections.abc import Iterable, Sequence

from anna_tui.store.database import IN_LIST, Database, as_list
from anna_tui.store.memory.edits import word_for

_EFFECTS_READ, _SMALL_DIFF = 200, 2_000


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


async def breakages_near(database: Database, project: str, names: Sequence[str], limit: int) -> list[str]:
    """The ids of the latest breakages that a small edit in or beside one of the names caused or fixed."""
    return await database.column(
        "SELECT breakage_id FROM (SELECT breakage_id, edit_id, max(at) AS at FROM effects"
        " WHERE project = ? AND role IN ('culprit', 'fix') GROUP BY 1, 2 ORDER BY 3 DESC LIMIT ?)"
        f" AS latest JOIN edits ON edits.id = edit_id WHERE length(diff) <= {_SMALL_DIFF} AND EXISTS"
        " (SELECT 1 FROM json_each(?) WHERE diff || ' ' GLOB '*[^A-Za-z0-9_]' || value || '[^A-Za-z0-9_]*')"
        " GROUP BY 1 ORDER BY max(latest.at) DESC LIMIT ?",
        *(project, _EFFECTS_READ, as_list(names), limit),
    )
