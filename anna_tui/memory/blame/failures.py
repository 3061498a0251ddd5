"""Follows failures from run to run: which are new, which are still red, and which are gone."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from anna_tui.memory.blame.environment import is_surely_environment
from anna_tui.memory.blame.suspects import author_of, writers_of
from anna_tui.memory.blame.timeline import CheckoutTimeline, sighting_of
from anna_tui.memory.text.diffs import is_same_file
from anna_tui.memory.text.ids import short_id
from anna_tui.model.breakages import FailureSpan
from anna_tui.model.checks import Failure, Report, RunStatus
from anna_tui.model.memory import SuiteRun
from anna_tui.tools.checks.scope import as_sequel, passes_all_of, same_test, shows_passing, shows_skipped

MOST_OPEN = 50
"""Older ones are no longer followed."""
_MOST_RERUNS = 20
_DIGITS = re.compile(r"\d+")


def rewound(episode: FailureSpan, at: float) -> FailureSpan:
    """As it stood just before a time."""
    cleared = {index: when for index, when in episode.cleared.items() if when < at}
    still_red = tuple(each for each in episode.still_red if each.origin.at < at)
    return replace(episode, cleared=cleared, still_red=still_red, green=None)


def follow(standing: Iterable[FailureSpan], history: CheckoutTimeline, since: float) -> list[FailureSpan]:
    """The episodes that were open at that time, and those that began after it."""
    episodes = {episode.id: episode for episode in standing}
    open_ids = list(episodes)
    for run in (run for run in history.runs if run.origin.at >= since):
        fresh = _failures_of(run.report)
        for episode in [episodes[id] for id in open_ids]:
            own = [failure for failure in fresh if _continues(episode, failure, run, history)]
            fresh = [failure for failure in fresh if failure not in own]
            episodes[episode.id] = _after(episode, run, own, history)
        begun = [] if run.stashed else list(_begin(run, fresh, history))
        episodes |= {episode.id: episode for episode in begun}
        open_ids = [id for id in open_ids if not episodes[id].green] + [episode.id for episode in begun]
        del open_ids[:-MOST_OPEN]
    return list(episodes.values())


def _failures_of(report: Report) -> list[Failure]:
    """A red run whose output was cut before any name still counts."""
    return list(report.failures) or [Failure()] * report.is_red


def _continues(episode: FailureSpan, failure: Failure, run: SuiteRun, history: CheckoutTimeline) -> bool:
    if episode.scope.runner != run.report.runner:
        return False
    remaining = episode.remaining
    if failure.name:
        if episode.scope.status is RunStatus.FAILED and remaining == [Failure()]:
            if not (naming := _naming_of(episode, history)):
                writers = writers_of(failure, run.origin, history)
                is_newer = any(edit.origin > episode.red.origin for edit in writers)
                return _was_seen_lately(episode, run, history) and not is_newer
            remaining = list(naming.failures)
        return any(each.name and _same_family(each, failure) for each in remaining)
    if failure == Failure() or (
        run.report.status is RunStatus.FAILED and not (failure.file or failure.group)
    ):
        return episode.scope.status is run.report.status and _was_seen_lately(episode, run, history)
    nameless = [each for each in remaining if not each.name]
    if not nameless or (episode.scope.status is RunStatus.FAILED and nameless == [Failure()]):
        return False
    if is_surely_environment(failure) or is_surely_environment(nameless[0]):
        return any(_DIGITS.sub("", each.text) == _DIGITS.sub("", failure.text) for each in nameless)
    if any(is_same_file(each.file, failure.file) for each in nameless):
        return True
    # A compiler stops at the first package that fails, so one mistake can come out in layers.
    return _was_seen_lately(episode, run, history) and not _is_new_test_file(failure, episode, run, history)


def _same_family(known: Failure, failure: Failure) -> bool:
    """A subtest that joins its failing parent is no news."""
    return same_test(known, failure) or (failure.name.startswith(f"{known.name}/") and " " not in known.name)


def _naming_of(episode: FailureSpan, history: CheckoutTimeline) -> Report | None:
    """The rerun that gave the names which the first run's output had lost."""
    return next((run.report for run in history.reruns_of(episode) if run.report.failed), None)


def _was_seen_lately(episode: FailureSpan, run: SuiteRun, history: CheckoutTimeline) -> bool:
    return history.is_one_sitting(episode.latest.origin, run.origin)


def _is_new_test_file(
    failure: Failure, episode: FailureSpan, run: SuiteRun, history: CheckoutTimeline
) -> bool:
    edits = history.edits_between(episode.red.origin, run.origin) if failure.file else []
    diffs = [history.diff(edit) for edit in edits if is_same_file(edit.file, failure.file)]
    return any(diff.is_of_tests and diff.adds_a_test for diff in diffs)


def _after(episode: FailureSpan, run: SuiteRun, own: list[Failure], history: CheckoutTimeline) -> FailureSpan:
    if own:
        episode = replace(episode, still_red=(*episode.still_red[1 - _MOST_RERUNS :], sighting_of(run)))
    if run.stashed or any(not failure.name for failure in own):
        return episode
    gone = {
        index: run.origin.at
        for index, failure in enumerate(episode.failures)
        if index not in episode.cleared
        and (failure.name or not own)
        and _is_gone(failure, episode, run, history)
    }
    if not gone:
        return episode
    episode = replace(episode, cleared=episode.cleared | gone)
    return episode if episode.remaining else replace(episode, green=sighting_of(run))


def _is_gone(failure: Failure, episode: FailureSpan, run: SuiteRun, history: CheckoutTimeline) -> bool:
    report = as_sequel(run.report)
    if failure == Failure() and episode.scope.status is RunStatus.FAILED:
        if naming := _naming_of(episode, history):
            return all(shows_passing(report, each, naming) for each in naming.failures)
        return passes_all_of(report, episode.scope)
    if shows_passing(report, failure, episode.scope):
        return True
    # A test that skips itself, as for want of Docker, has not been mended.
    edits = (
        history.edits_between(episode.red.origin, run.origin) if shows_skipped(run.report, failure) else []
    )
    return any(history.diff(edit).skips_a_test for edit in edits)


def _begin(run: SuiteRun, failures: list[Failure], history: CheckoutTimeline) -> Iterator[FailureSpan]:
    """Failures that are likely to have different causes become different episodes."""
    scope = replace(run.report, failures=(), passed=(), skipped=())
    new = {_family(each) for each in failures if author_of(each, scope, run.origin, history)}
    groups: dict[tuple[bool, bool, bool], list[Failure]] = {}
    for failure in failures:
        kind = bool(failure.name), _family(failure) in new, is_surely_environment(failure)
        groups.setdefault(kind, []).append(failure)
    for group in groups.values():
        episode_id = short_id("b", run.id, min(failure.name or failure.file for failure in group))
        yield FailureSpan(episode_id, sighting_of(run), scope, tuple(group))


def _family(failure: Failure) -> str:
    is_subtest = not set(failure.name) & set(" :.")
    return failure.name.partition("/")[0] if is_subtest else failure.name
