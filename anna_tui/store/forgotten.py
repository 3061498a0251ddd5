"""What the user had anna forget, so that a transcript or a running agent does not bring it back."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from anna_tui.store.database import IN_LIST, Database, as_list

Subject = Literal["session", "opening", "project", "everything", "excluded"]


async def add(database: Database, kind: Subject, names: Iterable[str], until: float) -> None:
    await database.run_many(
        "INSERT INTO forgotten VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET until = max(until, ?3)",
        ((kind, _hash(name), until) for name in names),
    )


async def covers(
    database: Database, session_ids: Iterable[str | None], projects: Iterable[str], started: float
) -> bool:
    """Whether a session must stay out of the store.

    A forgotten session stays out for good. Forgetting a project, or everything, covers only the sessions that
    began before.
    """
    return bool(
        await database.value(
            "SELECT 1 FROM forgotten"
            " WHERE kind = 'session' AND name_hash IN (SELECT value FROM json_each(?1))"
            " OR kind = 'project' AND name_hash IN (SELECT value FROM json_each(?2)) AND until > ?3"
            " OR kind = 'everything' AND until > ?3",
            *(as_list(_hash(id) for id in session_ids if id), as_list(map(_hash, projects)), started),
        )
    )


async def has_opening(database: Database, names: Iterable[str], at: float) -> bool:
    """Whether a forgotten session had one of these openings, and had not ended by that time."""
    return bool(
        await database.value(
            f"SELECT 1 FROM forgotten WHERE kind = 'opening' AND name_hash {IN_LIST} AND until > ?",
            *(as_list(map(_hash, names)), at),
        )
    )


async def among(database: Database, kind: Subject, names: Iterable[str]) -> set[str]:
    """Those of the names that are listed as this kind."""
    by_hash = {_hash(name): name for name in names}
    sql = f"SELECT name_hash FROM forgotten WHERE kind = ? AND name_hash {IN_LIST}"
    return {by_hash[hash] for hash in await database.column(sql, kind, as_list(by_hash))}


def tree_name(folder: str) -> str:
    """The name for a project's working tree, with all that was beneath it."""
    return f"{folder}/"


def _hash(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:32]
