"""Decisions that the user or an agent records, confirms or withdraws."""

import uuid
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.memory.text.ids import short_id
from anna_tui.model.blocks import Block
from anna_tui.model.decisions import (
    CURRENT,
    DAY,
    PROPOSAL_DAYS,
    TERMS,
    AuditAction,
    AuditEvent,
    Decider,
    Decision,
    DecisionScope,
    DecisionState,
    DecisionType,
    Enforcement,
    Link,
    Priority,
    Relation,
)
from anna_tui.redact import redact
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.service.decisions import rules
from anna_tui.service.decisions.queries import find_decision
from anna_tui.service.enforcement import terms
from anna_tui.service.projects.identity import ensure_stored
from anna_tui.service.recording.privacy import is_withheld, keeps_text
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace
from anna_tui.steering.placeholders import check_sendable
from anna_tui.store.decisions import records

LONGEST_TEXT = 2_000
_SECRET_LEFT_OUT = "A secret in it was not stored, and agents get the text without that word."


class Recorded(Struct, frozen=True):
    decision: Decision
    warnings: list[str]


async def record(
    workspace: Workspace,
    project: str,
    text: str,
    *,
    author: Decider,
    type: DecisionType | None = None,
    session_id: str | None = None,
    priority: Priority | None = None,
    scope: DecisionScope | None = None,
    days: int | None = None,
    supersedes: str | None = None,
    links: Sequence[tuple[Relation, str]] = (),
    block: Block | None = None,
    enforcement: Enforcement | None = None,
) -> Recorded:
    """Records a decision. What is left out is as in the one that it supersedes, or as usual for its type.

    Only the user makes rules, and only the user's are enforced: anyone else's is a proposal.
    """
    typed, text = text, _checked(text)
    if author is not Decider.USER:
        await _check_privacy(workspace, project)
    async with workspace.database.transaction():
        old = await _changeable(workspace, supersedes, project, author) if supersedes else None
        type = type or (old.type if old else _usual_type(author, priority))
        model = old if old and old.type is type else None
        session_id = block.session_id if block else session_id
        scope = scope or (
            old.scope if old else DecisionScope.SESSION if session_id else DecisionScope.PROJECT
        )
        session_id = session_id or (old.session_id if old else None)
        priority = priority or (model.priority if model else TERMS[type][0])
        _check_terms(type, priority, days, scope, session_id)
        if type is DecisionType.RULE:
            check_sendable(typed, "rule")
        is_proposal = type is DecisionType.RULE and author is not Decider.USER
        if enforcement and (is_proposal or type is not DecisionType.RULE):
            raise AnnaError("Only a rule of the user's can be enforced.")
        folder = await project_folder(workspace, project)
        inherited = model.enforced if model else None
        enforcement = inherited if enforcement is None else terms.checked(enforcement, folder)
        now, days = workspace.clock(), PROPOSAL_DAYS if is_proposal else days or TERMS[type][1]
        decision = Decision(
            short_id("d", uuid.uuid4().hex), type, project, session_id, now, priority,
            now + days * DAY if days else None, author, scope, text,
            block.id if block else old.block_id if old else None, enforcement or None,
            state=DecisionState.PROPOSED if is_proposal else DecisionState.ACTIVE,
            project_folder=folder,
        )  # fmt: skip
        if not (old or links) and (same := await _same_rule(workspace, decision)):
            joined = (same.enforced or Enforcement()) | (enforcement or Enforcement())
            if (joined or None) == same.enforced:
                return Recorded(same, [f"That is already rule {same.id}."])
            if same.scope is scope:  # the same words, with more to enforce
                old, decision = same, replace(decision, details=terms.checked(joined, folder))
        if author is Decider.AGENT and not (old or links) and (same := await _repeated(workspace, decision)):
            return Recorded(same, [])
        await ensure_stored(workspace.database, project)
        return await _add(workspace, decision, old, links)


async def confirm(
    workspace: Workspace,
    name: str,
    scope: DecisionScope | None = None,
    text: str | None = None,
    enforcement: Enforcement | None = None,
) -> Recorded:
    """Makes a proposed rule the user's own, in other words if they give some.

    An enforcement can also be added to a rule that is theirs already. An empty one ends all that it has.
    """
    rule = await confirmable(workspace, name, changes_enforcement=enforcement is not None)
    if enforcement and rule.enforced:
        enforcement = rule.enforced | enforcement
    return await record(
        workspace,
        rule.project,
        rule.text if text is None else text,
        author=Decider.USER,
        scope=scope,
        supersedes=rule.id,
        enforcement=enforcement,
    )


async def confirmable(workspace: Workspace, name: str, *, changes_enforcement: bool) -> Decision:
    rule = await find_decision(workspace, name)
    if rule.type is not DecisionType.RULE or (rule.author is Decider.USER and not changes_enforcement):
        raise AnnaError(f"{rule.id} is not a proposed rule. `anna decisions --state proposed` lists those.")
    return await _changeable(workspace, rule.id, None, Decider.USER)


async def withdraw(workspace: Workspace, name: str, reason: str = "") -> Decision:
    """Withdraws a decision: it stays on record, but is not pinned, carried or proposed again."""
    async with workspace.database.transaction():
        decision = await _changeable(workspace, name, None, Decider.USER)
        event = AuditEvent(
            decision.id, workspace.clock(), AuditAction.WITHDRAWN, Decider.USER, redact(reason.strip())
        )
        await records.add_events(workspace.database, [event])
        await rules.lift(workspace, decision)
    return replace(decision, state=DecisionState.WITHDRAWN)


async def _add(
    workspace: Workspace, decision: Decision, old: Decision | None, links: Sequence[tuple[Relation, str]]
) -> Recorded:
    database, id = workspace.database, decision.id
    if any(relation is Relation.SUPERSEDES for relation, _ in links):
        raise AnnaError(
            "A link cannot supersede a decision. Name that decision as the one that is superseded."
        )
    made = [Link(id, how, (await find_decision(workspace, to, decision.project)).id) for how, to in links]
    await records.add(database, [(decision, None)], {id: old.id} if old else {}, decision.at)
    await records.add_links(database, made)
    had_old = await rules.lift(workspace, old) if old else []
    warnings = [_SECRET_LEFT_OUT] if has_placeholder(decision.text) else []
    if decision.type is DecisionType.RULE and decision.state is DecisionState.ACTIVE:
        warnings += await rules.enforce(workspace, decision, had_old)
    return Recorded(decision, warnings)


async def _changeable(workspace: Workspace, name: str, project: str | None, by: Decider) -> Decision:
    decision = await find_decision(workspace, name, project)
    if decision.state not in CURRENT:
        raise AnnaError(f"{decision.id} is already {decision.state}. See `anna lineage {decision.id}`.")
    if decision.author is Decider.USER and by is not Decider.USER:
        raise AnnaError(f"{decision.id} is the user's, so only the user can change it. Link to it instead.")
    return decision


async def _same_rule(workspace: Workspace, new: Decision) -> Decision | None:
    if new.type is not DecisionType.RULE:
        return None
    known = await rules.rules_of(workspace, new.project, new.session_id)
    return next(
        (r for r in known if r.text == new.text and r.scope in (new.scope, DecisionScope.PROJECT)), None
    )


async def _repeated(workspace: Workspace, new: Decision) -> Decision | None:
    """The same record by the same session. A call is made again if its answer was lost."""

    def essence(of: Decision) -> object:
        term = of.keep_until and round(of.keep_until - of.at)
        return of.author, of.session_id, of.type, of.priority, of.scope, term, of.text

    known = await records.in_force(workspace.database, new.project, new.session_id or "", new.at)
    return next((each for each in known if essence(each) == essence(new)), None)


def _usual_type(author: Decider, priority: Priority | None) -> DecisionType:
    is_rule = author is Decider.USER and priority in (None, Priority.CRITICAL)
    return DecisionType.RULE if is_rule else DecisionType.NOTE


def _checked(text: str) -> str:
    if not (text := text.strip()):
        raise AnnaError("A decision needs some text.")
    if len(text) > LONGEST_TEXT:
        raise AnnaError(
            f"A decision may have {LONGEST_TEXT:,} characters, and this has {len(text):,}. Shorten it."
        )
    return redact(text)


async def _check_privacy(workspace: Workspace, project: str) -> None:
    """Refuses an agent's decision where conversation is not stored, since its words are conversation."""
    if not keeps_text(workspace):
        raise AnnaError('Nothing was recorded: the user has anna store no text (privacy = "metadata").')
    if await is_withheld(workspace, await project_folder(workspace, project)):
        raise AnnaError("Nothing was recorded: the user has excluded this project (excluded_projects).")


def _check_terms(
    type: DecisionType, priority: Priority, days: int | None, scope: DecisionScope, session_id: str | None
) -> None:
    if type is DecisionType.RULE and (priority is not Priority.CRITICAL or days is not None):
        raise AnnaError("A rule is critical, and is kept until it is withdrawn. Record a note instead.")
    if days is not None and days < 1:
        raise AnnaError("A decision is kept for at least one day.")
    if scope is DecisionScope.SESSION and not session_id:
        raise AnnaError("A decision for one session needs that session. Name it, or use the project's scope.")
