"""Tells an agent, once for each file, that another live session has changed it too."""

import math
import os
from collections.abc import AsyncIterator, Sequence

from anna_tui.display import one_line
from anna_tui.machine.projects import worktree_of
from anna_tui.memory.text.ids import short_id
from anna_tui.memory.text.phrases import listed
from anna_tui.model.briefs import BriefTrigger, Item
from anna_tui.model.changes import ChangeKind
from anna_tui.model.collisions import Collision, FileTouch, Resident
from anna_tui.model.memory import Edit
from anna_tui.redact import redact
from anna_tui.service.sessions import main_session_of
from anna_tui.service.steps.collisions import collisions_among, contested_in, shared_worktrees, uncommitted
from anna_tui.service.workspace import Workspace
from anna_tui.store import leases
from anna_tui.store.memory import briefs

_MOST_FILES, _LONGEST_PATH = 3, 120


async def has_company(workspace: Workspace, folder: str | None) -> bool:
    """Whether several live sessions work in the worktree around a folder. It is cheap."""
    return workspace.config.briefs.collision and bool(await _shared_around(workspace, folder))


async def news(workspace: Workspace, trigger: BriefTrigger, made: Sequence[Edit] = ()) -> AsyncIterator[Item]:
    """An item for each other session. `made` are the edits of the call that has just returned."""
    if not (shared := await _shared_around(workspace, trigger.folder)):
        return
    (worktree, sharing), own = shared, trigger.session_id
    main = await main_session_of(workspace, own)
    edited = (edit.file for edit in made if edit.change.way is not ChangeKind.RESTORE)
    fresh = [FileTouch(main, own, path, math.inf) for path in edited]  # later than any commit
    # A compaction does not make it news again. An item's key lists its files.
    told = {part for key in await briefs.keys_given(workspace.database, own, 0) for part in key.split()}

    def untold(touches: list[FileTouch]) -> list[Collision]:
        """A sub-agent hears only of the files that it has changed itself."""
        mine = {touch.path for touch in touches if own in (touch.main_id, touch.session_id)}
        return [
            Collision(main, each.other, paths)
            for each in collisions_among(touches, sharing)
            if each.session_id == main
            and (paths := tuple(p for p in each.paths if p in mine and _key(each.other, p) not in told))
        ]

    touches = await contested_in(workspace, worktree, sharing, fresh)
    if untold(touches):  # only then is git asked
        for collision in untold(await uncommitted(worktree, touches)):
            yield _item(collision)


async def _shared_around(workspace: Workspace, folder: str | None) -> tuple[str, list[Resident]] | None:
    live = await leases.live_sessions(workspace.database, workspace.clock())
    if not folder or len(live) < 2:
        return None
    worktree = os.path.realpath(worktree_of(folder))
    sharing = (await shared_worktrees(workspace, live)).get(worktree)
    return (worktree, sharing) if sharing else None


def _key(other: Resident, path: str) -> str:
    return short_id("c", other.id, path)


def _item(collision: Collision) -> Item:
    other, paths = collision.other, collision.paths
    files = listed((one_line(redact(path), _LONGEST_PATH) for path in paths), _MOST_FILES)
    return Item(
        " ".join(_key(other, path) for path in paths),
        f"Another live session ({other.agent}) works in this worktree, and has also changed {files}."
        " Its changes are not committed yet. What you read earlier may be out of date.",
    )
