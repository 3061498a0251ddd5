"""Keeps rules pinned in the sessions that they apply to."""

from anna_tui.errors import AnnaError, StoreError
from anna_tui.model.decisions import AuditAction, AuditEvent, Decider, Decision, DecisionScope
from anna_tui.model.directives import Directive, Verb
from anna_tui.model.sessions import Session
from anna_tui.service.directives import issue
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.steering.pins import pin_rule, pins_in, rule_key
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, notices, sessions
from anna_tui.store.decisions import records


async def rules_of(workspace: Workspace, project: str, session_id: str | None = None) -> list[Decision]:
    """The rules of a project and of a session, oldest first. The session need not be in the store."""
    return await records.rules(workspace.database, project, session_id)


async def pin_rules(workspace: Workspace, session_id: str) -> None:
    """Gives a stored session each rule that it has never had. One that the user unpinned stays unpinned."""
    database = workspace.database
    session = await sessions.get(database, session_id, workspace.clock())
    if session and await rules_of(workspace, memory_of(session), session_id):
        async with database.transaction():
            for rule in await rules_of(workspace, memory_of(session), session_id):
                if warning := await _pin_once(workspace, rule, session):
                    await notices.add(database, workspace.clock(), session_id, warning)


async def pinned_rules(workspace: Workspace, session_id: str, rules: list[Decision]) -> set[str]:
    """The ids of the rules that the session has a pin for, or had until the user took it out."""
    return {rule.id for rule in rules if await _has_had(workspace, session_id, rule)}


async def enforce(workspace: Workspace, rule: Decision, had_old: list[str]) -> list[str]:
    """Pins a new rule where it applies at once, within the caller's transaction. Returns warnings.

    `had_old` are the sessions that had the rule which it supersedes.
    """
    found = await sessions.newest_first(workspace.database, workspace.clock())
    warnings = [
        await _pin_once(workspace, rule, session)
        for session in found
        if session.id == rule.session_id
        or (
            rule.scope is DecisionScope.PROJECT
            and session.project == rule.project
            and (session.live or session.id in had_old)
        )
    ]
    return [warning for warning in warnings if warning]


async def lift(workspace: Workspace, rule: Decision) -> list[str]:
    """Unpins a rule everywhere, within the caller's transaction. Returns the sessions that had it pinned."""
    lifted = []
    for session_id, block_id in (await blocks.directed_by_key(workspace.database, rule_key(rule.id))).items():
        if any(each.block_id == block_id for each in await pins_in(workspace, session_id)):
            await issue(workspace, session_id, [Directive(Verb.UNPIN, block_id)])
            await _note(workspace, rule, AuditAction.UNPINNED, session_id)
            lifted.append(session_id)
    return lifted


async def _has_had(workspace: Workspace, session_id: str, rule: Decision) -> bool:
    return bool(await blocks.by_key(workspace.database, session_id, rule_key(rule.id)))


async def _pin_once(workspace: Workspace, rule: Decision, session: Session) -> str | None:
    if await _has_had(workspace, session.id, rule):
        return None
    try:
        await pin_rule(workspace, session, rule.id, rule.text)
    except StoreError:
        raise
    except AnnaError as refusal:  # the session's other pins leave no room, which must not cost it the rest
        return f"Rule {rule.id} is not pinned in session {session.id}. {refusal}"
    await _note(workspace, rule, AuditAction.PINNED, session.id)
    return None


async def _note(workspace: Workspace, rule: Decision, act: AuditAction, session_id: str) -> None:
    event = AuditEvent(rule.id, workspace.clock(), act, Decider.ANNA, f"in session {session_id}")
    await records.add_events(workspace.database, [event])
