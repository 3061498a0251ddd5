"""All that the board knows of one session, for its detail pane."""

from collections.abc import Iterator

from anna_tui import display
from anna_tui.model.board import CheckState, LiveActivity, LiveRow, SessionWork
from anna_tui.model.findings import Line, Tone
from anna_tui.model.sessions import Session
from anna_tui.render.allowances import percent
from anna_tui.render.board import alert_line, allowance_line, cents, checks_cell, outcome_cell, status_cell
from anna_tui.render.budgets import turns_left_phrase
from anna_tui.render.reviews import finding_line

_CHECKS = {
    CheckState.GREEN: "green on the tree as it is",
    CheckState.RED: "red",
    CheckState.STALE: "stale: the code has changed since they ran",
    CheckState.NONE: "none has run",
}


def session_details(
    session: Session, activity: LiveActivity | None, row: LiveRow | None, work: SessionWork | None, now: float
) -> list[Line]:
    """What needs the user comes first. A live sub-agent has an activity, but no row of its own."""
    paragraphs = [
        [Line(session.title or session.id, Tone.HEADING)],
        list(_doing(activity)) if activity else [],
        list(map(alert_line, row.alerts) if row else map(finding_line, work.findings if work else ())),
        [*(_live_facts(row, now) if row else _ended_facts(session, work)), *_facts(session)],
        list(_subagents(row)) if row else [],
        list(_files(work)) if work else [],
        [Line("Last said", Tone.HEADING), Line(work.last_words)]
        if work and work.last_words and not activity
        else [],
    ]
    return [line for lines in paragraphs if lines for line in (Line(), *lines)][1:]


def _fact(name: str, text: str, tone: Tone = Tone.PLAIN) -> Line:
    return Line(f"{name:<10}{text}", tone)


def _doing(activity: LiveActivity) -> Iterator[Line]:
    status = status_cell(activity.status)
    yield Line(f"{status.text} since {display.moment(activity.since)}", status.tone)
    if activity.doing:
        yield Line(activity.doing)


def _live_facts(row: LiveRow, now: float) -> Iterator[Line]:
    yield _fact("Checks", _CHECKS[row.checks], checks_cell(row.checks).tone)
    if row.context_share is not None:
        outlook = "" if row.turns_left is None else f", {turns_left_phrase(row.turns_left)}"
        size = display.tokens(row.session.context_tokens)
        yield _fact("Context", f"{size}, {percent(row.context_share)} of its budget{outlook}")
    if row.allowance:
        plan = allowance_line(row.allowance, [], now)
        yield _fact("Plan", plan.text, Tone.WARNING if row.allowance.is_nearly_used else Tone.PLAIN)
    yield from _cost(row.session, cents(row.spending))
    yield from _place(row.branch, row.worktree)
    if pane := row.activity.pane:
        yield _fact("Pane", pane.id)


def _ended_facts(session: Session, work: SessionWork | None) -> Iterator[Line]:
    if work and (outcome := outcome_cell(work)).text:
        yield _fact("Outcome", outcome.text, outcome.tone)
    yield _fact("Context", display.tokens(session.context_tokens))
    yield from _cost(session, cents(work.spending) if work else "")
    yield from _place(session.branch, session.root or session.folder)


def _cost(session: Session, dollars: str) -> Iterator[Line]:
    if dollars:
        yield _fact("Cost", f"{dollars} in list-price equivalents" if session.on_plan else dollars)


def _place(branch: str | None, worktree: str | None) -> Iterator[Line]:
    return (_fact(name, text) for name, text in (("Branch", branch), ("Worktree", worktree)) if text)


def _facts(session: Session) -> Iterator[Line]:
    yield _fact("Agent", ", ".join(filter(None, (session.agent, session.model))), Tone.DIM)
    yield _fact(
        "Began", f"{display.moment(session.started)}, {display.plural(session.turns, 'turn')}", Tone.DIM
    )
    yield _fact("Session", session.id, Tone.DIM)


def _subagents(row: LiveRow) -> Iterator[Line]:
    if row.subagents:
        yield Line(display.plural(len(row.subagents), "sub-agent"), Tone.HEADING)
    for each in row.subagents:
        yield Line(f"  {status_cell(each.activity.status).text}  {each.session.title or each.session.id}")


def _files(work: SessionWork) -> Iterator[Line]:
    if work.files:
        yield Line(f"{display.plural(len(work.files), 'file')} changed", Tone.HEADING)
    for file in work.files:
        yield Line(f"  {file.path}  +{file.added} -{file.removed}")
