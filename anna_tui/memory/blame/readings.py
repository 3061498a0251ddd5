"""What a check that was run again says about one failure."""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.memory.blame.other_checks import is_same_fault, shows_clean
from anna_tui.memory.text.phrases import symptom_of
from anna_tui.model.breakages import FailureSpan
from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.model.proofs import TrialReading
from anna_tui.regexes import Regex
from anna_tui.tools.checks.scope import same_test, shows_passing

_ERROR_CLASS = Regex(r"\b(?!Assertion)[A-Z]\w{0,60}(?:Error|Exception)\b")
_NUMBERS = Regex(r"\d+")


class FollowedFailure(Struct, frozen=True):
    """The failure that a proof follows, and the run in which it was seen."""

    failure: Failure
    scope: Report

    def reading(self, report: Report) -> TrialReading:
        if any(_is_same(self.failure, each, report) for each in _failures_of(report)):
            return TrialReading.RED
        if self.scope.kind is not CheckKind.TEST:
            is_green = shows_clean(report, self.failure, self.scope)
        elif self.failure.name or self.scope.status is RunStatus.ERROR:
            is_green = shows_passing(report, self.failure, self.scope)
        else:
            is_green = report.status is RunStatus.PASSED
        return TrialReading.GREEN if is_green else TrialReading.SKIPPED


def reproduced(span: FailureSpan, report: Report) -> FollowedFailure | None:
    """The first of a breakage's failures that a run shows again, in the same way."""
    found = _failures_of(report)
    if span.failures == (Failure(),):  # the output on record had lost the names
        return FollowedFailure(found[0], report) if found and report.status is span.scope.status else None
    pairs = ((old, new) for old in (*span.remaining, *span.failures) for new in found)
    return next((FollowedFailure(new, report) for old, new in pairs if _is_same(old, new, report)), None)


def why_not(report: Report | None, output: str) -> str:
    """Why a run is neither green nor red."""
    if report and report.status is RunStatus.PASSED:
        return "the test did not run"
    said = filter(None, map(symptom_of, report.failures if report else ()))
    last_line = output.strip().rpartition("\n")[2]
    return next(said, "") or symptom_of(Failure(text=last_line)) or "it printed nothing"


def _failures_of(report: Report) -> Sequence[Failure]:
    return report.failures or ([Failure()] if report.is_red else [])


def _is_same(old: Failure, new: Failure, report: Report) -> bool:
    """Whether it is the same failure. A test's values may differ, and the class of its error may not."""
    if report.kind is not CheckKind.TEST:
        return is_same_fault(old, new) and _is_worded_alike(old, new)
    if not same_test(old, new):
        return False
    if not old.name:
        return _is_worded_alike(old, new)
    before, now = symptom_of(old), symptom_of(new)
    is_cut = not (before and now) or before.endswith("...")
    return is_cut or _ERROR_CLASS.findall(before)[:1] == _ERROR_CLASS.findall(now)[:1]


def _is_worded_alike(old: Failure, new: Failure) -> bool:
    before, now = (_NUMBERS.sub("", symptom_of(each)) for each in (old, new))
    return not (before and now) or before == now or (bool(old.name) and before in _NUMBERS.sub("", new.text))
