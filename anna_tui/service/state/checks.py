"""Reads a project's facts about its checks from its latest runs and breakages."""

from anna_tui.memory.state import checks, tests
from anna_tui.model.checks import CheckKind
from anna_tui.model.memory import SuiteRun
from anna_tui.model.states import Catch, CheckFact
from anna_tui.store import states
from anna_tui.store.database import Database
from anna_tui.store.memory import breakages, runs

_STATIC = (CheckKind.BUILD, CheckKind.TYPES, CheckKind.LINT)
_RUNS_SEARCHED, _BREAKAGES_SEARCHED = 500, 100


async def checking_of(database: Database, project: str) -> list[CheckFact]:
    """How the project is built, type-checked and linted. A session gives its widest run of each tool."""
    by_tool: dict[tuple[str, CheckKind, str], list[SuiteRun]] = {}
    for run in tests.decided(await runs.of_project(database, project, _STATIC, _RUNS_SEARCHED)):
        by_tool.setdefault((run.origin.session_id, run.report.kind, checks.tool_of(run)), []).append(run)
    uses = []
    for run in sorted(filter(None, map(tests.widest, by_tool.values())), key=lambda run: -run.origin.at):
        for call in await states.numbered_blocks(database, run.origin.session_id, [run.origin.number]):
            if command := tests.command_of(run, call, must_place=True):
                uses.append((run, command))
    return checks.checking_in(uses)


async def catches_of(database: Database, project: str, since: float = 0) -> list[Catch]:
    """What git hooks and CI have had to catch."""
    found = [
        each
        for gate in (CheckKind.HOOK, CheckKind.CI)
        for each in await breakages.latest(database, project, _BREAKAGES_SEARCHED, kind=gate, since=since)
    ]
    return checks.catches_in(found, await checking_of(database, project)) if found else []
