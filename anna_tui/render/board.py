"""The board in words: its cells, its line for a status bar, and JSON."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict

from anna_tui import display
from anna_tui.agents.registry import profile_of
from anna_tui.context.zones import NEAR_LIMIT
from anna_tui.jsonio import Json
from anna_tui.model.allowances import Allowance
from anna_tui.model.board import (
    Alert,
    CheckState,
    LiveActivity,
    LiveRow,
    LiveStatus,
    SessionWork,
    WorkOutcome,
)
from anna_tui.model.findings import Line, Tone
from anna_tui.model.money import Spending
from anna_tui.model.sessions import Session
from anna_tui.render.allowances import name_of, percent

_CHECK_TONES = {CheckState.GREEN: Tone.GOOD, CheckState.RED: Tone.BAD, CheckState.STALE: Tone.WARNING}
_OUTCOME_TONES = {WorkOutcome.GREEN: Tone.GOOD, WorkOutcome.RED: Tone.BAD, WorkOutcome.UNTESTED: Tone.WARNING}
_NAMED_IN_A_LINE = 2


def status_cell(status: LiveStatus) -> Line:
    """In capitals if it needs the user, so that no colour is needed to tell."""
    if status.needs_user:
        return Line(status.upper(), Tone.BAD if status is LiveStatus.ERROR else Tone.WARNING)
    return Line(status, Tone.GOOD if status is LiveStatus.WORKING else Tone.DIM)


def since_of(activity: LiveActivity, now: float) -> str:
    return display.duration(int(max(0, now - activity.since)))


def project_name(session: Session) -> str:
    return Path(session.project_folder or "").name


def branch_of(row: LiveRow) -> str:
    """Its branch, with a mark if that is checked out in a worktree of its own."""
    is_linked = row.worktree and Path(row.worktree).name != project_name(row.session)
    return " ".join(filter(None, (row.branch, "(wt)" if is_linked else "")))


def agent_name(session: Session) -> str:
    return profile_of(session.agent).command or session.agent


def share_cell(row: LiveRow) -> Line:
    if (share := row.context_share) is None:
        return Line()
    return Line(percent(share), Tone.WARNING if share >= NEAR_LIMIT else Tone.PLAIN)


def checks_cell(state: CheckState) -> Line:
    return Line(state, _CHECK_TONES[state]) if state in _CHECK_TONES else Line()


def outcome_cell(work: SessionWork) -> Line:
    return Line(work.outcome, _OUTCOME_TONES[work.outcome]) if work.outcome in _OUTCOME_TONES else Line()


def cost_of(spent: Spending) -> float | None:
    """The dollars, or None if no call has a price."""
    return None if spent.unpriced_requests and not spent.cost else spent.cost


def cents(spent: Spending, on_plan: bool = False) -> str:
    """The dollars to a cent. `+?` marks a sum that leaves calls out, and `*` list-price equivalents."""
    if not (cost := cost_of(spent)):
        return ""
    return f"{_to_a_cent(cost)}{'+?' if spent.unpriced_requests else ''}{'*' if on_plan else ''}"


def _to_a_cent(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.005 else "<$0.01"


def cost_cell(row: LiveRow) -> Line:
    if allowance := row.allowance:
        tone = Tone.WARNING if allowance.is_nearly_used else Tone.DIM
        return Line(f"{allowance.window} {percent(allowance.used)}", tone)
    return Line(cents(row.spending, row.session.on_plan), Tone.DIM)


def alert_line(alert: Alert) -> Line:
    return Line(f"! {alert.text}", Tone.BAD if alert.kind in ("red", "collision") else Tone.WARNING)


def headcount(rows: Sequence[LiveRow]) -> str:
    """Such as "4 live, 2 need you"."""
    waiting = sum(row.activity.status.needs_user for row in rows)
    calling = f", {waiting} {'needs' if waiting == 1 else 'need'} you" if waiting else ""
    return f"{len(rows)} live{calling}" if rows else "no live session"


def outlay(rows: Sequence[LiveRow], now: float) -> list[Line]:
    """Each allowance that the sessions draw on, and then the dollars that the others have spent."""
    drawn = [row.allowance for row in rows if row.allowance]
    allowances = list({(each.plan, each.account, each.window): each for each in drawn}.values())
    dollars = sum(row.spending.cost for row in rows if not row.session.on_plan)
    lines = [allowance_line(each, allowances, now) for each in allowances]
    return [*lines, Line(_to_a_cent(dollars), Tone.DIM)] if dollars else lines


def allowance_line(allowance: Allowance, among: Sequence[Allowance], now: float) -> Line:
    resets = f", resets {display.upcoming(allowance.resets_at, now)}" if allowance.resets_at else ""
    text = f"{name_of(allowance, among)} {percent(allowance.used)}{resets}"
    return Line(text, Tone.WARNING if allowance.is_nearly_used else Tone.DIM)


def status_line(live: Sequence[tuple[Session, LiveActivity]], now: float) -> str:
    """Such as "PERMISSION shop 3m, 2 working, 1 done". It is empty while no session is live."""
    named = [(session, each) for session, each in live if each.status.needs_user][:_NAMED_IN_A_LINE]
    counts = Counter(activity.status for _, activity in live[len(named) :])
    return ", ".join(
        (
            *(
                f"{status_cell(each.status).text} {_plain_name(session)} {since_of(each, now)}"
                for session, each in named
            ),
            *(f"{count} {status_cell(status).text}" for status, count in counts.items()),
        )
    )


def _plain_name(session: Session) -> str:
    """A name that no status bar takes for its own markup, as tmux would `#[` and a prompt `%` or `$(`."""
    name = project_name(session) or agent_name(session)
    return "".join(each if each.isalnum() or each in "-_." else "_" for each in name[:20])


def row_record(row: LiveRow) -> Json:
    session, allowance = row.session, row.allowance
    return {
        "session_id": session.id,
        "agent": session.agent,
        "model": session.model,
        "title": session.title,
        "project": session.project_folder,
        "worktree": row.worktree,
        "branch": row.branch,
        **_activity_record(row.activity),
        "context_share": row.context_share and round(row.context_share, 4),
        "turns_left": row.turns_left,
        "cost": cost_of(row.spending),
        "on_plan": session.on_plan,
        "allowance": _allowance_record(allowance) if allowance else None,
        "pane": asdict(row.activity.pane) if row.activity.pane else None,
        "checks": row.checks,
        "alerts": [{"kind": alert.kind, "text": alert.text} for alert in row.alerts],
        "subagents": [
            {"session_id": each.session.id, "title": each.session.title, **_activity_record(each.activity)}
            for each in row.subagents
        ],
    }


def _activity_record(activity: LiveActivity) -> Json:
    return {
        "status": activity.status,
        "needs_user": activity.status.needs_user,
        "since": display.timestamp(activity.since),
        "doing": activity.doing,
    }


def _allowance_record(allowance: Allowance) -> Json:
    resets_at = display.timestamp(allowance.resets_at) if allowance.resets_at else None
    return {
        "plan": allowance.plan,
        "window": allowance.window,
        "used": allowance.used,
        "resets_at": resets_at,
    }
