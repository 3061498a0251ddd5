"""What is worked out from a session's blocks once they are stored, whichever way they came."""

from anna_tui.service.decisions.update import decide_errors, decide_project, decide_session
from anna_tui.service.history.actions import record_actions
from anna_tui.service.memory.update import catch_up, read_session, remember, trace_all
from anna_tui.service.state.queries import RECENT_SECONDS
from anna_tui.service.state.update import catch_up_states, update_state
from anna_tui.service.workspace import Workspace


async def derive(workspace: Workspace, session_id: str) -> None:
    """What concerns this session alone. Each step does only what is new since it last ran."""
    await read_session(workspace, session_id)
    await _derive_from_memory(workspace, session_id)


async def _derive_from_memory(workspace: Workspace, session_id: str) -> None:
    await update_state(workspace, session_id)
    await decide_session(workspace, session_id)
    await record_actions(workspace, session_id)


async def connect_sessions(workspace: Workspace) -> None:
    """What spans sessions, and so can wait until a batch of them is in."""
    await trace_all(workspace)
    await decide_errors(workspace)


async def derive_live(workspace: Workspace, session_id: str) -> None:
    """Both, but blaming in this session's project alone."""
    await remember(workspace, session_id)
    await _derive_from_memory(workspace, session_id)
    await decide_errors(workspace)


async def derive_project(workspace: Workspace, project: str) -> None:
    """What was left undone while no anna was running. On a store from before its rules, it takes seconds."""
    await catch_up(workspace, project)
    await decide_project(workspace, project)
    await catch_up_states(workspace, project, workspace.clock() - RECENT_SECONDS)
