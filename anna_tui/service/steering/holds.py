"""Holding a session's requests, so that the user can change them before they are sent."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.model.directives import Controls
from anna_tui.model.sessions import Session
from anna_tui.service.workspace import Workspace
from anna_tui.store import directives, sessions

_POLL_SECONDS = 0.05


async def hold(workspace: Workspace, session: Session) -> None:
    await adjust(workspace, session.id, lambda controls: replace(controls, hold=True))


async def release(workspace: Workspace, session: Session) -> bool:
    """Ends the hold. Returns whether a request was waiting, which now goes."""
    before = await adjust(workspace, session.id, lambda controls: replace(controls, hold=False))
    return before.is_holding(workspace.clock())


async def send_one(workspace: Workspace, session: Session) -> None:
    """Lets the held request go, and keeps the hold on for the next."""

    def let_pass(controls: Controls) -> Controls:
        if not controls.is_holding(workspace.clock()):
            raise AnnaError("No request is being held.")
        return replace(controls, passes=controls.passes + 1, held_at=None, held_until=None)

    await adjust(workspace, session.id, let_pass)


async def adjust(workspace: Workspace, session_id: str, change: Callable[[Controls], Controls]) -> Controls:
    """Changes a session's controls, and returns them as they were."""
    async with workspace.database.transaction():
        before = await directives.controls(workspace.database, session_id)
        await directives.save_controls(workspace.database, session_id, change(before))
        await sessions.touch(workspace.database, session_id)
    return before


async def wait_while_held(workspace: Workspace, session_id: str, since: float, seconds: float) -> bool:
    """Waits until the user lets a request go. Returns False if time ran out, which also ends the hold."""
    deadline = since + seconds
    before = await adjust(workspace, session_id, lambda c: replace(c, held_at=since, held_until=deadline))
    try:
        while workspace.clock() < deadline:
            controls = await directives.controls(workspace.database, session_id)
            if not controls.hold or controls.passes != before.passes:
                return True
            await asyncio.sleep(_POLL_SECONDS)
        await adjust(workspace, session_id, lambda controls: replace(controls, hold=False))
        return False
    finally:  # also when the agent has hung up
        await adjust(
            workspace,
            session_id,
            lambda c: replace(c, held_at=None, held_until=None) if c.held_at == since else c,
        )
