"""Which project a folder belongs to."""

import os
from pathlib import Path


def project_of(folder: str) -> str:
    """The git repository around it, whichever worktree it is in. Otherwise the folder itself."""
    worktree = worktree_of(folder)
    return str(_main_worktree(Path(worktree, ".git")) or worktree)


def worktree_as_spelled(folder: str) -> str:
    """As the paths of an agent in that folder begin, if it got there through a symbolic link."""
    worktree = worktree_of(folder)
    spellings = (str(each) for each in (Path(folder), *Path(folder).parents))
    return next((each for each in spellings if os.path.realpath(each) == worktree), worktree)


def worktree_of(folder: str) -> str:
    """The top of the git working tree around it. Otherwise the folder itself."""
    if not os.path.isdir(folder):  # noqa: PTH112 - unlike Path.is_dir, it does not raise when access is denied
        return folder
    start = Path(folder).resolve()
    return str(next(filter(_is_top, (start, *start.parents)), start))


def _is_top(folder: Path) -> bool:
    """Codex's sandbox puts an empty `.git` in each writable folder, /tmp too, while a command runs."""
    return any(map(os.path.isfile, (folder / ".git", folder / ".git" / "HEAD")))


def _main_worktree(marker: Path) -> Path | None:
    try:
        git_folder = marker.parent / marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        common = (git_folder / (git_folder / "commondir").read_text(encoding="utf-8").strip()).resolve()
    except (OSError, ValueError):  # an ordinary repository or a submodule: neither has a `commondir`
        return None
    return common.parent if common.name == ".git" else common
