"""What `anna run` does after its agent has exited, if its server died meanwhile."""

import asyncio
from pathlib import Path

from anna_tui.display import plural
from anna_tui.errors import cause_of
from anna_tui.service.imports.recovery import recover_turns
from anna_tui.service.workspace import open_workspace


def recover(deaths: int, since: float) -> str:
    """Fills in the turns that the server lost, and returns what to tell the user."""
    died = f"anna's server died {plural(deaths, 'time')}."
    try:
        gained = asyncio.run(_recover(since))
    except Exception as error:  # the agent's exit code is still to be returned
        return f"{died} What it had yet to record may be missing: {cause_of(error)}"
    if gained:
        return f"{died} Filled in {plural(gained, 'turn')} from the agent's transcript."
    return f"{died} No transcript has a turn that it missed."


async def _recover(since: float) -> int:
    async with open_workspace() as workspace:
        return await recover_turns(workspace, str(Path.cwd()), since)
