"""What one run shows about a failure that was seen in another."""

from msgspec.structs import replace

from anna_tui.model.checks import Failure, Report, RunStatus
from anna_tui.tools.checks.commands import OPERAND
from anna_tui.tools.checks.registry import runners, usage_of
from anna_tui.tools.checks.runner import spellings
from anna_tui.tools.checks.selection import (
    ends_alike,
    is_selected,
    is_targeted,
    is_within,
    runs_the_same_suite,
)


def same_test(a: Failure, b: Failure) -> bool:
    """Whether two failures are of one test. Without names, they are if their file or group is the same."""
    if not _same_name(a.name, b.name) or (a.group and b.group and not ends_alike(a.group, b.group)):
        return False
    if a.group and b.group:  # then the file is only where it went wrong this time
        return True
    if a.file and b.file:
        return ends_alike(a.file, b.file)
    return bool(a.name) or (a.file, a.group) == (b.file, b.group)


def shows_skipped(report: Report, failure: Failure) -> bool:
    """Whether the run skipped the test. One that chooses by name may list all others as skipped."""
    return any(
        _is_listed(failure, part.skipped) and is_selected(part, failure, _unnamed(part))
        for part in report.parts or (report,)
    )


def shows_passing(report: Report, failure: Failure, origin: Report) -> bool:
    """Whether the run shows that a failure which was seen in `origin` is gone."""
    sources = [part for part in origin.parts if failure in part.failures] or [origin]
    return all(any(_shows(part, failure, source) for part in report.parts or (report,)) for source in sources)


def passes_all_of(report: Report, origin: Report) -> bool:
    """Whether the run is green, and ran whatever `origin` did."""
    return (
        report.status is RunStatus.PASSED
        and report.runner == origin.runner
        and runs_the_same_suite(replace(report, targets=()), origin)
        and is_targeted(report, Failure(), origin)
        and is_selected(report, Failure(), origin)
    )


def without_reruns(report: Report) -> Report:
    """The report without its options that rerun what failed, since they leave no failure out."""
    reruns = {option for runner in runners().values() for option in spellings(runner.usage.reruns)}
    filters = tuple(each for each in report.filters if each.partition("=")[0] not in reruns)
    return replace(report, filters=filters, parts=tuple(map(without_reruns, report.parts)))


def _shows(report: Report, failure: Failure, origin: Report) -> bool:
    if not _same_language(report, origin):
        return False
    if not (failure.name or failure.file or failure.group):
        return report.status in (RunStatus.PASSED, RunStatus.FAILED) or bool(report.passed)
    if not (is_within(report.folder, origin.folder) or is_within(origin.folder, report.folder)):
        return False
    if any(_still_fails(other, failure) for other in report.failures):
        return False
    return _shows_run(report, failure, origin) if failure.name else _shows_built(report, failure, origin)


def _shows_run(report: Report, failure: Failure, origin: Report) -> bool:
    if _is_listed(failure, report.skipped) or _has_its_place(failure, report.idle):
        return False
    targeted = is_targeted(report, failure, origin)
    if report.targets and not targeted and (failure.file or failure.group):
        return False
    if any(_same_name(failure.name, name) for name in report.passed):
        return True
    if not is_selected(report, failure, origin):
        return False
    if _is_listed(failure, report.passed) or _has_its_place(failure, report.passed):
        return True
    return targeted and not report.partial and _ran_the_suite_of(report, origin)


def _shows_built(report: Report, failure: Failure, origin: Report) -> bool:
    ran = [other for other in report.failures if other.name]
    places = (*report.passed, *report.idle, *(other.file for other in ran), *(other.group for other in ran))
    if _has_its_place(failure, places):
        return True
    if any(not other.name for other in report.failures):
        return False  # what is broken now may be all that hides it
    if _may_hide_unloaded(report, failure.file):
        return False
    # Choosing tests by name does not keep their files from being built.
    is_chosen = is_selected(_unnamed(report), failure, origin) and is_targeted(report, failure, origin)
    return is_chosen and _ran_the_suite_of(report, origin)


def _may_hide_unloaded(report: Report, file: str) -> bool:
    """Whether the file may be among the failures that a red run does not show."""
    runner = runners().get(report.runner)
    ran_alone = len(report.targets) == 1 and ends_alike(report.targets[0], file)
    return bool(runner and runner.loads_files_apart) and report.is_red and report.partial and not ran_alone


def _ran_the_suite_of(report: Report, origin: Report) -> bool:
    has_verdict = report.status in (RunStatus.PASSED, RunStatus.FAILED)
    return has_verdict and report.runner == origin.runner and runs_the_same_suite(report, origin)


def _still_fails(other: Failure, failure: Failure) -> bool:
    if other.name:
        return same_test(other, failure)
    if other.group and failure.group:
        return ends_alike(other.group, failure.group)
    return not (other.file and failure.file) or ends_alike(other.file, failure.file)


def _same_language(a: Report, b: Report) -> bool:
    """Whether the runs may be of one language. A task that failed before its runner started fits any."""
    if a.runner in runners() and b.runner in runners():
        return runners()[a.runner].language == runners()[b.runner].language
    return a.runner == b.runner or not b.runner


def _unnamed(report: Report) -> Report:
    """The report without the filters that choose by name."""
    by_name = {OPERAND, *spellings(usage_of(report.runner).names)}
    return replace(report, filters=tuple(f for f in report.filters if f.partition("=")[0] not in by_name))


def _same_name(a: str, b: str) -> bool:
    """Whether two names are one test's. Only a name that starts with a file can differ in its prefix."""
    starts_with_file = "." in a.partition("::")[0].partition(" ")[0] and ("::" in a or " > " in a)
    return a == b or (starts_with_file and ends_alike(a, b) and ("::" in b or " > " in b))


def _is_listed(failure: Failure, names: tuple[str, ...]) -> bool:
    """Whether the names hold the test's own, or that of the test that it is a subtest of."""
    return any(_same_name(failure.name, name) or failure.name.startswith(f"{name}/") for name in names)


def _has_its_place(failure: Failure, places: tuple[str, ...]) -> bool:
    own = failure.group or failure.file
    return bool(own) and any(place and ends_alike(own, place) for place in places)
