"""What each live session is doing now."""

from collections.abc import Iterable

from anna_tui.model.board import Activity, LiveStatus
from anna_tui.model.sessions import Session, Waiting
from anna_tui.model.states import StateFlag
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import Workspace
from anna_tui.store import directives, states


async def live_sessions(workspace: Workspace) -> list[Session]:
    """The main sessions whose agents are running, newest first.

    `Session.live` is narrower: it says that the agent runs through anna, and so can be steered.
    """
    return [each for each in await all_sessions(workspace) if each.live and not each.parent_id]


async def activities(workspace: Workspace, sessions: Iterable[Session]) -> dict[str, Activity]:
    """What the sessions are doing, by their ids. Those that are not live are left out."""
    return {each.id: await _activity(workspace, each) for each in sessions if each.live}


class ActivityWatch:
    """Tells when to ask again. It is cheap enough to poll, and the leases' heartbeats do not set it off."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: object = None

    async def has_changed(self) -> bool:
        """Whether a session has begun, ended, moved on or changed its status. The first answer is yes."""
        before = self._seen
        self._seen = [(each.id, each.revision, each.waiting) for each in await live_sessions(self._workspace)]
        return self._seen != before


async def _activity(workspace: Workspace, session: Session) -> Activity:
    controls = await directives.controls(workspace.database, session.id)
    if controls.is_holding(workspace.clock()):
        return Activity(LiveStatus.HELD, controls.held_at or session.last_active, "")
    if not (state := await states.active(workspace.database, session.id)):
        return Activity(LiveStatus.DONE if session.waiting else LiveStatus.UNKNOWN, session.last_active, "")
    if question := state.flags.get(StateFlag.AWAITING_CONFIRMATION):
        return Activity(LiveStatus.QUESTION, session.last_active, question)
    if session.waiting is Waiting.PROMPT:
        return Activity(LiveStatus.DONE, session.last_active, state.replies[-1].text if state.replies else "")
    status = LiveStatus.PERMISSION if session.waiting else LiveStatus.WORKING
    return Activity(status, session.last_active, state.actions[-1].text if state.actions else "")
