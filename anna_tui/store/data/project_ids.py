"""Gives a staged export's projects the ids that they have, or can have, in the attached `store`.

Two stores can have one id for two repositories that began in the same folder, or two ids for one that moved.
"""

import os
import sqlite3
from collections.abc import Callable

from anna_tui.model.projects import Project, first_folder, project_id
from anna_tui.store.data.rows import columns_of
from anna_tui.store.data.tables import EXPORTED
from anna_tui.store.projects import COLUMNS, project_in


def align_projects(connection: sqlite3.Connection) -> None:
    staged, own = (
        [*map(project_in, connection.execute(f"SELECT {COLUMNS} FROM {schema}.projects"))]
        for schema in ("main", "store")
    )
    connection.execute("UPDATE main.projects SET inode = NULL")  # it means something only where it was read
    # These are not to be examined: their folders may be yet to come.
    absent = [(each.id,) for each in staged if not _is_here(each)]
    connection.executemany("UPDATE main.projects SET marks = coalesce(marks, '[]') WHERE project = ?", absent)
    changes = {old: new for old, new in _new_ids(staged, own).items() if old != new}
    connection.executemany(
        "UPDATE main.sessions SET former_project = coalesce(former_project, project) WHERE project = ?",
        ((old,) for old in changes),
    )
    for table in [each.name for each in EXPORTED if "project" in columns_of(connection, each.name)]:
        # By way of a spelling that no id has, since two projects may be trading theirs.
        update = f"UPDATE main.{table} SET project ="
        connection.executemany(f"{update} '//' || ?2 WHERE project = ?1", changes.items())
        connection.executemany(
            f"{update} ?1 WHERE project = '//' || ?1", ((new,) for new in changes.values())
        )


def _new_ids(staged: list[Project], own: list[Project]) -> dict[str, str]:
    ids: dict[str, str] = {}
    unmatched = {each.id: each for each in own}
    for matches in _MATCHES:
        for theirs in (each for each in staged if each.id not in ids):
            if ours := next((each for each in unmatched.values() if matches(theirs, each)), None):
                ids[theirs.id] = unmatched.pop(ours.id).id
    taken = {each.id for each in own}
    for theirs in (each for each in staged if each.id in taken and each.id not in ids):
        ids[theirs.id] = project_id(
            first_folder(theirs.id), {*taken, *ids.values(), *(each.id for each in staged)}
        )
    return ids


def _is_here(project: Project) -> bool:
    return os.path.isdir(project.folder)  # noqa: PTH112 - it does not raise


def _is_same(theirs: Project, ours: Project) -> bool:
    return bool(theirs.repository and ours.repository and theirs.repository.is_same(ours.repository))


def _are_related(theirs: Project, ours: Project) -> bool:
    """Whether they are copies or clones of one repository."""
    one, other = theirs.repository, ours.repository
    return bool(one and other and (one.shares_marks(other) or one.shares_origin(other)))


def _lacks_repository(theirs: Project, ours: Project) -> bool:
    return not (theirs.repository and ours.repository)


_MATCHES: tuple[Callable[[Project, Project], bool], ...] = (  # the surest come first
    _is_same,
    lambda theirs, ours: _are_related(theirs, ours) and theirs.folder == ours.folder,
    lambda theirs, ours: _are_related(theirs, ours) and first_folder(theirs.id) == first_folder(ours.id),
    lambda theirs, ours: _are_related(theirs, ours) and not _is_here(theirs),
    lambda theirs, ours: _lacks_repository(theirs, ours) and theirs.id == ours.id,
    lambda theirs, ours: _lacks_repository(theirs, ours) and theirs.folder == ours.folder,
)
