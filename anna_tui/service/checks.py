"""Reads a project's facts about its checks from its latest runs and breakages."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from anna_tui.memory.state import catches, checks, tests
from anna_tui.model.checks import CheckKind
from anna_tui.model.memory import SuiteRun
from anna_tui.model.states import Catch, CheckFact
from anna_tui.store import states
from anna_tui.store.database import Database
from anna_tui.store.memory import breakages, runs

STATIC = (CheckKind.BUILD, CheckKind.TYPES, CheckKind.LINT)
_GATES = (CheckKind.HOOK, CheckKind.CI)
_RUNS_SEARCHED, _BREAKAGES_SEARCHED = 2_000, 100


async def checking_of(database: Database, project: str, kinds: Iterable[CheckKind]) -> list[CheckFact]:
    """How the project's checks of those kinds are run."""
    found = await runs.of_project(database, project, kinds, _RUNS_SEARCHED)
    facts = checks.checking_in(await _uses(database, _widest(found)), found)
    return [replace(fact, is_documented=await _is_documented(database, fact)) for fact in facts]


async def _is_documented(database: Database, fact: CheckFact) -> bool:
    """Whether the last session to run the command had it in its instructions."""
    opening = await states.opening_instructions(database, fact.latest.session_id)
    return any(checks.is_given_in(block.content.text, fact.command) for block in opening)


async def catches_of(database: Database, project: str, since: float = 0) -> list[Catch]:
    """What git hooks and CI have had to catch."""
    red = [
        each
        for gate in _GATES
        for each in await breakages.latest(database, project, _BREAKAGES_SEARCHED, kind=gate, since=since)
    ]
    if not red:
        return []
    found = await runs.of_project(database, project, CheckKind, _RUNS_SEARCHED)
    cases = list(catches.cases_in(red, found))
    steps = {case.step for case in cases if case.step}
    local = (run for run in tests.decided(found) if run.report.kind not in _GATES)
    of_steps = {run.command: run for run in local if any(step in run.command for step in steps)}
    reproductions = {run.id: run for case in cases for run in case.reproductions}
    commands = {run.id: command for run, command in await _uses(database, reproductions.values())}
    known = [command for _, command in await _uses(database, of_steps.values())]
    return catches.catches_in(cases, commands, known)


def _widest(found: Sequence[SuiteRun]) -> list[SuiteRun]:
    """Each session's widest run of each tool in each folder."""
    groups: dict[tuple[str, ...], list[SuiteRun]] = {}
    for run in tests.decided(found):
        key = run.origin.session_id, run.report.kind, checks.tool_of(run), run.report.folder
        groups.setdefault(key, []).append(run)
    return list(filter(None, map(tests.widest, groups.values())))


async def _uses(database: Database, found: Iterable[SuiteRun]) -> list[checks.CommandUse]:
    return [
        (run, command)
        for run in found
        for call in await states.numbered_blocks(database, run.origin.session_id, [run.origin.number])
        if (command := tests.command_of(run, call, must_place=True))
    ]
