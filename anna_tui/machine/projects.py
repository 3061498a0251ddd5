"""What the disk shows of where a folder belongs."""

import os
from pathlib import Path

from msgspec import Struct

from anna_tui.machine.repositories import name_of, repository_at
from anna_tui.model.projects import Repository

_WORKTREE_HOLDERS = ("worktrees", ".worktrees")


class Site(Struct, frozen=True):
    folder: str
    """The folder, without symbolic links."""
    root: str
    """The top of its working tree, or else itself, as an agent in that folder spells it."""
    is_gone: bool
    """The folder no longer exists, or is a worktree that has lost its repository."""
    repository: Repository | None = None
    top: str | None = None
    """The top of the working tree in which that repository was found."""
    lost_folders: tuple[str, ...] = ()
    """If it is gone: itself and its parents below `top`, in both spellings. The deepest come first."""


def site_of(folder: str) -> Site:
    if os.path.isdir(folder):  # noqa: PTH112 - unlike Path.is_dir, it does not raise when access is denied
        worktree = Path(worktree_of(folder))
        root, repository = name_of(Path(worktree_as_spelled(folder))), repository_at(worktree)
        if repository or not _is_top(worktree):
            top = name_of(worktree) if repository else None
            return Site(name_of(Path(folder).resolve()), root, False, repository, top)
        return _lost_site(Path(root), worktree.parent, worktree)
    spelled = Path(os.path.normpath(folder))
    if not spelled.is_absolute():  # it is from another kind of system
        return Site(folder, folder, True)
    nearest = next(filter(os.path.isdir, spelled.parents), spelled)
    return _lost_site(spelled, nearest, nearest.resolve() / spelled.relative_to(nearest))


def _lost_site(spelled: Path, nearest: Path, real: Path) -> Site:
    top = Path(worktree_of(str(nearest)))
    # What is gone from a home that holds its dotfiles in git was most likely a repository of its own.
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - it does not raise
    repository = None if top == home else repository_at(top)
    root = Path(worktree_as_spelled(str(nearest))) if repository else spelled
    lost = [each for path in (spelled, real) for each in (path, *path.parents) if each != home]
    if repository:
        lost = [each for each in lost if not top.is_relative_to(each) and not root.is_relative_to(each)]
        root = next((each for each in lost if each.parent.name in _WORKTREE_HOLDERS), root)
    lost.sort(key=lambda each: -len(each.parts))
    names = tuple(dict.fromkeys(map(name_of, lost)))
    return Site(name_of(real), name_of(root), True, repository, name_of(top) if repository else None, names)


def project_of(folder: str) -> str:
    """The folder of the git repository around a folder, from any of its worktrees. Else the folder itself."""
    worktree = worktree_of(folder)
    repository = repository_at(Path(worktree))
    return repository.folder if repository else worktree


def worktree_as_spelled(folder: str) -> str:
    """The top of a folder's working tree as an agent there spells it, perhaps through a symbolic link."""
    worktree = worktree_of(folder)
    spellings = (str(each) for each in (Path(folder), *Path(folder).parents))
    return next((each for each in spellings if os.path.realpath(each) == worktree), worktree)


def worktree_of(folder: str) -> str:
    """The top of the git working tree around a folder. Otherwise the folder itself."""
    if not os.path.isdir(folder):  # noqa: PTH112
        return folder
    start = Path(folder).resolve()
    return str(next(filter(_is_top, (start, *start.parents)), start))


def _is_top(folder: Path) -> bool:
    """Whether a folder is the top of a working tree.

    An empty `.git` does not count: Codex's sandbox puts one in each writable folder, /tmp too, while a
    command runs.
    """
    return any(map(os.path.isfile, (folder / ".git", folder / ".git" / "HEAD")))
