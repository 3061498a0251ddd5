"""How each of a project's checks is run."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from anna_tui.model.checks import CheckKind, RunStatus
from anna_tui.model.memory import SuiteRun
from anna_tui.model.states import CheckFact, Facts, SuiteCommand, TestingFact
from anna_tui.regexes import Regex

_MOST_OF_A_KIND = 3
_STOCK = Regex(
    r"(?:pytest|(?:go|cargo|dotnet|swift|mvn|gradle|(?:p?npm|yarn|bun)(?: run)?) (?:build|check|test|vet))"
    r"(?: (?:\./\.\.\.|-[\w-]++))*+"
)
# How Codex, Claude Code, OpenCode and Gemini CLI introduce a file such as AGENTS.md.
_INSTRUCTIONS_FILE = Regex(
    r"^(?:# AGENTS\.md instructions|Contents of .{1,400}\.md\b|Instructions from: |--- Context from: )",
    re.MULTILINE,
)

CommandUse = tuple[SuiteRun, SuiteCommand]


def checking_in(uses: Iterable[CommandUse], runs: Sequence[SuiteRun]) -> list[CheckFact]:
    """The best commands of each kind, one for each tool unless they are tests. `runs` are all that count."""
    by_command: dict[tuple[CheckKind, SuiteCommand], list[SuiteRun]] = {}
    for run, command in uses:
        by_command.setdefault((run.report.kind, command), []).append(run)
    facts = {_fact(command, own, runs): own for (_, command), own in by_command.items()}
    chosen: dict[CheckKind, dict[str | SuiteCommand, CheckFact]] = {kind: {} for kind in CheckKind}
    for fact in sorted(facts, key=lambda fact: _rank(fact, facts[fact])):
        chosen[fact.kind].setdefault(fact.command if fact.kind is CheckKind.TEST else fact.tool, fact)
    return [fact for best in chosen.values() for fact in list(best.values())[:_MOST_OF_A_KIND]]


def _fact(command: SuiteCommand, own: Sequence[SuiteRun], runs: Sequence[SuiteRun]) -> CheckFact:
    """Counts every run of the command in its folder, however it was piped and however it ended."""
    typed = Regex(rf"(?<![\w./-]){re.escape(command.text)} ?(?:\d?>|[|;&)]|$)")
    kind, folders = own[0].report.kind, {run.report.folder for run in own}
    alike = (run for run in runs if run.report.kind is kind and run.report.folder in folders)
    origins = [run.origin for run in (*own, *(run for run in alike if typed.search(run.command)))]
    return CheckFact(kind, tool_of(own[0]), command, len({each.session_id for each in origins}), max(origins))


def _rank(fact: CheckFact, own: Sequence[SuiteRun]) -> tuple[bool, int, int, float]:
    """The widest test command that has passed comes first. Of other checks, the project's own task does."""
    if fact.kind is not CheckKind.TEST:
        return not is_own_task(fact), 0, -fact.sessions, -fact.latest.at
    report = own[0].report
    depth = _depth(report.folder) + min(map(_depth, report.targets), default=0)
    has_passed = any(run.report.status is RunStatus.PASSED for run in own)
    return not has_passed, depth, -fact.sessions, -fact.latest.at


def _depth(path: str) -> int:
    return sum(bool(part.strip(".")) for part in path.split("/"))


def tool_of(run: SuiteRun) -> str:
    """A task goes by its own name, since its output names a tool only when that fails."""
    return run.report.task or run.report.runner


def is_own_task(fact: CheckFact) -> bool:
    """Whether it is the project's task for all checks of its kind, such as `make lint`."""
    return fact.tool == fact.kind


def is_stock(command: SuiteCommand) -> bool:
    """Whether it is what anyone would try first in a project of that language."""
    return not command.folder and bool(_STOCK.fullmatch(command.text))


def is_given_in(opening: str, command: SuiteCommand) -> bool:
    """Whether a block has the command in a project's instructions. A vendor's own prompt has examples."""
    start = _INSTRUCTIONS_FILE.search(opening)
    whole = rf"(?<![\w./-]){re.escape(command.text)}(?![\w:/-])"
    return bool(start and re.search(whole, opening[start.end() :]))


def is_known(fact: CheckFact | TestingFact) -> bool:
    """Whether nobody needs telling: it is a stock command, or the instructions for agents give it."""
    return fact.is_documented or is_stock(fact.command)


def usual_check(facts: Sequence[CheckFact]) -> CheckFact | None:
    """The command of one kind of check, if the record leaves no doubt and an agent would not guess it."""
    if not facts or is_stock(facts[0].command):
        return None
    return facts[0] if is_own_task(facts[0]) or (len(facts) == 1 and facts[0].sessions > 1) else None


def essentials_of(facts: Facts) -> Facts:
    """The facts to act on: a command for each check unless known, and what keeps failing but can be run."""
    recurring = (each for each in facts.catches if each.sessions > 1)
    catches = [each for each in recurring if each.command or each.gate is CheckKind.HOOK]
    firsts = {fact.kind: fact for fact in reversed(facts.checking)}.values()
    checking = [each for each in facts.checking if each in firsts and not is_known(each)]
    testing = [each for each in facts.testing[:1] if not is_known(each)]
    return replace(facts, testing=testing, checking=checking, catches=catches, archives=[])
