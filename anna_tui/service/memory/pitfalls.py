"""A project's pitfalls, and the user's word on which to tell."""

from collections import defaultdict

from anna_tui.display import one_line
from anna_tui.errors import AnnaError
from anna_tui.memory.pitfalls import costliest_first, pitfall_of, to_clear
from anna_tui.model.pitfalls import Pitfall, Standing, Stumble
from anna_tui.service.workspace import Workspace
from anna_tui.store.memory import pitfalls


async def pitfalls_of(workspace: Workspace, project: str, *, everything: bool = False) -> list[Pitfall]:
    """The active pitfalls, costliest first. `everything` adds those of any other standing."""
    database = workspace.database
    if not (stumbles := await pitfalls.stumbles_in(database, project)):
        return []
    groups: dict[str, list[Stumble]] = defaultdict(list)
    for stumble in stumbles:
        groups[stumble.pitfall_id].append(stumble)
    signatures = {each.mistake.signature for group in groups.values() for each in to_clear(group)}
    successes = await pitfalls.successes_of(database, project, signatures)
    parents = await pitfalls.main_sessions(database, {each.origin.session_id for each in stumbles})
    told = await pitfalls.first_told(database, project, groups)
    dismissed = await pitfalls.dismissed(database, project)
    starts = await pitfalls.session_starts(database, project)
    found = [
        pitfall_of(group, parents, successes, starts, told.get(id), is_dismissed=id in dismissed)
        for id, group in groups.items()
    ]
    return costliest_first([each for each in found if everything or each.standing is Standing.ACTIVE])


async def set_dismissed(workspace: Workspace, project: str, id: str, *, is_dismissed: bool) -> Pitfall:
    """Keeps a pitfall out of lists and briefs, however often it recurs, or else brings it back."""
    id = (await find_pitfall(workspace, project, id)).id
    async with workspace.database.transaction():
        await pitfalls.set_dismissed(
            workspace.database, project, id, workspace.clock(), is_dismissed=is_dismissed
        )
    return await find_pitfall(workspace, project, id)


async def find_pitfall(workspace: Workspace, project: str, id: str) -> Pitfall:
    known = await pitfalls_of(workspace, project, everything=True)
    if found := next((each for each in known if each.id == id.strip("[] ")), None):
        return found
    raise AnnaError(f"This project has no pitfall {one_line(id)}. `anna pitfalls --all` lists them.")
