"""What is worked out from a session's blocks once they are stored, whichever way they came."""

from anna_tui.service.memory.remembering import read_session, remember, trace_all
from anna_tui.service.workspace import Workspace


async def derive(workspace: Workspace, session_id: str) -> None:
    """What concerns this session alone. Each step does only what is new since it last ran."""
    await read_session(workspace, session_id)


async def connect_sessions(workspace: Workspace) -> None:
    """What spans sessions, and so can wait until a batch of them is in."""
    await trace_all(workspace)


async def derive_live(workspace: Workspace, session_id: str) -> None:
    """Both, but for this session's project alone."""
    await remember(workspace, session_id)
    await derive(workspace, session_id)
