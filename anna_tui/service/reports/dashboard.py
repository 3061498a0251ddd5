"""The memory screen's panes."""

from collections.abc import Sequence

from anna_tui.display import plural
from anna_tui.model.findings import Line, Page, Pattern, Tone
from anna_tui.model.pitfalls import Pitfall, Standing
from anna_tui.model.sessions import Session
from anna_tui.render import memory, memory_overview
from anna_tui.render.pitfalls import repeats_line
from anna_tui.service.briefs.select import brief_counts
from anna_tui.service.memory import queries
from anna_tui.service.memory.pitfalls import pitfalls_of
from anna_tui.service.reports import decisions
from anna_tui.service.reports import project as reports
from anna_tui.service.reports.attention import to_act_on
from anna_tui.service.workspace import Workspace

_MOST_BREAKAGES = 150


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
    patterns = await reports.patterns_of(*scope)
    advice = await reports.task_advice(workspace, session, patterns) if session else None
    pitfalls = await pitfalls_of(workspace, project, everything=True)
    return {
        "To act on": await to_act_on(workspace, project, session, agent, pitfalls, everything=everything),
        "Consequences": await _consequences(*scope, patterns, everything),
        "Current task": Page(
            list(memory.task_advice(advice)) if advice else [Line("No session is open.", Tone.DIM)]
        ),
        "Rates": await _rates(*scope, pitfalls, everything),
        "Decisions": await decisions.listing(workspace, project, everything=everything),
    }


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
    lines = (
        memory_overview.section("Patterns", [line for each in shown for line in memory.pattern(each)]) + tree
    )
    summary = plural(len(shown), "pattern") if shown else "no patterns"
    if len(found) == _MOST_BREAKAGES:
        summary += f", the latest {_MOST_BREAKAGES} breakages"
    return Page(lines, summary, hidden + len(patterns) - len(shown))
