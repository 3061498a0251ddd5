"""Projects, and the folders in which their repositories have been."""

import json
from collections.abc import Iterable

from anna_tui.model.memory import Checkout
from anna_tui.model.projects import Project, Repository, first_folder
from anna_tui.store.database import Database, Row, as_list

COLUMNS = "project, projects.folder, marks, inode, origin, created, missing_since"
_LISTED = "(SELECT value FROM json_each(?1))"


def folder_column(project: str) -> str:
    """SQL for the folder of the project whose id is in that column."""
    return f"coalesce((SELECT folder FROM projects WHERE projects.project = {project}), {project})"


def project_in(row: Row) -> Project:
    id, folder, marks, inode, origin, created, missing_since = row
    repository = (
        None if created is None else Repository(folder, frozenset(json.loads(marks)), inode, origin, created)
    )
    return Project(id, folder, repository, missing_since)


async def _projects(database: Database, clauses: str, *parameters: object) -> list[Project]:
    rows = await database.rows(f"SELECT {COLUMNS} FROM projects {clauses}", *parameters)
    return list(map(project_in, rows))


async def get(database: Database, project: str) -> Project | None:
    return next(iter(await _projects(database, "WHERE project = ?", project)), None)


async def folder_of(database: Database, project: str) -> str:
    return stored.folder if (stored := await get(database, project)) else first_folder(project)


async def at(database: Database, folders: Iterable[str]) -> list[Project]:
    return await _projects(database, f"WHERE folder IN {_LISTED} ORDER BY created DESC", as_list(folders))


async def related_to(database: Database, repository: Repository) -> list[Project]:
    """The projects that have a repository's folder, its origin or one of its marks."""
    return await _projects(
        database,
        "WHERE folder = ?2 OR origin = ?3"
        f" OR EXISTS (SELECT 1 FROM json_each(marks) WHERE value IN {_LISTED})",
        *(as_list(repository.marks), repository.folder, repository.origin),
    )


async def without_repository(database: Database) -> list[Project]:
    return await _projects(database, "WHERE created IS NULL")


async def unexamined(database: Database) -> list[Project]:
    """The projects from a store or an export that knew them by their folders alone."""
    return await _projects(database, "WHERE marks IS NULL")


async def ids_from(database: Database, folder: str) -> set[str]:
    """The ids of the projects that began in a folder."""
    sql = "SELECT project FROM projects WHERE project = ?1 OR project BETWEEN ?1 || '//0' AND ?1 || '//:'"
    return set(await database.column(sql, folder))


async def former_ids(database: Database, project: str) -> list[str]:
    """The ids that a project had in the stores that it was restored from."""
    sql = "SELECT DISTINCT former_project FROM sessions WHERE project = ? AND former_project NOT NULL"
    return await database.column(sql, project)


async def save(database: Database, project: Project) -> None:
    found = project.repository
    marks = as_list(sorted(found.marks) if found else ())
    signs = (found.inode, found.origin, found.created) if found else (None, None, None)
    sql = "REPLACE INTO projects VALUES (?, ?, ?, ?, ?, ?, ?)"
    await database.run(sql, project.id, project.folder, marks, *signs, project.missing_since)


async def worktrees(database: Database, project: str) -> dict[str, bool]:
    """The folders of a project's working trees, each with whether it is, or was, the main one."""
    rows = await database.rows("SELECT folder, is_main FROM worktrees WHERE project = ?", project)
    return {folder: bool(is_main) for folder, is_main in rows}


async def main_worktrees(database: Database, project: str) -> set[str]:
    return {folder for folder, is_main in (await worktrees(database, project)).items() if is_main}


async def add_worktrees(database: Database, project: str, folders: dict[str, bool]) -> None:
    rows = ((folder, project, is_main) for folder, is_main in folders.items())
    await database.run_many("REPLACE INTO worktrees VALUES (?, ?, ?)", rows)


async def with_worktree(database: Database, folder: str) -> list[Project]:
    """The repositories that have had a working tree in that folder. The last to be seen there is first."""
    clauses = "JOIN worktrees USING (project) WHERE worktrees.folder = ? AND created NOT NULL"
    return await _projects(database, f"{clauses} ORDER BY worktrees.rowid DESC", folder)


async def roots_of(database: Database, checkout: Checkout) -> set[str]:
    """All the folders that one working tree has been in. The main one moves with its repository."""
    main = await main_worktrees(database, checkout.project)
    return main if checkout.root in main else {checkout.root}


async def remove_unused(database: Database) -> None:
    used = " UNION ".join(
        f"SELECT project FROM {table} WHERE project NOT NULL" for table in ("sessions", "decisions", "briefs")
    )
    for table in ("projects", "worktrees"):
        await database.run(f"DELETE FROM {table} WHERE project NOT IN ({used})")
