"""The memory screen's panes, and the short form of its first that stands beside a session's context."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.display import one_line, plural
from anna_tui.model.breakages import Breakage
from anna_tui.model.decisions import Decision, DecisionState, DecisionType
from anna_tui.model.findings import Line, Page, Pattern, Tone
from anna_tui.model.pitfalls import Pitfall, Standing
from anna_tui.model.sessions import Session
from anna_tui.render import memory, memory_overview
from anna_tui.render.pitfalls import pitfall_lines, repeats_line
from anna_tui.render.rules import quote_lines
from anna_tui.service.briefs.select import brief_counts
from anna_tui.service.decisions.queries import query
from anna_tui.service.decisions.repeats import quotes_of
from anna_tui.service.memory import queries
from anna_tui.service.memory.pitfalls import pitfalls_of
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.reports import decisions
from anna_tui.service.reports import project as reports
from anna_tui.service.workspace import Workspace

_MOST_BREAKAGES = 150
_MOST_OPEN = 30
_MOST_ENDED = 5
_MOST_PITFALLS = 5
_MOST_QUOTES = 3
_ALL_GREEN = Line("No check is known to be failing.", Tone.DIM)


async def dashboard(
    workspace: Workspace,
    project: str,
    session: Session | None,
    agent: str | None,
    *,
    everything: bool = False,
) -> dict[str, Page]:
    """The pages of the memory screen, by the name of each pane. `everything` adds the routine records."""
    scope = workspace, project, agent
    still_open = await queries.what_broke(
        workspace, project, _MOST_OPEN, agent=agent, only_open=True, with_routine=False
    )
    patterns = await reports.patterns_of(*scope)
    advice = await reports.task_advice(workspace, session, patterns) if session else None
    pitfalls = await pitfalls_of(workspace, project, everything=True)
    return {
        "To act on": await _to_act_on(workspace, project, still_open, pitfalls, everything),
        "Consequences": await _consequences(*scope, patterns, everything),
        "Current task": Page(
            list(memory.task_advice(advice)) if advice else [Line("No session is open.", Tone.DIM)]
        ),
        "Rates": await _rates(*scope, pitfalls, everything),
        "Decisions": await decisions.listing(workspace, project, everything=everything),
    }


async def at_a_glance(workspace: Workspace, session: Session) -> Page:
    """What there is to act on, the session's own first, and how its latest breakages ended."""
    project = memory_of(session)
    still_open = await queries.what_broke(workspace, project, _MOST_OPEN, only_open=True, with_routine=False)
    still_open.sort(key=lambda each: each.span.latest.origin.session_id != session.id)
    lines = list(memory_overview.still_open(still_open)) or [_ALL_GREEN]
    if claim := await reports.untested_prediction(workspace, session):
        lines.append(memory.prediction(*claim))
    if waiting := _counted((), await pitfalls_of(workspace, project), await _proposals(workspace, project)):
        lines.append(Line(f"On the memory screen: {waiting}."))
    latest = await queries.what_broke(
        workspace, project, _MOST_ENDED, session_id=session.id, with_routine=False
    )
    lines += memory_overview.endings(latest)
    return Page(lines, _counted(still_open, (), ()))


async def _to_act_on(
    workspace: Workspace,
    project: str,
    still_open: Sequence[Breakage],
    pitfalls: Sequence[Pitfall],
    everything: bool,
) -> Page:
    active = [each for each in pitfalls if each.standing is Standing.ACTIVE]
    shown = (
        [*active, *(each for each in pitfalls if each not in active)]
        if everything
        else active[:_MOST_PITFALLS]
    )
    proposals = await _proposals(workspace, project)
    lines = _section("Open", list(memory_overview.still_open(still_open, with_errors=True))) or [_ALL_GREEN]
    lines_of = pitfall_lines if everything else memory_overview.short_pitfall
    lines += _section("Pitfalls", [line for each in shown for line in lines_of(each)])
    lines += _section("Rules to confirm", await _with_quotes(workspace, proposals))
    return Page(lines, _counted(still_open, active, proposals), len(pitfalls) - len(shown))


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


async def _rates(
    workspace: Workspace, project: str, agent: str | None, pitfalls: Sequence[Pitfall], everything: bool
) -> Page:
    scope = workspace, project, agent
    rates = await reports.rates_of(*scope)
    shown = [each for each in rates if everything or each.cases]
    lines = memory.measures(shown, await reports.accuracies_of(*scope), await brief_counts(*scope))
    recurring = [each for each in pitfalls if each.standing is not Standing.ONCE]
    repeats = [repeats_line(recurring)] if recurring else []
    return Page([*repeats, *lines], left_out=len(rates) - len(shown))


async def _consequences(
    workspace: Workspace, project: str, agent: str | None, patterns: Sequence[Pattern], everything: bool
) -> Page:
    found = await queries.what_broke(
        workspace, project, _MOST_BREAKAGES, agent=agent, with_routine=everything
    )
    hidden = 0 if everything else await queries.count_routine(workspace, project, agent=agent)
    shown = [each for each in patterns if everything or not each.is_routine]
    tree = list(memory_overview.consequences(found, agent)) or [
        Line("When a check fails, its cause and its fix will be here.", Tone.DIM)
    ]
    lines = _section("Patterns", [line for each in shown for line in memory.pattern(each)]) + tree
    summary = f"the latest {_MOST_BREAKAGES}" if len(found) == _MOST_BREAKAGES else ""
    return Page(lines, summary, hidden + len(patterns) - len(shown))


def _section(heading: str, lines: Sequence[Line]) -> list[Line]:
    indented = [replace(line, text=f"  {line.text}") for line in lines]
    return [Line(heading, Tone.HEADING), *indented] if lines else []
