"""Turns drafts into decisions, and withdraws those that no longer hold, in the caller's transaction."""

from collections.abc import Iterable, Sequence

from anna_tui.memory.decisions.instructions import without_command
from anna_tui.memory.decisions.proposals import gist_of
from anna_tui.memory.text.ids import short_id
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
    Draft,
    RoutingDetails,
    TaskDetails,
)
from anna_tui.model.memory import Task
from anna_tui.model.ranges import BlockRanges
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, projects
from anna_tui.store.database import as_json
from anna_tui.store.decisions import records, subjects


async def save_drafts(workspace: Workspace, project: str, drafts: Sequence[Draft]) -> None:
    if not drafts:
        return
    database = workspace.database
    drafts = await _without_known_rules(workspace, project, drafts)
    named = await _subjects(workspace, project, [(each.type, each.subject) for each in drafts])
    by_subject = dict(zip(named, drafts, strict=True))
    latest = await subjects.latest(database, by_subject)
    news = {subject: each for subject, each in by_subject.items() if _is_news(each, latest.get(subject))}
    ids = await _unused_ids(workspace, news)
    made = [(_decision(ids[subject], project, draft), subject) for subject, draft in news.items()]
    superseded = {ids[subject]: latest[subject].id for subject in news if subject in latest}
    await records.add(database, made, superseded, workspace.clock())
    if superseded:
        await subjects.release(database, superseded.values())
    await subjects.add_pending_links(
        database, [(ids[subject], link) for subject, draft in news.items() for link in draft.pending_links]
    )


async def retract(workspace: Workspace, project: str, breakage_ids: Iterable[str]) -> None:
    """Withdraws the error decisions about breakages that have since turned out not to be any."""
    named = await _subjects(workspace, project, [(DecisionType.ERROR, id) for id in breakage_ids])
    found = await subjects.latest(workspace.database, named)
    ids = [each.id for each in found.values() if each.state in CURRENT]
    await _withdraw(workspace, ids, "later evidence shows no such error")


async def _subjects(workspace: Workspace, project: str, names: list[tuple[DecisionType, str]]) -> list[str]:
    """The subject of each name. A restored decision keeps the one from its project's former id."""
    found = [short_id("s", project, *name) for name in names]
    for former in await projects.former_ids(workspace.database, project):
        earlier = [short_id("s", former, *name) for name in names]
        known = await subjects.latest(workspace.database, earlier)
        restored = {subject for subject, decision in known.items() if decision.project == project}
        found = [old if old in restored else new for old, new in zip(earlier, found, strict=True)]
    return found


def _is_news(draft: Draft, latest: Decision | None) -> bool:
    """Whether a draft calls for a decision. What was taken back stays so, and no rule is proposed twice."""
    if latest is None:
        return True
    is_same = (latest.text, latest.details) == (draft.text, draft.details)
    return not is_same and latest.state in CURRENT and draft.type is not DecisionType.RULE


async def _without_known_rules(
    workspace: Workspace, project: str, drafts: Sequence[Draft]
) -> Sequence[Draft]:
    """The drafts, without proposals of what is a rule already."""
    if all(each.type is not DecisionType.RULE for each in drafts):
        return drafts
    known = {gist_of(rule.text) for rule in await records.rules(workspace.database, project, None)}
    return [each for each in drafts if each.type is not DecisionType.RULE or each.subject not in known]


async def _unused_ids(workspace: Workspace, drafts: dict[str, Draft]) -> dict[str, str]:
    """Gives each draft a free id made from what it says, so that a live session and its import agree."""
    ids: dict[str, str] = {}
    said = {subject: as_json((each.text, each.details)) for subject, each in drafts.items()}
    attempt = 0
    while waiting := said.keys() - ids.keys():
        candidates = {short_id("d", subject, said[subject], str(attempt)): subject for subject in waiting}
        taken = await records.by_ids(workspace.database, candidates)
        ids |= {subject: id for id, subject in candidates.items() if id not in taken}
        attempt += 1
    return ids


def _decision(id: str, project: str, draft: Draft) -> Decision:
    priority, days = TERMS[draft.type]
    is_proposal = draft.type is DecisionType.RULE
    return Decision(
        id=id,
        type=draft.type,
        project=project,
        session_id=draft.session_id,
        at=draft.at,
        priority=priority,
        keep_until=draft.at + (days or PROPOSAL_DAYS) * DAY,
        author=Decider.ANNA,
        scope=DecisionScope.PROJECT if is_proposal else DecisionScope.SESSION,
        text=draft.text,
        block_id=draft.block_id,
        details=draft.details,
        state=DecisionState.PROPOSED if is_proposal else DecisionState.ACTIVE,
    )


async def withdraw_misquotes(
    workspace: Workspace, session_id: str, tasks: Sequence[Task], rules: Iterable[str]
) -> None:
    """Withdraws each decision whose quotation a new reading did not give, in the caller's transaction."""
    said = {task.request for task in tasks} | set(rules)
    made = await subjects.current_in(workspace.database, session_id)
    ids = [
        each.id for each in made if (quote := _quote_in(each)) and not {quote, without_command(quote)} & said
    ]
    await _withdraw(workspace, ids, "it quotes text that the user did not type")


async def withdraw_copied(workspace: Workspace, session_id: str, copied: BlockRanges) -> None:
    """Withdraws the decisions about work that turns out to be another session's. A rule is the project's."""
    made = await subjects.current_in(workspace.database, session_id)
    about = await blocks.by_ids(workspace.database, (each.block_id or "" for each in made))
    foreign = {block.id for block in about.values() if block.number in copied}
    ids = [each.id for each in made if each.type is not DecisionType.RULE and each.block_id in foreign]
    await _withdraw(workspace, ids, "its session only copied this work from another")


async def _withdraw(workspace: Workspace, ids: list[str], reason: str) -> None:
    """Withdraws decisions and frees their subjects, so that the same can be decided again."""
    if ids:
        events = [
            AuditEvent(id, workspace.clock(), AuditAction.WITHDRAWN, Decider.ANNA, reason) for id in ids
        ]
        await records.add_events(workspace.database, events)
        await subjects.release(workspace.database, ids, with_subject=True)


def _quote_in(decision: Decision) -> str | None:
    if isinstance(decision.details, TaskDetails | RoutingDetails):
        return decision.details.request
    return decision.text if decision.type is DecisionType.RULE else None
