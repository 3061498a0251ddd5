"""Gives a session what it starts with: its project's rules and omitted tools, or a fork's inheritance."""

from anna_tui.model.rewrites import Rewrite
from anna_tui.model.turns import ContextDelta, Purpose, Source
from anna_tui.service.decisions.rules import pin_rules, rules_of
from anna_tui.service.directives import omitted_tools
from anna_tui.service.live.capture import facts_of
from anna_tui.service.live.exchange import Captured, Identity, Incoming
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.session_id import SessionFinder, is_opening
from anna_tui.service.live.sessions import LiveSession
from anna_tui.service.projects.identity import place_of
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.steering.forks import find_fork, inherit
from anna_tui.service.workspace import Workspace
from anna_tui.steering.rewrites import RequestIndex, omissions
from anna_tui.store import directives, rewrites, sessions, turns
from anna_tui.store.decisions import records


async def may_be_steered(workspace: Workspace, incoming: Incoming) -> bool:
    """Whether anything could apply to a request that names no session. It is read only if that can tell."""
    database = workspace.database
    return await _is_steering_in_use(workspace) and bool(
        _steers_every_session(workspace)
        or incoming.caller.profile.makes_call_ids  # an imported session is known by those alone
        or await directives.any_steered_by_prefix(database)
        or await rewrites.session_inserting_at(database, incoming.prefix_hashes)
        or (
            _can_start(incoming)
            and (await _tool_omissions(workspace, incoming) or await _has_rules(workspace, incoming))
        )
    )


async def start_session(
    workspace: Workspace,
    queue: RecordingQueue,
    finder: SessionFinder,
    incoming: Incoming,
    identity: Identity,
    session: LiveSession,
) -> bool:
    """Does whatever is due at a session's first turn in this process. Returns whether it stored anything."""
    if session.has_started:
        return False
    if not await _is_steering_in_use(workspace):
        session.has_started = bool(incoming.caller.session_id)
        return False
    if not _can_start(incoming):
        session.has_started = incoming.purpose is Purpose.TURN  # a title may be asked for before the first
        return False
    omitted, fork = [], None
    if not await _has_begun(workspace, session.id):
        omitted = await _tool_omissions(workspace, incoming)
        if not identity.is_new and not is_opening(incoming.request.parts):
            fork = await find_fork(workspace, session.id, RequestIndex.of(incoming.request))
    has_rules = await _has_rules(workspace, incoming)
    await rewrites.add(workspace.database, session.id, omitted, incoming.at)
    if fork:
        await queue.record_now(Captured(incoming, identity, incoming.at))  # directives need its blocks
        await inherit(workspace, fork, incoming.at)
    if has_rules:
        await _ensure_stored(workspace, queue, finder, incoming, identity)
        await pin_rules(workspace, session.id)
    session.has_started = True
    return bool(omitted or fork or has_rules)


async def _ensure_stored(
    workspace: Workspace, queue: RecordingQueue, finder: SessionFinder, incoming: Incoming, identity: Identity
) -> None:
    """Stores a new session without its blocks. That is all that a pin needs, and it takes no recorder."""
    if await sessions.get(workspace.database, identity.session_id, incoming.at):
        return
    if incoming.caller.profile.delegation:
        await queue.nearly_recorded()  # its parent is known by the reply that started it
    empty = ContextDelta(facts_of(incoming, identity, finder), incoming.at, keep=0, sent=())
    await Recorder(workspace, Source.WIRE).record([empty])


def _can_start(incoming: Incoming) -> bool:
    return incoming.purpose is Purpose.TURN and not incoming.request.held_by_server


def _steers_every_session(workspace: Workspace) -> bool:
    return workspace.config.autopilot or bool(workspace.config.always_compress)


async def _is_steering_in_use(workspace: Workspace) -> bool:
    return (
        _steers_every_session(workspace)
        or await directives.anything_is_steered(workspace.database)
        or await rewrites.any_insertions(workspace.database)
        or await records.any_rules(workspace.database)
    )


async def _has_begun(workspace: Workspace, session_id: str) -> bool:
    """Whether a proxy has served the session before. An imported transcript does not count."""
    marker, _ = await directives.marker_and_controls(workspace.database, session_id)
    is_steered = bool(marker.last_insertion or marker.last_rewrite)
    return is_steered or await turns.any_from_wire(workspace.database, session_id)


async def _project_of(workspace: Workspace, incoming: Incoming) -> str | None:
    folder = incoming.agent_folder
    return (await place_of(workspace.database, folder)).project.id if folder else None


async def _has_rules(workspace: Workspace, incoming: Incoming) -> bool:
    project = await _project_of(workspace, incoming) if await records.any_rules(workspace.database) else None
    return bool(project and await rules_of(workspace, project))


async def _tool_omissions(workspace: Workspace, incoming: Incoming) -> list[Rewrite]:
    """Tools go only from a session's first request, since a later change would lose the whole cache."""
    project = await _project_of(workspace, incoming) if is_opening(incoming.request.parts) else None
    tools = await omitted_tools(workspace, project, incoming.caller.agent) if project else set()
    return omissions(RequestIndex.of(incoming.request), tools) if tools else []
