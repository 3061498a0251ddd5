"""The instructions that the user has given in each project."""

from collections.abc import Iterable

from msgspec.structs import astuple

from anna_tui.model.instructions import Instruction
from anna_tui.store.database import Database, marks

_COLUMNS = ", ".join(Instruction.__struct_fields__)
_MOST_COMPARED = 2_000


async def add(database: Database, project: str, instructions: Iterable[Instruction]) -> None:
    await database.run_many(
        f"INSERT OR IGNORE INTO instructions (project, is_new, {_COLUMNS}) VALUES ({marks(8)})",
        ((project, True, *astuple(each)) for each in instructions),
    )


async def clear(database: Database, session_id: str) -> None:
    await database.run("DELETE FROM instructions WHERE session_id = ?", session_id)


async def of_project(database: Database, project: str) -> list[Instruction]:
    """The project's latest instructions, oldest first."""
    sql = f"SELECT {_COLUMNS} FROM instructions WHERE project = ? ORDER BY at DESC, gist LIMIT ?"
    return [Instruction(*row) for row in reversed(await database.rows(sql, project, _MOST_COMPARED))]


async def projects_with_new(database: Database) -> list[str]:
    return await database.column("SELECT DISTINCT project FROM instructions WHERE is_new")


async def mark_compared(database: Database, project: str) -> None:
    await database.run("UPDATE instructions SET is_new = 0 WHERE is_new AND project = ?", project)
