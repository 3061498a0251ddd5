"""Withdraws the decisions that took an agent's text or a file's for the user's words."""

from collections.abc import Sequence

from anna_tui.model.decisions import (
    AuditAction,
    AuditEvent,
    Decider,
    Decision,
    DecisionType,
    Draft,
    RoutingDetails,
    TaskDetails,
)
from anna_tui.model.memory import Task
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import records, subjects

_REASON = "it quotes text that the user did not type"


async def withdraw_misquotes(
    workspace: Workspace, session_id: str, tasks: Sequence[Task], drafts: Sequence[Draft]
) -> None:
    """Withdraws each decision whose quotation a new reading did not give, in the caller's transaction."""
    database, now = workspace.database, workspace.clock()
    said = {task.request for task in tasks} | {each.text for each in drafts if each.type is DecisionType.RULE}
    made = await subjects.current_in(database, session_id)
    if ids := [each.id for each in made if (quote := _quote_in(each)) and quote not in said]:
        await records.add_events(
            database, [AuditEvent(id, now, AuditAction.WITHDRAWN, Decider.ANNA, _REASON) for id in ids]
        )
        await subjects.release(database, ids, with_subject=True)  # the user may yet say the same


def _quote_in(decision: Decision) -> str | None:
    if isinstance(decision.details, TaskDetails | RoutingDetails):
        return decision.details.request
    return decision.text if decision.type is DecisionType.RULE else None
