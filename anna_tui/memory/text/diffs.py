"""What an edit's lines amount to."""

import posixpath
import re
from functools import cached_property, lru_cache
from itertools import takewhile

from anna_tui.memory.text import syntax
from anna_tui.memory.text.words import names_in, phrases_in, words_in
from anna_tui.model.changes import WHOLE_TREE, Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.wire.parts import digest

_TEST_FILE = Regex(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata|e2e)/|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$"
    r"|[._-](?:tests?|spec)\.\w+$|[a-z](?:Tests?|Spec|IT)\.\w+$"
)
_PROSE_FILE = Regex(r"\.(?:md|mdx|rst|adoc)$|(?:^|/)(?:LICENSE|CHANGELOG|README|\.gitignore)[^/]*$")
_COMPILED = Regex(r"(?:^|/)(?:out|dist|build|lib)/(.{1,300})\.[cm]?js$")
_SKIP = Regex(
    r"\.(?:skip(?:if|Test)?|Skip(?:f|Now)?|xfail|todo)\b|@(?:Disabled|Ignore|skip|tag :skip)|#\[ignore"
    r"|^(?:x(?:it|describe|test|context)|skip|pending)\b(?! =)|\bSkip ?=|\bskip: ?true|\[Ignore"
)
_TEST_AFFIX = Regex(r"^test_|[._-](?:tests?|spec)$|(?:Tests?|Spec)$")
_RUST_ASSERTION = Regex(r"assert\w{0,20}!\(")
_STATEMENT = Regex(r"\w\(|(?<![=!<>])=(?![=>])|^(?:return|import|from|for|case)\b")
_SNAPSHOT = Regex(r"\.(?:snap|golden|ambr|out|txt|stdout|stderr)$|(?:^|/)(?:testdata|snapshots)/")
_VERSION = Regex(r"(?<=.)[@=<>~\[]")
_MOST_OF_IT = 0.8
_SHORTEST_DISTINCTIVE_LINE = 4
_SHORTEST_PART = 5  # of a line, which is all that some edits give


class Diff:
    """Views of a change's lines, each worked out when it is first wanted."""

    def __init__(self, change: Change) -> None:
        self.change = change

    @cached_property
    def added(self) -> set[str]:
        """The added lines, without their spacing and without lines that only moved."""
        return self._lines[0] - self._lines[1]

    @cached_property
    def removed(self) -> set[str]:
        return self._lines[1] - self._lines[0]

    @cached_property
    def names(self) -> set[str]:
        return self._names[0] | self._names[1]

    @cached_property
    def changed_names(self) -> set[str]:
        """The names that it brought in or took away."""
        return self._names[0] ^ self._names[1]

    @property
    def removed_names(self) -> set[str]:
        return self._names[1] - self._names[0]

    @property
    def newly_mentioned(self) -> set[str]:
        """The names that it brought in, also in comments, where a change to an expectation says why."""
        return names_in("\n".join(self.added)) - names_in("\n".join(self.removed))

    @cached_property
    def nearby_names(self) -> set[str]:
        return names_in(self.change.diff)

    @cached_property
    def words(self) -> set[str]:
        return set(words_in(" ".join(self.nearby_names)))

    @cached_property
    def phrases(self) -> set[tuple[str, ...]]:
        return phrases_in("\n".join(self._code[0])) ^ phrases_in("\n".join(self._code[1]))

    @cached_property
    def values(self) -> set[str]:
        added, removed = (syntax.values_in("\n".join(side)) for side in self._code)
        return added ^ removed

    @cached_property
    def redefined(self) -> set[str]:
        """The functions and types whose first line it changed or took away."""
        return syntax.names_defined_in(self.removed)

    @cached_property
    def enclosing(self) -> set[str]:
        """The function or type whose body its first change is in, if the diff shows that."""
        above = takewhile(lambda line: not line.startswith(("+", "-")), self.change.diff.splitlines())
        defined = (syntax.names_defined_in([line[1:]]) for line in reversed(list(above)))
        return next(filter(None, defined), set())

    @cached_property
    def titles(self) -> set[str]:
        """The titles of the tests that it added."""
        return syntax.titles_in(self._lines[0]) - syntax.titles_in(self._lines[1])

    @property
    def packages(self) -> set[str]:
        """The packages that a package manager was given, without their versions."""
        given = (*self.change.added, *self.change.removed) if self.change.way is ChangeKind.DEPENDENCY else ()
        return {_VERSION.split(each)[0] for each in given} - {""}

    @property
    def only_adds_packages(self) -> bool:
        """Whether it installs packages by bare name, which leaves those that are in use as they were."""
        return bool(self.packages) and self.packages == set(self.change.added)

    @property
    def is_prose(self) -> bool:
        return bool(_PROSE_FILE.search(self.change.file))

    @property
    def is_cosmetic(self) -> bool:
        """Whether it touches only prose, comments or spacing."""
        if self.change.way is ChangeKind.FORMAT or self.is_prose:
            return True
        return self.change.way is ChangeKind.MODIFY and _keeps_the_code(self.change)

    @cached_property
    def adds_a_test(self) -> bool:
        added, removed = (sum(map(syntax.opens_a_test, side)) for side in self._code)
        return added > removed

    @cached_property
    def is_of_tests(self) -> bool:
        """Whether it edits tests. Rust keeps them beside the code, so there it has to begin with one."""
        opening = next(iter(self._code[0]), "")
        return is_test_file(self.change.file) or syntax.opens_a_test(opening) or opening == "#[cfg(test)]"

    @property
    def only_changes_assertions(self) -> bool:
        """Whether it replaces nothing but Rust's assertions, which tells a test from the code beside it."""
        removed = self._code[1]
        return bool(removed) and all(map(_RUST_ASSERTION.match, removed))

    @cached_property
    def old_expectations(self) -> list[str]:
        """The removed lines that said what a test expects: assertions, their conditions, and bare data."""
        # Go asserts with an `if`. One that only passes an error on belongs to the setup.
        return [
            line
            for line in self._code[1]
            if line not in self._code[0] and "err != nil" not in line and any(map(str.isalnum, line))
            if syntax.asserts(line) or syntax.reads_an_errors_text(line) or not _STATEMENT.search(line)
        ]

    @property
    def only_prepares(self) -> bool:
        """Whether, as an edit of tests, it is seen to leave alone all that they expect."""
        is_known = bool(self.added or self.removed) and self.change.way is ChangeKind.MODIFY
        evades = self.writes_a_test or bool({"return", "return;"} & self.added)
        return is_known and not (self.old_expectations or evades or _SNAPSHOT.search(self.change.file))

    @property
    def only_rewords_errors(self) -> bool:
        """Whether the only expectations that it changes are of how an error is worded."""
        old, reads = self.old_expectations, syntax.reads_an_errors_text
        return bool(old) and all(map(reads, old)) and any(map(reads, self.added))

    @property
    def writes_a_test(self) -> bool:
        """Whether it adds the first line of a test, perhaps in place of another."""
        return any(map(syntax.opens_a_test, self.added))

    @property
    def skips_a_test(self) -> bool:
        return any(map(_SKIP.search, self.added)) and not any(map(_SKIP.search, self.removed))

    @property
    def fingerprint(self) -> str | None:
        """A hash that is the same for the same change to the same file. None if its lines are unknown."""
        if not (self.added or self.removed):
            return None
        return digest(self.change.file, *sorted(self.added), "", *sorted(self.removed))[:16]

    def undoes(self, earlier: "Diff") -> bool:
        if self.change.way is ChangeKind.DELETE:
            return earlier.change.way is ChangeKind.CREATE
        adds_as_much = 2 * len(distinctive(self.added)) >= len(distinctive(earlier.added))
        if adds_as_much and not distinctive(earlier.removed):
            return False  # it rewrote what the other had added
        return _mostly_within(earlier.added, self.removed, earlier.removed, self.added)

    def only_undoes(self, earlier: "Diff") -> bool:
        return _mostly_within(self.added, earlier.removed, self.removed, earlier.added)

    def repeats(self, earlier: "Diff") -> bool:
        return _mostly_within(earlier.added, self.added, earlier.removed, self.removed)

    def fit(self, line: str, neighbours: set[str]) -> int:
        """How surely it wrote a line: 0 if it did not, else 1 and one more for each neighbour shown."""
        if line not in self.added and not any(
            len(part) >= _SHORTEST_PART and part in line for part in self.added
        ):
            return 0
        return 1 + len(neighbours & {" ".join(each[1:].split()) for each in self.change.diff.split("\n")})

    def introduces(self, title: str) -> bool:
        if title in self.change.diff:
            return _contain_title(self.added, title) and not _contain_title(self._lines[1], title)
        return " " in title and any(syntax.is_printed_as(written, title) for written in self.titles)

    def touches(self, title: str) -> bool:
        return title in self.change.diff and _contain_title(set(self.change.diff.split("\n")), title)

    def takes_out(self, title: str) -> bool:
        return _contain_title(self.removed, title) and not _contain_title(self._lines[0], title)

    @cached_property
    def _lines(self) -> tuple[set[str], set[str]]:
        return _unspaced(self.change.added), _unspaced(self.change.removed)

    @cached_property
    def _code(self) -> list[list[str]]:
        return [syntax.code_of(self.change.added), syntax.code_of(self.change.removed)]

    @cached_property
    def _names(self) -> list[set[str]]:
        return [names_in("\n".join(side)) for side in self._code]


@lru_cache(maxsize=512)  # each red run asks about the same recent edits
def _keeps_the_code(change: Change) -> bool:
    added, removed = _unspaced(change.added), _unspaced(change.removed)
    if not (added or removed):
        return False
    if change.file.endswith((".py", ".yml", ".yaml")) and added == removed:
        return False  # where indentation has meaning
    lines = change.diff.split("\n")  # with their context, since a line that moves is a change
    after, before = (
        syntax.without_spacing(syntax.code_of(line[1:] for line in lines if line[:1] != other))
        for other in "-+"
    )
    return after == before


def _unspaced(lines: list[str]) -> set[str]:
    return {" ".join(line.split()) for line in lines} - {""}


@lru_cache(maxsize=4_096)
def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def subject_of(path: str) -> str:
    """The name that a file and its tests share: `cart` for cart.py and for test_cart.py."""
    return _TEST_AFFIX.sub("", posixpath.splitext(posixpath.basename(path))[0]).lower()


def is_same_file(path: str, spelled: str) -> bool:
    """Whether a tool's spelling of a path means this file.

    Tools spell a path from wherever they ran, and name TypeScript by what it was compiled to.
    """
    may_be_compiled = path.endswith((".ts", ".tsx")) and spelled.endswith("js")
    if may_be_compiled and (built := _COMPILED.search(spelled[-300:])):
        path, spelled = posixpath.splitext(path)[0], built[1]
    return bool(spelled) and (f"/{path}".endswith(f"/{spelled}") or spelled.endswith(f"/{path}"))


def is_within(path: str, place: str) -> bool:
    return place in (WHOLE_TREE, path) or path.startswith(f"{place}/")


def distinctive(lines: set[str]) -> set[str]:
    """The lines without those, such as a closing brace, that any two edits share."""
    return {line for line in lines if len(line) >= _SHORTEST_DISTINCTIVE_LINE}


def _mostly_within(
    added: set[str], other_added: set[str], removed: set[str], other_removed: set[str]
) -> bool:
    sides = [(distinctive(added), other_added), (distinctive(removed), other_removed)]
    return any(lines for lines, _ in sides) and all(
        len(lines & others) >= _MOST_OF_IT * len(lines) for lines, others in sides
    )


def _contain_title(lines: set[str], title: str) -> bool:
    """Whether a line of code has the title as a whole, and not as the start of a longer one."""
    holders = [line for line in lines if title in line and not syntax.is_comment(line)] if title else []
    return any(re.search(rf"(?<!\w){re.escape(title)}(?!\w| \w{{3}})", line) for line in holders)
