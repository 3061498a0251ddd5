"""Which sessions come first."""

from anna_tui.model.board import LiveActivity, LiveStatus
from anna_tui.model.sessions import Session
from anna_tui.service.board.activity import activities, live_count, live_sessions
from anna_tui.service.sessions import has_sessions
from anna_tui.service.workspace import Workspace


async def ranked_activities(workspace: Workspace) -> list[tuple[Session, LiveActivity]]:
    """The live main sessions. Those that need the user come first, and of those the longest waiting."""
    found = await live_sessions(workspace)
    doing = await activities(workspace, found)
    pairs = [(each, doing[each.id]) for each in found if each.id in doing]  # one may have ended meanwhile
    return sorted(pairs, key=lambda pair: _rank(*pair))


async def calls_for_board(workspace: Workspace, project: str) -> bool:
    """Whether no single session is the obvious one to open: several are live, or the project has none."""
    return not await has_sessions(workspace, project) or await live_count(workspace) > 1


def _rank(session: Session, activity: LiveActivity) -> tuple[int, float]:
    """Working sessions go by their start, so that they do not change places with every call."""
    status, since = activity.status, activity.since
    among_equals = since if status.needs_user else -since if status is LiveStatus.DONE else session.started
    return list(LiveStatus).index(status), among_equals
