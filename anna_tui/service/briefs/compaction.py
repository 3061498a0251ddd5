"""Carries a session's decisions over a compaction."""

from anna_tui.memory.briefs.items import MOST_TOKENS_AFTER_COMPACTION, text_of, tokens_in
from anna_tui.memory.decisions.compaction import Carried, carry
from anna_tui.memory.decisions.relevance import standing
from anna_tui.model.briefs import Brief
from anna_tui.model.decisions import AuditAction, AuditEvent, Decider, DecisionType
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.service.decisions.rules import pinned_rules
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import records


async def note_carried(workspace: Workspace, brief: Brief) -> None:
    """Archives what the budget called for and adds to the audit trails, once that brief has been given."""
    told, now = {item.about for item in brief.items}, workspace.clock()
    note = f"at a compaction of session {brief.session_id}"
    async with workspace.database.transaction():
        treatments = (await carried(workspace, brief.project, brief.session_id)).treatments
        events = [
            AuditEvent(id, now, act, Decider.ANNA, note)
            for id, act in treatments.items()
            if id in told or act in (AuditAction.ARCHIVED, AuditAction.LISTED)
        ]
        await records.add_events(workspace.database, events)


async def carried(workspace: Workspace, project: str, session_id: str) -> Carried:
    """The decisions for the brief after a compaction, most important first. It changes nothing."""
    now = workspace.clock()
    found = await records.in_force(workspace.database, project, session_id, now)
    rules = [each for each in found if each.type is DecisionType.RULE]
    pinned = await pinned_rules(workspace, session_id, rules) if rules else set()  # their pins restate them
    # A rule goes whole or not at all.
    left_out = pinned | {each.id for each in rules if has_placeholder(each.text)}
    budget = min(workspace.config.decision_tokens, MOST_TOKENS_AFTER_COMPACTION - tokens_in(text_of([])))
    return carry([each for each in standing(found) if each.id not in left_out], budget, now)
