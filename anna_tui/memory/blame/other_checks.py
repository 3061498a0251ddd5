"""Red and green for checks other than tests. Each tool has its own."""

from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.model.memory import Origin, SuiteRun
from anna_tui.tools.checks.selection import is_within


def is_same_check(run: SuiteRun, scope: Report, seen: Origin) -> bool:
    """Whether a run is of the check that ran as `scope` at another moment."""
    report = run.report
    if report.kind is not scope.kind:
        return False
    if scope.kind is CheckKind.CI:
        if report.targets and scope.targets:
            return report.targets == scope.targets
        return run.origin.session_id == seen.session_id  # another session is likely on another branch
    if scope.kind is CheckKind.HOOK and scope.task not in report.task.split():
        return False  # a commit's hook says nothing of a push's
    if not (is_within(report.folder, scope.folder) or is_within(scope.folder, report.folder)):
        return report.folder == scope.folder
    is_same_task = bool(scope.task) and (report.task, report.folder) == (scope.task, scope.folder)
    if scope.kind is CheckKind.BUILD and is_same_task and report.status is RunStatus.PASSED:
        return True  # a build of several steps goes by the tool that printed last
    if report.runner and scope.runner:
        return report.runner == scope.runner
    # A tool that passes behind a task, or a hook that does, may print nothing to know it by.
    return report.task == scope.task or scope.kind is CheckKind.HOOK


def is_same_fault(a: Failure, b: Failure) -> bool:
    return (a.name, a.file) == (b.name, b.file)


def shows_clean(report: Report, failure: Failure, scope: Report) -> bool:
    """Whether a run of the same check shows that a failure which was seen in `scope` is not there."""
    if scope.status is RunStatus.ERROR:
        return report.status in (RunStatus.PASSED, RunStatus.FAILED)
    if scope.kind in (CheckKind.HOOK, CheckKind.CI):  # the step that failed may not have run this time
        is_as_wide = scope.partial or not report.partial
        return (report.status is RunStatus.PASSED and is_as_wide) or failure.name in report.passed
    lists_others = bool(failure.file and report.failures) and not report.partial
    is_clean = lists_others and not any(is_same_fault(failure, other) for other in report.failures)
    has_verdict = report.status is RunStatus.PASSED or (report.status is RunStatus.FAILED and is_clean)
    return has_verdict and _covers(report, failure, scope)


def _covers(report: Report, failure: Failure, scope: Report) -> bool:
    if report.filters and not (scope.filters and set(scope.filters) <= set(report.filters)):
        return False
    asked, asked_before = _places(report), _places(scope)
    if failure.file and any(_holds(place, failure.file) for place in asked):
        return True
    return all(any(_holds(place, before) for place in asked) for before in asked_before)


def _places(report: Report) -> list[str]:
    return [target.removesuffix("...").rstrip("/") for target in report.targets] or [report.folder]


def _holds(place: str, path: str) -> bool:
    return place == path or is_within(path, place)
