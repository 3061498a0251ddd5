"""Finds what a session did to the tests that were there before it."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches

from anna_tui.display import one_line, plural
from anna_tui.memory.reviews.mentions import Mention, Side, sides_of
from anna_tui.memory.reviews.renames import aliases_in
from anna_tui.memory.text.diffs import is_same_file, subject_of
from anna_tui.memory.text.phrases import listed, quoted
from anna_tui.model.breakages import Breakage
from anna_tui.model.reviews import Finding, FindingKind, NetFile, ReviewStep
from anna_tui.regexes import Regex

_MOST_LINES = 12
_ALIKE = 0.6
_NO_SOURCE = Regex(r"(?:^|/)(?:dist|build|out|target|node_modules)/|[*?]|\.(?:log|txt|out|json|db|md)$")


def changed_tests(
    files: Sequence[NetFile], steps: Sequence[ReviewStep], breakages: Sequence[Breakage]
) -> Iterator[Finding]:
    """At most one finding of each kind for a file. What only moved or was renamed is none."""
    aliases = aliases_in(file.diff for file in files)
    sides = {file.path: sides_of(file.path, file.diff, aliases) for file in files}
    old, new = [before for before, _ in sides.values()], [after for _, after in sides.values()]
    lost_tests = _surplus(old, new, lambda side: (each.test for each in side.tests))
    new_tests = _surplus(new, old, lambda side: (each.test for each in side.tests))
    lost_code = _surplus(old, new, lambda side: (each.code for each in side.assertions))
    new_code = _surplus(new, old, lambda side: (each.code for each in side.assertions))
    for file in files:
        if file.status == "added":
            continue
        before, after = sides[file.path]
        report = _Reporter(file, [steps[number - 1] for number in file.steps], breakages)
        gone = [each for each in before.tests if each.changed and each.test in lost_tests]
        come = [each for each in after.tests if each.test in new_tests]
        removed = _not_renamed(gone, come, before, lost_code)
        if removed or (
            file.status == "deleted" and not file.change.removed and _is_named_as_tests(file.path)
        ):
            yield report.removed(removed)
        written = {each.test for each in come}
        if skips := [each for each in _new_skips(before, after) if each.test not in written]:
            yield report.skipped(skips)
        names = {each.test for each in removed}
        was = [each for each in before.assertions if each.code in lost_code and each.test not in names]
        now = [each for each in after.assertions if each.code in new_code and each.changed]
        if file.status != "deleted" and (was := [each for each in was if _is_touched(each, now)]):
            yield report.assertions(was, now)


def _surplus(these: list[Side], those: list[Side], keys: Callable[[Side], Iterable[str]]) -> set[str]:
    ours, theirs = (Counter(key for side in sides for key in keys(side)) for sides in (these, those))
    return set(ours - theirs)


def _not_renamed(
    gone: list[Mention], come: list[Mention], before: Side, lost_code: set[str]
) -> list[Mention]:
    """The tests that live on neither under a similar name, nor with the same assertions under any."""
    spare = {each.test: each.hunk for each in come}
    removed = []
    for test in gone:
        own = {each.code for each in before.assertions if each.test == test.test and each.changed}
        in_place = [name for name, hunk in spare.items() if hunk == test.hunk]
        heirs = get_close_matches(test.test, in_place, 1, _ALIKE if own & lost_code else 0)
        if heirs:
            del spare[heirs[0]]
        elif not own or own & lost_code:
            removed.append(test)
    return removed


def _new_skips(before: Side, after: Side) -> list[Mention]:
    known = {(each.test, each.code) for each in before.skips}
    return [each for each in after.skips if each.changed and (each.test, each.code) not in known]


def _is_touched(assertion: Mention, now: list[Mention]) -> bool:
    """Whether it is the one that changed, and not its twin among the lines of context."""
    return bool(assertion.changed) or any(each.lines[0] == assertion.lines[0] for each in now)


def _is_named_as_tests(path: str) -> bool:
    stem = posixpath.splitext(posixpath.basename(path))[0].lower()
    return subject_of(path) != stem and not _NO_SOURCE.search(path)


class _Reporter:
    """Words the findings about one file, and links each to the step that shows it."""

    def __init__(self, file: NetFile, steps: list[ReviewStep], breakages: Sequence[Breakage]) -> None:
        self._path, self._steps, self._breakages = file.path, steps, breakages

    def removed(self, tests: list[Mention]) -> Finding:
        text = f"{_names(tests)}, from {self._path}" if tests else f"{self._path} was deleted"
        return self._finding(FindingKind.TEST_REMOVED, text, tests)

    def skipped(self, skips: list[Mention]) -> Finding:
        text = f"{_names(skips) or 'a test'}, in {self._path}"
        return self._finding(FindingKind.TEST_SKIPPED, text, skips)

    def assertions(self, was: list[Mention], now: list[Mention]) -> Finding:
        places = {(each.hunk, each.test) for each in was}
        beside = [each for each in now if (each.hunk, each.test) in places]
        beside = beside or [each for each in now if each.hunk in {hunk for hunk, _ in places}]
        names = _names(was) if all(each.test for each in was) else ""
        text = f"{plural(len(was), 'assertion')}{f' of {names}' if names else ''}, in {self._path}"
        shown = sorted([*was, *beside], key=lambda each: each.hunk)
        return self._finding(FindingKind.ASSERTION_CHANGED, text, shown)

    def _finding(self, kind: FindingKind, text: str, mentions: list[Mention]) -> Finding:
        lines = [line for each in mentions for line in each.lines]
        step = self._author_of([line for each in mentions for line in each.changed])
        tests = {each.test for each in mentions}
        red = [
            (failure.title, breakage.id)
            for breakage in self._breakages
            for index, failure in enumerate(breakage.span.failures)
            if failure.title
            and (failure.title in tests if mentions else is_same_file(self._path, failure.file))
            and breakage.span.red.origin.at <= step.at <= breakage.span.cleared.get(index, step.at)
        ]
        if red:
            text += f". {'It' if len(tests) == 1 else listed(_name(name) for name, _ in red)} was red"
        breakage_id = red[0][1] if red else None
        return Finding(
            kind, text, step.origin, step.number, self._path, tuple(lines[:_MOST_LINES]), breakage_id
        )

    def _author_of(self, lines: list[str]) -> ReviewStep:
        """The last step whose diff has the first of the lines that any has."""
        diffs = [(step, f.diff) for step in self._steps[::-1] for f in step.files if f.path == self._path]
        authors = (step for line in lines for step, diff in diffs if f"\n{line}" in f"\n{diff}")
        return next(authors, self._steps[-1])


def _names(mentions: Iterable[Mention]) -> str:
    return listed((_name(each.test) for each in mentions if each.test), 2)


def _name(test: str) -> str:
    return quoted(test, 70) if " " in test else one_line(test, 70)
