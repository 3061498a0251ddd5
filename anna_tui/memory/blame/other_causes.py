"""Causes that clear every edit: the environment, a flaky test, a failure that was there before."""

from anna_tui.memory.blame.environment import sign_in
from anna_tui.memory.blame.fixes import accepts_new_output
from anna_tui.memory.blame.suspects import MOST_FAILURES, Suspect, author_of
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.model.breakages import FailureSpan, Verdict
from anna_tui.model.checks import RunStatus
from anna_tui.model.memory import SuiteRun
from anna_tui.tools.checks.scope import same_test

_RERUN_SECONDS = 600  # any later, and the user may have mended it by hand


def excuse_for(
    episode: FailureSpan, green: SuiteRun | None, ranked: list[Suspect], history: CheckoutTimeline
) -> tuple[Verdict, str] | None:
    if found := next(filter(None, map(sign_in, episode.failures[:MOST_FAILURES])), None):
        sign, words = found
        is_expected = any(words in suspect.edit.change.diff for suspect in ranked)
        if not is_expected and (sign.certain or not any(each.is_direct for each in ranked)):
            return Verdict.ENVIRONMENT, f"It seems that {sign.cause}: the output says “{words}”."
    is_new = any(author_of(each, episode.scope, episode.red.origin, history) for each in episode.failures[:1])
    # A stash leaves in what was committed since the tests passed, and the files that are new.
    had_passed = green and history.is_one_sitting(green.origin, episode.red.origin)
    if not is_new and not had_passed and _failed_stashed(episode, history):
        return Verdict.ALREADY_FAILING, "It also failed with the agent's changes stashed."
    is_untouched = all(history.diff(suspect.edit).is_cosmetic for suspect in ranked)
    if green and is_untouched and green.report.folder != episode.scope.folder:
        return Verdict.ENVIRONMENT, "The same code had passed when the tests were run from another folder."
    if _passed_unchanged(episode, history):
        if episode.scope.status is not RunStatus.ERROR:
            return Verdict.FLAKY, "It passed again with no edit in between."
        # A compiler is not flaky: if it names an edit, something out of sight, like a generator, mended that.
        if found or not any(each.is_direct for each in ranked):
            return Verdict.ENVIRONMENT, "The tests then ran, with no edit in between."
    return None


def _passed_unchanged(episode: FailureSpan, history: CheckoutTimeline) -> bool:
    if not episode.green or accepts_new_output(episode):
        return False
    last, green = episode.latest.origin, episode.green.origin
    if history.changes_between(episode.red.origin, green, to_build=episode.scope.status is RunStatus.ERROR):
        return False
    return history.is_one_sitting(last, green) and green.at - last.at < _RERUN_SECONDS


def _failed_stashed(episode: FailureSpan, history: CheckoutTimeline) -> bool:
    seen = [failure for run in history.stashed_runs(episode) for failure in run.report.failures]
    return any(run.stashed for run in episode.still_red) or any(
        failure.name and same_test(failure, other) for failure in episode.failures[:1] for other in seen
    )
