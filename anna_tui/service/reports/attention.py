"""What there is to act on: the checks that still fail, pitfalls, and rules to confirm."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.display import one_line, plural
from anna_tui.memory.pitfalls import is_notable
from anna_tui.model.breakages import Breakage
from anna_tui.model.checks import CheckKind
from anna_tui.model.decisions import Decision, DecisionState, DecisionType
from anna_tui.model.findings import Line, Page, Tone
from anna_tui.model.pitfalls import Pitfall
from anna_tui.model.reviews import FindingKind, Review
from anna_tui.model.sessions import Session
from anna_tui.render import memory, memory_overview
from anna_tui.render.pitfalls import pitfall_lines
from anna_tui.render.reviews import labelled_finding
from anna_tui.render.rules import quote_lines
from anna_tui.service.decisions.queries import query
from anna_tui.service.decisions.repeats import quotes_of
from anna_tui.service.memory import queries
from anna_tui.service.memory.pitfalls import pitfalls_of
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.reports import project as reports
from anna_tui.service.workspace import Workspace

_MOST_OPEN = 30
_MOST_ENDED = 5
_MOST_PITFALLS = 5
_MOST_QUOTES = 3
_ALL_GREEN = Line("No check is known to be failing.", Tone.DIM)


async def at_a_glance(workspace: Workspace, review: Review) -> Page:
    """What there is to act on, the reviewed session's own first, and how its latest breakages ended."""
    session = review.session
    project = memory_of(session)
    still_open = await queries.what_broke(workspace, project, _MOST_OPEN, only_open=True, with_routine=False)
    still_open.sort(key=lambda each: each.span.latest.origin.session_id != session.id)
    current = _current(still_open, session)
    listed = {each.id for each in current}
    findings = [f for f in review.findings if f.kind is not FindingKind.RED or f.breakage_id not in listed]
    own = [each for each in current if each.span.latest.origin.session_id == session.id]
    lines = [
        *memory_overview.still_open(own),
        *map(labelled_finding, findings),
        *memory_overview.still_open(current[len(own) :]),
        *_in_passing(still_open, current),
    ] or [_ALL_GREEN]
    if claim := await reports.untested_prediction(workspace, session):
        lines.append(memory.prediction(*claim))
    pitfalls = list(filter(is_notable, await pitfalls_of(workspace, project)))
    if waiting := _counted((), pitfalls, await _proposals(workspace, project)):
        lines.append(Line(f"On the memory screen: {waiting}."))
    latest = await queries.what_broke(
        workspace, project, _MOST_ENDED, session_id=session.id, with_routine=False
    )
    told = {each.breakage_id for each in findings if each.file}
    lines += memory_overview.endings([each for each in latest if each.id not in told])
    return Page(lines, _counted(current, (), ()) or (plural(len(findings), "finding") if findings else ""))


async def to_act_on(
    workspace: Workspace,
    project: str,
    session: Session | None,
    agent: str | None,
    pitfalls: Sequence[Pitfall],
    *,
    everything: bool,
) -> Page:
    """The memory screen's first pane. `pitfalls` are those of every standing."""
    still_open = await queries.what_broke(
        workspace, project, _MOST_OPEN, agent=agent, only_open=True, with_routine=everything
    )
    active = list(filter(is_notable, pitfalls))
    shown = (
        [*active, *(each for each in pitfalls if each not in active)]
        if everything
        else active[:_MOST_PITFALLS]
    )
    proposals = await _proposals(workspace, project)
    current = still_open if everything else _current(still_open, session)
    failing = [*memory_overview.still_open(current, with_errors=True), *_in_passing(still_open, current)]
    lines = memory_overview.section("Open", failing) or [_ALL_GREEN]
    lines_of = pitfall_lines if everything else memory_overview.short_pitfall
    lines += memory_overview.section("Pitfalls", [line for each in shown for line in lines_of(each)])
    lines += memory_overview.section("Rules to confirm", await _with_quotes(workspace, proposals))
    hidden = len(still_open) - len(current) + len(pitfalls) - len(shown)
    return Page(lines, _counted(current, active, proposals), hidden)


def _current(still_open: Sequence[Breakage], session: Session | None) -> list[Breakage]:
    """Leaves out the red CI that only another session saw and no edit explains: it ends out of sight."""
    own = session.id if session else None
    return [
        each
        for each in still_open
        if each.kind is not CheckKind.CI or each.culprit or each.span.latest.origin.session_id == own
    ]


def _in_passing(still_open: Sequence[Breakage], current: Sequence[Breakage]) -> list[Line]:
    count = len(still_open) - len(current)
    return [Line(f"Other sessions last saw {plural(count, 'CI run')} red.", Tone.DIM)] if count else []


async def _proposals(workspace: Workspace, project: str) -> list[Decision]:
    return await query(workspace, project, type=DecisionType.RULE, states=[DecisionState.PROPOSED])


async def _with_quotes(workspace: Workspace, rules: Sequence[Decision]) -> list[Line]:
    """The rules, the most repeated first. Every line carries its rule's id, so that keys work on any."""
    quotes = await quotes_of(workspace, rules)
    return [
        replace(line, about=rule.id)
        for rule in sorted(rules, key=lambda each: -len(quotes[each.id]))
        for line in (Line(one_line(rule.text, 400)), *quote_lines(quotes[rule.id], _MOST_QUOTES))
    ]


def _counted(
    still_open: Sequence[Breakage], pitfalls: Sequence[Pitfall], proposals: Sequence[Decision]
) -> str:
    counts = (
        (still_open, f"{len(still_open)} open"),
        (pitfalls, plural(len(pitfalls), "pitfall")),
        (proposals, f"{plural(len(proposals), 'rule')} to confirm"),
    )
    return ", ".join(text for records, text in counts if records)
