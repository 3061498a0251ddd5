"""Which folders `excluded_projects` covers, also after a worktree is removed or a repository is moved.

An excluded project is not stored, so what anna has to know of it is kept as hashes.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from anna_tui.machine.projects import project_of
from anna_tui.machine.repositories import linked_worktrees, repository_at
from anna_tui.service.projects.identity import ProjectLocation
from anna_tui.store import forgotten, projects
from anna_tui.store.database import Database


def covers_folder(entries: Sequence[str], folder: str) -> bool:
    """Whether the folder, or the repository that it is a worktree of, is in an excluded one."""
    excluded = excluded_folders(entries)
    places = (*_spellings(folder), project_of(folder)) if excluded else ()
    return any(PurePath(place).is_relative_to(each) for place in places for each in excluded)


async def covers_place(database: Database, entries: Sequence[str], place: ProjectLocation) -> bool:
    """Whether a location belongs to an excluded project, going by what anna saw earlier."""
    site, excluded = place.site, excluded_folders(entries)
    former = await projects.main_worktrees(database, place.project.id)
    signs = (*site.lost_folders, *(site.repository.marks if site.repository else ()))
    return (
        covers_folder(entries, place.project.folder)
        or not excluded.isdisjoint(former)
        or bool(await forgotten.among(database, "excluded", _names(excluded, signs)))
    )


async def note_repositories(database: Database, entries: Sequence[str], top: str | None = None) -> None:
    """Notes the repositories of the excluded folders, and of the working tree `top` if it is beneath one."""
    excluded, names = excluded_folders(entries), set()
    for folder in excluded | ({top} if top else set()):
        if repository := repository_at(Path(folder)):
            worktrees = [repository.folder, *linked_worktrees(Path(folder))]
            names |= _names(
                (each for each in excluded if PurePath(repository.folder).is_relative_to(each)), worktrees
            )
            names |= _names(excluded & {repository.folder}, repository.marks)
    if names and (new := names - await forgotten.among(database, "excluded", names)):
        await forgotten.add(database, "excluded", new, 0)


def _names(excluded: Iterable[str], signs: Iterable[str]) -> set[str]:
    """The names under which signs are stored. Each holds its entry, so it lapses when that is removed."""
    return {f"{entry}\0{sign}" for entry in excluded for sign in signs}


def excluded_folders(entries: Sequence[str]) -> set[str]:
    return {each for entry in entries if entry for each in _spellings(entry)}


def _spellings(folder: str) -> tuple[str, str]:
    """A folder as it is written and without symbolic links, since a transcript may use either."""
    spelled = os.path.normpath(os.path.expanduser(folder)).replace("\0", "")  # noqa: PTH111 - it does not raise
    in_home = os.path.join(os.path.expanduser("~"), spelled)  # noqa: PTH111, PTH118
    return in_home, os.path.realpath(in_home)
