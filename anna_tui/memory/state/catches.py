"""What git hooks and CI have had to catch, and which command would have shown it first."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.checks import CheckKind, Failure
from anna_tui.model.memory import SuiteRun
from anna_tui.model.states import Catch, SuiteCommand

_MOST_CATCHES = 5
_SHORTEST_ERROR = 20  # a shorter line, such as `1 issues:`, may come from any fault


class Case(Struct, frozen=True):
    """One hook or job, red once."""

    breakage: Breakage
    name: str
    step: str
    """The job's step that failed, if its log was read."""
    reproductions: tuple[SuiteRun, ...]
    """The session's own runs that failed with the same error while it was red."""

    @property
    def session_id(self) -> str:
        return self.breakage.span.red.origin.session_id


def cases_in(breakages: Iterable[Breakage], runs: Sequence[SuiteRun]) -> Iterator[Case]:
    for breakage in breakages:
        if breakage.verdict in (Verdict.ENVIRONMENT, Verdict.FLAKY, Verdict.ON_PURPOSE):
            continue
        span = breakage.span
        red, end = span.red.origin, span.green.origin.at if span.green else math.inf
        during = [r for r in runs if r.origin.session_id == red.session_id and red.at <= r.origin.at <= end]
        logged = [each for run in during if run.report.kind is breakage.kind for each in _failures_of(run)]
        local = [run for run in during if run.report.kind not in (CheckKind.CI, CheckKind.HOOK)]
        for failure in span.failures:
            seen = [failure, *(each for each in logged if each.name == failure.name)]
            errors = {line for each in seen if len(line := _first_line(each)) >= _SHORTEST_ERROR}
            same = tuple(run for run in local if errors.intersection(map(_first_line, _failures_of(run))))
            # A hook with no named steps goes by its stage.
            if name := failure.name or span.scope.task:
                yield Case(breakage, name, next((each.step for each in seen if each.step), ""), same)


def catches_in(
    cases: Iterable[Case], commands: Mapping[str, SuiteCommand], known: Iterable[SuiteCommand]
) -> list[Catch]:
    """Those that were red in most sessions. `cases` has the newest first, and `commands` is by run.

    A step's command is outside text, so it counts only if it is `known` to have been run here.
    """
    by_text = {command.text: command for command in known if not command.folder}
    groups: dict[tuple[CheckKind, str], dict[SuiteCommand | None, list[Case]]] = {}
    for case in cases:
        reproducing = (commands[run.id] for run in case.reproductions if run.id in commands)
        own = [by_text[case.step]] if case.step in by_text else dict.fromkeys(reproducing)
        group = groups.setdefault((case.breakage.kind, (case.step or case.name).lower()), {})
        for command in (None, *own):
            group.setdefault(command, []).append(case)
    return sorted(map(_catch, groups.values()), key=lambda catch: -catch.sessions)[:_MOST_CATCHES]


def _catch(group: Mapping[SuiteCommand | None, Sequence[Case]]) -> Catch:
    """With a command, it counts only the cases which that command shows. `None` has them all."""
    sessions = Counter({key: len({case.session_id for case in cases}) for key, cases in group.items()})
    enough = min(sessions[None], 2)
    command = next((key for key, count in sessions.most_common() if key and count >= enough), None)
    case = group[command][0]
    breakage, step = case.breakage, case.step or case.name
    return Catch(breakage.kind, step, sessions[command], breakage.id, breakage.span.red.origin, command)


def _failures_of(run: SuiteRun) -> list[Failure]:
    return [failure for report in (run.report, *run.report.parts) for failure in report.failures]


def _first_line(failure: Failure) -> str:
    return failure.text.partition("\n")[0].strip()
