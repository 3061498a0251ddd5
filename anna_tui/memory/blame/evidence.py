"""What ties an edit to a failure: the failure's own words, its place, and its later fix."""

import posixpath
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from anna_tui.display import one_line
from anna_tui.memory.text.diffs import Diff, distinctive, is_same_file, is_test_file, subject_of
from anna_tui.memory.text.syntax import values_in
from anna_tui.memory.text.words import looks_like_code, names_in, phrases_in, words_in
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex

_PATH = Regex(r"(?<![\w./@-])[\w./@-]{1,300}+(\(?)")
_FILE_NAME = Regex(r"\w\.[a-z]{1,5}$")
_CALLED = Regex(r"(?<!\w)(\w{3,80}+)(?:\(|/\d)")
_MISSING = Regex(
    r"(?:No module named|Cannot find (?:module|package)|Failed to (?:resolve import|load url))"
    r" ['\"]?([\w./@-]{1,200}+)"
)
_MOST_SHARED = 2  # so that a long edit cannot win by its length
_PLAIN_WORD = 0.4  # of an identifier's weight


class Evidence(Struct, frozen=True):
    weight: float
    text: str
    direct: bool = False
    """Whether it ties the edit to this very failure, and not merely to its neighbourhood."""
    telling: bool = False
    """Whether it is more than nearness, although it could be chance."""
    vague: bool = False
    """Whether it only helps to rank suspects, and is too weak to make one."""


def files_in(failures: Sequence[Failure]) -> set[str]:
    spelled = (found for failure in failures for found in _PATH.finditer(failure.text))
    return ({_as_path(found) for found in spelled} | {failure.file for failure in failures}) - {""}


def _as_path(found: re.Match[str]) -> str:
    path = found[0].rstrip(".(")
    is_call = found[1] and not found.string[found.end() : found.end() + 1].isdigit()
    return path if (_FILE_NAME.search(path) and not is_call) or path.count("/") > 1 else ""


def _module_of(spelled: str) -> str:
    """The last part of `shop.tax`, or of `../src/tax.js`."""
    return subject_of(spelled) if "/" in spelled else spelled.rpartition(".")[2].lower()


class EvidenceFinder:
    """Finds the evidence against each of the edits that could have caused one breakage's failures."""

    def __init__(
        self, failures: Sequence[Failure], candidates: list[Diff], fixes: list[Diff], diagnosis: str
    ) -> None:
        """`diagnosis` is what the agent said as it made the fixes."""
        self._candidates, self._fixes = candidates, fixes
        self._is_build = not any(failure.name for failure in failures)
        self._files = files_in(failures)
        own_files = {failure.file for failure in failures} - {""}
        self._test_files = own_files or set(filter(is_test_file, self._files))
        self._modules = {part for failure in failures for part in failure.name.split("::")[:-1]}
        self._folders = {*(failure.group for failure in failures), *map(posixpath.dirname, self._test_files)}
        self._whole_text = "\n".join(failure.text for failure in failures)
        # Rust repeats a test's name with its modules, which says where the test is and not why it failed.
        said = "\n".join(failure.text.replace(f"thread '{failure.name}'", "") for failure in failures)
        text = _PATH.sub(lambda found: "" if _as_path(found) else found[0], said)
        self._titles = {failure.title for failure in failures} - {""}
        names = names_in(text) - self._titles
        self._names = names if self._is_build else set(filter(looks_like_code, names))
        self._words = set(words_in(" ".join([*self._titles, *(names - self._names)])))
        self._phrases, self._values = phrases_in(text), values_in(text)
        self._callees = self._names | (names & set(_CALLED.findall(text)))
        self._missing = set(map(_module_of, _MISSING.findall(self._whole_text))) - {""}
        in_fix = names_in(diagnosis).union(*(fix.changed_names | fix.newly_mentioned for fix in fixes))
        self._in_fix = set(filter(looks_like_code, in_fix))
        self._near_fix = {name for fix in fixes for name in fix.names if looks_like_code(name)} - in_fix
        self._spread: dict[str, Counter[Hashable]] = {}

    def evidence_for(self, diff: Diff) -> list[Evidence]:
        """The evidence against one edit, strongest first."""
        if diff.is_prose and not self._points_into(diff.change.file):
            return []  # a document uses the code's names and messages without being its cause
        found = [
            *self._in_text(diff),
            *self._of_modules(diff),
            *self._by_place(diff),
            *self._from_fixes(diff),
        ]
        return sorted(found, key=lambda each: -each.weight)

    def is_of_other_tests(self, diff: Diff) -> bool:
        if not is_test_file(file := diff.change.file):
            return False
        is_beside = not self._is_build and diff.adds_a_test and not any(map(diff.touches, self._titles))
        return is_beside or (bool(self._test_files) and not self._points_into(file))

    def _in_text(self, diff: Diff) -> Iterator[Evidence]:
        source, scale = ("The error", 3) if self._is_build else ("The failure", 1.5)
        weight, names = self._shared(self._names, diff, "changed_names")
        if names:
            verb = "added" if any(names[0] in line for line in diff.added) else "removed"
            text = f"{source} names `{names[0]}`, which this edit {verb}."
            yield Evidence(weight * scale, text, direct=bool(self._files) or any(map(looks_like_code, names)))
        weight, others = self._shared(self._names - diff.changed_names, diff, "nearby_names")
        if others:
            text = f"{source} names `{others[0]}`, which is in the code that it changed."
            yield Evidence(weight * scale / 2, text, looks_like_code(others[0]))
        weight, redefined = self._shared(self._callees, diff, "redefined")
        if redefined:
            text = f"{source} names `{redefined[0]}`, whose definition this edit changed."
            yield Evidence(max(weight, 1) * scale, text, direct=True)
        weight, called = self._shared(self._callees - self._names, diff, "enclosing")
        if called:  # a plain word, which counts only because it is called
            text = f"{source} calls `{called[0]}`, whose body this edit changed."
            yield Evidence(weight, text, telling=True)
        weight, values = self._shared(self._values, diff, "values")
        if values and not self._is_build:
            text = f"{source} shows the value {values[0]}, which this edit changed."
            yield Evidence(2 * weight, text, telling=True)
        weight, phrases = self._shared(self._phrases, diff, "phrases")
        if phrases:
            text = f"{source} says “{' '.join(phrases[0])}”, as do the lines that it changed."
            yield Evidence(1 + weight, text, direct=True)
        if title := next((title for title in sorted(self._titles) if diff.touches(title)), None):
            yield Evidence(2, f"It changed the test {one_line(title, 60)} itself.", direct=True)
        weight, words = self._shared(self._words, diff, "words")
        if len(words) > 1:
            text = f"Its lines share words with the failure: {', '.join(words[:3])}."
            yield Evidence(weight / 2, text, vague=True)

    def _of_modules(self, diff: Diff) -> Iterator[Evidence]:
        is_gone = diff.change.way in (ChangeKind.DELETE, ChangeKind.MOVE)
        for module in sorted(self._missing):
            if is_gone and subject_of(diff.change.file) == module:
                yield Evidence(5, f"`{module}` cannot be found, and this edit took it away.", direct=True)
            elif module in map(str.lower, diff.changed_names):
                yield Evidence(1, f"`{module}` cannot be found, and this edit names it.", direct=True)

    def _by_place(self, diff: Diff) -> Iterator[Evidence]:
        file = diff.change.file
        if self._points_into(file):
            name = posixpath.basename(file)
            namesakes = {each.change.file for each in self._candidates if each.change.file.endswith(name)}
            weight = 1.5 / sum(map(self._points_into, namesakes))
            has_the_test = any(is_same_file(file, each) for each in self._test_files)
            is_own = not self._is_build and (has_the_test or subject_of(file) in self._modules)
            yield Evidence(weight, "The output points into the file that it changed.", telling=not is_own)
        elif subject_of(file) in map(subject_of, self._test_files):
            yield Evidence(1.2, "It changed the file that the failing tests are named after.")
        elif any(is_same_file(posixpath.dirname(file), folder) for folder in self._folders):
            yield Evidence(0.6, "It changed a file in the same folder.", vague=True)
        if diff.change.way is ChangeKind.DEPENDENCY:
            if any(name in self._whole_text for name in diff.packages):
                yield Evidence(3, "It changed a dependency that the output names.", direct=True)
            else:
                yield Evidence(0.6, "It changed a dependency.", vague=True)

    def _from_fixes(self, diff: Diff) -> Iterator[Evidence]:
        same_file = [fix for fix in self._fixes if fix.change.file == diff.change.file]
        if any(distinctive(fix.removed & diff.added) for fix in same_file):
            yield Evidence(2.5, "The fix rewrote lines that it had added.", direct=True)
        elif any(distinctive(fix.added & diff.removed) for fix in same_file):
            yield Evidence(2.5, "The fix brought back lines that it had removed.", direct=True)
        elif same_file:
            yield Evidence(0.5, "The fix was made in the same file.")
        weight, names = self._shared(self._in_fix, diff, "changed_names")
        near_weight, near = self._shared(self._near_fix, diff, "names")
        if names or near:
            # A test that was brought up to date with a name was outdated by whatever changed that name.
            is_update = bool(names) and all(fix.is_of_tests for fix in self._fixes)
            text = f"The fix was about `{(names or near)[0]}`, which it had changed."
            yield Evidence(weight + near_weight / 2, text, is_update)

    def _points_into(self, file: str) -> bool:
        return any(is_same_file(file, spelled) for spelled in self._files)

    def _shared(self, wanted: set[Any], diff: Diff, view: str) -> tuple[float, list[Any]]:
        """The weight and the items that a view of the diff shares with `wanted`, rarest first."""
        if not wanted:
            return 0, []
        if view not in self._spread:
            self._spread[view] = Counter(mark for each in self._candidates for mark in getattr(each, view))
        weights = {
            mark: (_PLAIN_WORD if isinstance(mark, str) and not looks_like_code(mark) else 1)
            / self._spread[view][mark]
            for mark in wanted & getattr(diff, view)
        }
        rarest_first = sorted(weights, key=lambda mark: (-weights[mark], mark))
        return min(sum(weights.values()), _MOST_SHARED), rarest_first
