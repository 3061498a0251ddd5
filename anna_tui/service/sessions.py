"""Finding sessions, and setting their budgets."""

from pathlib import Path

from msgspec.structs import replace

from anna_tui.context import pace
from anna_tui.context.limits import compaction_limit
from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.model.limits import Basis, Limit
from anna_tui.model.sessions import Session, is_ahead
from anna_tui.model.turns import Turn
from anna_tui.service.projects.identity import follow
from anna_tui.service.workspace import Workspace
from anna_tui.store import projects, sessions, turns

_NONE_YET = (
    "There are no sessions yet. Start one with `anna run claude`, or bring some in with `anna import`."
)


async def working_project(workspace: Workspace) -> str:
    try:
        folder = Path.cwd()
    except FileNotFoundError:
        raise AnnaError("The working folder no longer exists. Change to another.") from None
    return await project_at(workspace, str(folder))


async def project_at(workspace: Workspace, folder: str) -> str:
    return (await follow(workspace.database, folder)).project.id


async def project_folder(workspace: Workspace, project: str) -> str:
    return await projects.folder_of(workspace.database, project)


async def main_session_of(workspace: Workspace, session_id: str) -> str:
    """The session itself, or the one whose sub-agent it is."""
    session = await sessions.get(workspace.database, session_id, workspace.clock())
    return (
        await main_session_of(workspace, session.parent_id) if session and session.parent_id else session_id
    )


async def all_sessions(workspace: Workspace) -> list[Session]:
    """All sessions, newest first. A sub-agent whose parent was never seen stands on its own."""
    found = await sessions.newest_first(workspace.database, workspace.clock())
    ids = {session.id for session in found}
    return [configured(workspace, s if s.parent_id in ids else replace(s, parent_id=None)) for s in found]


async def get_session(workspace: Workspace, session_id: str) -> Session:
    if not (session := await sessions.get(workspace.database, session_id, workspace.clock())):
        raise AnnaError(f"There is no session {session_id}. `anna sessions` lists them.")
    return configured(workspace, session)


async def is_stored(workspace: Workspace, session_id: str) -> bool:
    """Whether a session is still in the store. It may have been forgotten since it was opened."""
    return await sessions.get(workspace.database, session_id, workspace.clock()) is not None


async def find_session(workspace: Workspace, name: str | None, project: str | None = None) -> Session:
    """The session with this id or unique prefix, or else the project's live or latest one."""
    if name := name and printable(name):
        ids = await sessions.ids_starting(workspace.database, name, limit=3)
        if len(ids) > 1 and ids[0] != name:
            raise AnnaError(
                f"Several sessions start with {name}, such as {ids[0]} and {ids[1]}. Type more of the id."
            )
        return await get_session(workspace, ids[0] if ids else name)
    project = project or await working_project(workspace)
    if latest := await sessions.latest_id(workspace.database, project, workspace.clock()):
        return await get_session(workspace, latest)
    if await sessions.any_in(workspace.database, None):
        folder = await project_folder(workspace, project)
        raise AnnaError(f"No session belongs to {folder}. Name one: `anna sessions` lists them.")
    raise AnnaError(_NONE_YET)


async def has_sessions(workspace: Workspace, project: str) -> bool:
    return await sessions.any_in(workspace.database, project)


async def session_to_show(workspace: Workspace, project: str) -> str | None:
    return await sessions.likeliest_id(workspace.database, project, workspace.clock())


async def turns_of(workspace: Workspace, session: Session) -> list[Turn]:
    return await turns.of_session(workspace.database, session.id)


async def set_budget(workspace: Workspace, session: Session, budget: int | None) -> None:
    """Sets a session's budget. None goes back to the configured budget, or else the agent's limit."""
    await sessions.set_budget(workspace.database, session.id, budget)


def budget_of(workspace: Workspace, session: Session) -> Limit:
    """The tokens that a context is measured against: the user's budget, or else the agent's limit."""
    if chosen := session.budget or min(workspace.config.budget or 0, session.window):
        return Limit(chosen, Basis.USER)
    return limit_of(workspace, session)


def limit_of(workspace: Workspace, session: Session) -> Limit:
    """How far a context can grow before it is compacted. A window that the user has set comes first."""
    settings = workspace.config.models.get(session.model or "")
    return Limit(settings.window, Basis.USER) if settings and settings.window else compaction_limit(session)


async def turns_left(workspace: Workspace, found: list[Session]) -> dict[str, int | None]:
    """How many more turns fit in each session's budget at its recent pace, by its id."""
    recent = await turns.latest(workspace.database, (session.id for session in found), pace.RECENT_TURNS)
    room = {session.id: budget_of(workspace, session).tokens - session.context_tokens for session in found}
    return {id: pace.turns_left(recent.get(id, ()), tokens) for id, tokens in room.items()}


def parse_budget(text: str) -> int | None:
    """Reads a budget: `150000`, `150k`, `1M`, or `default`."""
    spelled = text.strip().lower().replace("_", "")
    if spelled == "default":
        return None
    try:
        budget = int(float(spelled.rstrip("km")) * {"k": 1e3, "m": 1e6}.get(spelled[-1:], 1))
    except (ValueError, OverflowError):
        budget = 0
    if not 0 < budget <= 10**9:
        raise AnnaError(f"{text!r} is not a budget. Give a number of tokens, such as 150k, or `default`.")
    return budget


def tree_order(found: list[Session], project: str) -> list[tuple[Session, int]]:
    """Live sessions, then the project's, then the rest, each group in the order given.

    Each has its depth: sub-agents follow their parents, if those are among them.
    """
    children: dict[str | None, list[Session]] = {}
    ids = {session.id for session in found}
    for session in sorted(found, key=lambda s: (not s.live, s.project != project)):
        children.setdefault(session.parent_id if session.parent_id in ids else None, []).append(session)
    ordered, waiting = [], [(session, 0) for session in reversed(children.get(None, []))]
    while waiting:
        session, depth = waiting.pop()
        ordered.append((session, depth))
        waiting += [(child, depth + 1) for child in reversed(children.get(session.id, []))]
    return ordered


def configured(workspace: Workspace, session: Session) -> Session:
    """A session with the settings applied. No transcript shows its agent quit, so waiting lapses."""
    now = workspace.clock()
    is_idle = now - session.last_active >= workspace.config.idle_minutes * 60 or is_ahead(
        session.last_active, now
    )
    if session.waiting and is_idle and not session.live:
        session = replace(session, waiting=None)
    settings = workspace.config.models.get(session.model or "")
    return replace(session, window=settings.window) if settings and settings.window else session
