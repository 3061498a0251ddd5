"""Decisions as the interface shows them: lines, ready to draw."""

from msgspec.structs import replace

from anna_tui.display import one_line, plural
from anna_tui.model.decisions import Decision, DecisionState, DecisionType
from anna_tui.model.findings import Line, Page, Tone
from anna_tui.render import decisions
from anna_tui.render.rules import quote_lines
from anna_tui.service.decisions import queries
from anna_tui.service.decisions.repeats import quotes_of
from anna_tui.service.workspace import Workspace

_MOST_LISTED = 200


async def listing(
    workspace: Workspace,
    project: str,
    text: str = "",
    session_id: str | None = None,
    *,
    everything: bool = False,
) -> Page:
    """Lists proposals, then rules, then other decisions, newest first. With a session, only its others."""
    states = (DecisionState.PROPOSED, DecisionState.ACTIVE)
    rules = await queries.query(workspace, project, type=DecisionType.RULE, text=text, states=states)
    rules.sort(key=lambda rule: rule.state is not DecisionState.PROPOSED)
    with_routine = everything or bool(text)
    latest = await queries.query(
        workspace, project, session_id=session_id, text=text, limit=_MOST_LISTED, with_routine=with_routine
    )
    found = {each.id: each for each in (*rules, *latest)}.values()
    proposed = sum(each.state is DecisionState.PROPOSED for each in rules)
    summary = f"{plural(proposed, 'rule')} to confirm" if proposed else ""
    return Page(
        list(map(_row, found)) or [Line("No decisions are in force. `anna decide` records one.", Tone.DIM)],
        summary,
        0 if with_routine else await queries.count_routine(workspace, project, session_id),
    )


async def details(workspace: Workspace, decision_id: str) -> Page:
    """All that is known of a decision, and the tree that it is in."""
    record = await queries.get_record(workspace, decision_id)
    tree = decisions.lineage_lines(await queries.lineage(workspace, record.decision), decision_id)
    quotes = (await quotes_of(workspace, [record.decision]))[record.decision.id]
    return Page(
        [*decisions.details(record), *quote_lines(quotes), Line(), Line("Lineage", Tone.HEADING), *tree]
    )


def _row(decision: Decision) -> Line:
    label = decision.type if decision.state is DecisionState.ACTIVE else decision.state
    return replace(decisions.headline(decision), text=f"{label.upper():<9}{one_line(decision.text, 200)}")
