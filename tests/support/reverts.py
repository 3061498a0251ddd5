"""Taking back the calls of a `LiveWork`, and seeing what that left on the disk."""

import os

from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert

LIST = "".join(f"item {number};\n" for number in range(1, 41))


def disk(folder, with_git=False):
    """Each file's bytes and whether it can be run, or a link's target."""
    return {
        str(path.relative_to(folder)): (
            path.readlink() if path.is_symlink() else (path.read_bytes(), os.access(path, os.X_OK))
        )
        for path in folder.rglob("*")
        if (path.is_symlink() or path.is_file()) and (with_git or ".git" not in path.parts)
    }


async def plan_for(work, call_id):
    return await plan_revert(work.workspace, (await work.step_of(call_id)).id)


async def take_back(work, call_id):
    return await apply_revert(work.workspace, await plan_for(work, call_id))


async def undo(work, outcome):
    return await apply_revert(work.workspace, await plan_revert(work.workspace, outcome.step.id))
