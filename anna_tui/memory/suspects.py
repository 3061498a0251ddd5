"""Ranks the edits that could have turned something red."""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.memory.clues import Case, Clue
from anna_tui.memory.diffs import is_same_file, is_test_file
from anna_tui.memory.history import History
from anna_tui.model.changes import Way
from anna_tui.model.memory import Edit, Origin
from anna_tui.model.suites import Failure, Report

MOST_FAILURES = 20
"""How many of a breakage's failures are looked into."""
_LATEST = 0.3  # what being the last edit is worth: it only settles a tie
_OTHER_TEST, _COSMETIC = 0.3, 0.1  # what is left of the case against such an edit


class Suspect(Struct, frozen=True):
    edit: Edit
    clues: list[Clue]
    score: float

    @property
    def is_direct(self) -> bool:
        return any(clue.direct for clue in self.clues)


def rank(
    failures: Sequence[Failure], candidates: Sequence[Edit], fixes: Sequence[Edit], history: History
) -> list[Suspect]:
    """Best first. `fixes` are the edits that later mended it, which know more than the failure does."""
    diffs, diagnosis = list(map(history.diff, candidates)), " ".join(fix.reason for fix in fixes)
    case = Case(failures[:MOST_FAILURES], diffs, list(map(history.diff, fixes)), diagnosis)
    suspects = []
    for place, (edit, diff) in enumerate(zip(candidates, diffs, strict=True), 1):
        clues = case.clues(diff)
        score = sum(clue.weight for clue in clues) + _LATEST * place / len(candidates)
        discount = _COSMETIC if diff.is_cosmetic else _OTHER_TEST if case.is_other_test(edit.file) else 1
        suspects.append(Suspect(edit, clues, score * discount))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def author_of(failure: Failure, scope: Report, red: Origin, history: History) -> Edit | None:
    """The edit that added a test which has not passed since."""
    if not (authors := writers_of(failure, red, history)):
        return None
    if not (green := history.last_green(failure, scope, red)):
        return authors[0]
    fresh = (edit for edit in authors if edit.origin > green.origin)
    # Writing a whole file again introduces every test in it, also those that are known to have passed.
    is_known = failure.name in green.report.passed or authors[0].origin <= green.origin
    return next((edit for edit in fresh if not (is_known and edit.change.way is Way.WRITE)), None)


def writers_of(failure: Failure, before: Origin, history: History) -> list[Edit]:
    """The edits that brought in the test's name, oldest first."""
    # A suite's method runs as a subtest of a function that was there before.
    titles = {failure.title, failure.name.rpartition("/")[2] if "/Test" in failure.name else ""} - {""}
    return [
        edit
        for edit in (history.edits_between(None, before) if titles else [])
        if any(title in edit.change.diff and history.diff(edit).introduces(title) for title in titles)
        if is_same_file(edit.file, failure.file) or is_test_file(edit.file) or history.diff(edit).adds_a_test
    ]
