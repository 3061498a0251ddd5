"""Ranks the edits that could have turned something red."""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.memory.blame.evidence import Evidence, EvidenceFinder
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.memory.text.diffs import Diff, is_same_file, is_test_file
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind, Failure, Report
from anna_tui.model.memory import Edit, Origin

MOST_FAILURES = 20
"""How many of a breakage's failures are looked into."""
_LATEST = 0.3  # what being the last edit is worth: it only settles a tie
_OTHER_TEST, _COSMETIC = 0.3, 0.1  # what is left of the case against such an edit


class Suspect(Struct, frozen=True):
    edit: Edit
    evidence: list[Evidence]
    score: float
    is_about_other_tests: bool

    @property
    def is_direct(self) -> bool:
        return any(each.direct for each in self.evidence)

    @property
    def has_evidence(self) -> bool:
        """Whether anything more than nearness speaks against it."""
        return any(not each.vague for each in self.evidence)


def rank(
    failures: Sequence[Failure], candidates: Sequence[Edit], fixes: Sequence[Edit], timeline: CheckoutTimeline
) -> list[Suspect]:
    """The candidates as suspects, best first. `fixes` are the edits that later made the tests pass."""
    diffs, diagnosis = list(map(timeline.diff, candidates)), " ".join(fix.reason for fix in fixes)
    finder = EvidenceFinder(failures[:MOST_FAILURES], diffs, list(map(timeline.diff, fixes)), diagnosis)
    suspects = []
    for place, (edit, diff) in enumerate(zip(candidates, diffs, strict=True), 1):
        evidence = finder.evidence_for(diff)
        score = sum(each.weight for each in evidence) + _LATEST * place / len(candidates)
        is_about_other_tests = finder.is_of_other_tests(diff)
        discount = _COSMETIC if diff.is_cosmetic else _OTHER_TEST if is_about_other_tests else 1
        suspects.append(Suspect(edit, evidence, score * discount, is_about_other_tests))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def author_of(failure: Failure, scope: Report, red: Origin, timeline: CheckoutTimeline) -> Edit | None:
    """The edit that added a test which has not passed since."""
    if scope.kind is not CheckKind.TEST or not (authors := writers_of(failure, red, timeline)):
        return None
    if not (green := timeline.last_green(failure, scope, red)):
        return authors[0]
    fresh = (edit for edit in authors if edit.origin > green.origin)
    # Writing a whole file again introduces every test in it, also those that are known to have passed.
    is_known = failure.name in green.report.passed or authors[0].origin <= green.origin
    return next((edit for edit in fresh if not (is_known and edit.change.way is ChangeKind.WRITE)), None)


def writers_of(failure: Failure, before: Origin, timeline: CheckoutTimeline) -> list[Edit]:
    """The edits that brought in the test's name, oldest first."""
    edits = timeline.edits_between(None, before) if failure.title else []
    return [edit for edit in edits if _wrote(timeline.diff(edit), failure)]


def _wrote(diff: Diff, failure: Failure) -> bool:
    file = diff.change.file
    # Two files can each have a test of one name. Where there is a group, the file may be a helper's.
    if not failure.group and is_test_file(failure.file) and not is_same_file(file, failure.file):
        return False
    if diff.introduces(failure.title):
        return is_same_file(file, failure.file) or is_test_file(file) or diff.adds_a_test
    # Go runs a suite's method, or a table's row, as a subtest of a function that was there before.
    subtest = failure.name.rpartition("/")[2] if failure.name.startswith(f"{failure.title}/") else ""
    spellings = (
        [subtest] if subtest.startswith("Test") else [f'"{subtest}"', f'"{subtest}"'.replace("_", " ")]
    )
    return bool(subtest) and is_test_file(file) and any(map(diff.introduces, spellings))
