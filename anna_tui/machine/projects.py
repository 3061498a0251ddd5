"""Which project a folder belongs to."""

import os
from pathlib import Path


def project_of(folder: str) -> str:
    """The git repository around it, whichever worktree it is in. Otherwise the folder itself."""
    if not os.path.isdir(folder):  # noqa: PTH112 - unlike Path.is_dir, it does not raise when access is denied
        return folder
    start = Path(folder).resolve()
    for candidate in (start, *start.parents):
        marker = candidate / ".git"
        if os.path.exists(marker):  # noqa: PTH110
            return str(_main_worktree(marker) or candidate)
    return str(start)


def _main_worktree(marker: Path) -> Path | None:
    try:
        git_folder = marker.parent / marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        common = (git_folder / (git_folder / "commondir").read_text(encoding="utf-8").strip()).resolve()
    except (OSError, ValueError):  # an ordinary repository or a submodule: neither has a `commondir`
        return None
    return common.parent if common.name == ".git" else common
