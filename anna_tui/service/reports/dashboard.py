"""The memory screen's panes, and the short form of its first that stands beside a session's context."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.display import one_line, plural
from anna_tui.model.breakages import Breakage
from anna_tui.model.decisions import DecisionState, DecisionType
from anna_tui.model.findings import Line, Page, Pattern, Tone
from anna_tui.model.sessions import Session
from anna_tui.render import memory, memory_overview
from anna_tui.service.briefs.select import brief_counts
from anna_tui.service.decisions.queries import query
from anna_tui.service.memory import queries
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.reports import decisions
from anna_tui.service.reports import project as reports
from anna_tui.service.workspace import Workspace

_MOST_BREAKAGES = 150
_MOST_OPEN = 30
_MOST_ENDED = 5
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
    measures = await reports.rates_of(*scope), await reports.accuracies_of(*scope), await brief_counts(*scope)
    return {
        "To act on": await _to_act_on(workspace, project, still_open),
        "Consequences": await _consequences(*scope, patterns, everything),
        "Current task": Page(
            list(memory.task_advice(advice)) if advice else [Line("No session is open.", Tone.DIM)]
        ),
        "Rates": Page(list(memory.measures(*measures))),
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
    latest = await queries.what_broke(
        workspace, project, _MOST_ENDED, session_id=session.id, with_routine=False
    )
    lines += memory_overview.endings(latest)
    return Page(lines, f"{len(still_open)} open" if still_open else "")


async def _to_act_on(workspace: Workspace, project: str, still_open: Sequence[Breakage]) -> Page:
    proposals = await query(workspace, project, type=DecisionType.RULE, states=[DecisionState.PROPOSED])
    lines = _section("Open", list(memory_overview.still_open(still_open, with_errors=True))) or [_ALL_GREEN]
    lines += _section(
        "Rules to confirm", [Line(one_line(each.text, 400), about=each.id) for each in proposals]
    )
    to_confirm = f", {plural(len(proposals), 'rule')} to confirm" if proposals else ""
    return Page(lines, f"{len(still_open)} open{to_confirm}")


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
