"""Finds the files that two live sessions have changed in one worktree, and that are not committed since."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations, takewhile
from pathlib import Path

from anna_tui.model.collisions import Collision, Commit, FileTouch, Resident
from anna_tui.service.workspace import Workspace
from anna_tui.snapshots.commits import commits_since
from anna_tui.store import collisions


async def shared_worktrees(workspace: Workspace, live_ids: Iterable[str]) -> dict[str, list[Resident]]:
    """The worktrees in which several of the sessions work, each with those sessions."""
    found = defaultdict[str, list[Resident]](list)
    for resident in await collisions.residents(workspace.database, live_ids):
        found[os.path.realpath(resident.root)].append(resident)
    return {top: sharing for top, sharing in found.items() if len({each.id for each in sharing}) > 1}


async def contested_in(
    workspace: Workspace, worktree: str, sharing: list[Resident], unstored: Iterable[FileTouch] = ()
) -> list[FileTouch]:
    """The changes to files that several of the sessions have changed, whether committed or not."""
    stored = await collisions.touches(workspace.database, worktree, sharing)
    return _contested([*stored, *unstored])


async def uncommitted(worktree: str, touches: list[FileTouch]) -> list[FileTouch]:
    """The changes that are still contested once those that were committed are left out."""
    if not touches:
        return []
    commits = await asyncio.to_thread(commits_since, Path(worktree), min(touch.at for touch in touches))
    return _contested([touch for touch in touches if not _is_committed(touch, commits)])


def collisions_among(touches: Sequence[FileTouch], sharing: Sequence[Resident]) -> list[Collision]:
    """A collision for each side of each pair of sessions that have a file in common."""
    paths = defaultdict[str, set[str]](set)
    for touch in touches:
        paths[touch.main_id].add(touch.path)
    latest_first = dict.fromkeys(touch.path for touch in sorted(touches, key=lambda touch: -touch.at))
    return [
        Collision(one.id, other, tuple(path for path in latest_first if path in common))
        for one, other in permutations({each.id: each for each in sharing}.values(), 2)
        if (common := paths[one.id] & paths[other.id])
    ]


def _contested(touches: list[FileTouch]) -> list[FileTouch]:
    authors = defaultdict[str, set[str]](set)
    for touch in touches:
        authors[touch.path].add(touch.main_id)
    return [touch for touch in touches if len(authors[touch.path]) > 1]


def _is_committed(touch: FileTouch, commits: Sequence[Commit]) -> bool:
    """A commit's time is in whole seconds, so the commit that was checked out tells the order better."""
    later = takewhile(lambda commit: commit.id != touch.head, commits)
    return any(commit.at + 1 > touch.at and touch.path in commit.paths for commit in later)
