"""A project's facts about its checks: how each is run, and which ones a git hook or CI has had to catch."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.checks import CheckKind
from anna_tui.model.memory import SuiteRun
from anna_tui.model.states import Catch, CheckFact, Facts, SuiteCommand

_MOST_OF_A_KIND, _MOST_CATCHES = 3, 5
_WORD = re.compile(r"[a-z]{1,40}")


def checking_in(uses: Iterable[tuple[SuiteRun, SuiteCommand]]) -> list[CheckFact]:
    """The command that most sessions used for each tool, the most used first. `uses` has the newest first."""
    runs: dict[tuple[CheckKind, SuiteCommand], list[SuiteRun]] = {}
    for run, command in uses:
        runs.setdefault((run.report.kind, command), []).append(run)
    facts = [
        CheckFact(
            kind, tool_of(each[0]), command, len({run.origin.session_id for run in each}), each[0].origin
        )
        for (kind, command), each in runs.items()
    ]
    chosen: dict[CheckKind, dict[str, CheckFact]] = {kind: {} for kind in CheckKind}
    for fact in sorted(facts, key=lambda fact: -fact.sessions):
        chosen[fact.kind].setdefault(fact.tool, fact)
    return [fact for by_tool in chosen.values() for fact in list(by_tool.values())[:_MOST_OF_A_KIND]]


def essentials_of(facts: Facts) -> Facts:
    """The facts to act on: a command for each kind of check, and what keeps failing but can be run first."""
    recurring = (each for each in facts.catches if each.sessions > 1)
    catches = [each for each in recurring if each.command or each.gate is CheckKind.HOOK]
    gated = {each.command for each in catches}
    by_kind: dict[CheckKind, CheckFact] = {}
    for fact in sorted(facts.checking, key=lambda fact: fact.command not in gated):
        by_kind.setdefault(fact.kind, fact)
    checking = [each for each in facts.checking if each in by_kind.values()]
    return replace(facts, testing=facts.testing[:1], checking=checking, catches=catches, archives=[])


def tool_of(run: SuiteRun) -> str:
    """A task goes by its own name, since its output names a tool only when that fails."""
    return run.report.task or run.report.runner


def catches_in(breakages: Iterable[Breakage], checking: Sequence[CheckFact]) -> list[Catch]:
    """The hooks and jobs that were red in most sessions. `breakages` has the newest first."""
    by_step: dict[tuple[CheckKind, str], list[Breakage]] = {}
    spellings: dict[str, str] = {}
    for breakage in breakages:
        if breakage.verdict not in (Verdict.ENVIRONMENT, Verdict.FLAKY, Verdict.ON_PURPOSE):
            # A hook with no named steps goes by its stage.
            steps = (failure.name or breakage.span.scope.task for failure in breakage.span.failures)
            for step in dict.fromkeys(spellings.setdefault(each.lower(), each) for each in steps if each):
                by_step.setdefault((breakage.kind, step), []).append(breakage)
    catches = (
        Catch(
            gate,
            step,
            len({each.span.red.origin.session_id for each in found}),
            found[0].id,
            found[0].span.red.origin,
            _local_command(step, checking),
        )
        for (gate, step), found in by_step.items()
    )
    return sorted(catches, key=lambda catch: -catch.sessions)[:_MOST_CATCHES]


def _local_command(step: str, checking: Sequence[CheckFact]) -> SuiteCommand | None:
    """The command of the tool or task that a step is named after. `ruff-format` is not named after ruff."""
    words = _words_of(step)
    named = [fact for fact in checking if words and words == _words_of(fact.tool)]
    linters = [fact for fact in checking if words == {"lint"} and fact.tool.endswith("lint")]
    return next((fact.command for fact in named + linters), None)


def _words_of(name: str) -> set[str]:
    return set(_WORD.findall(name.lower())) - {"run", "check"}
