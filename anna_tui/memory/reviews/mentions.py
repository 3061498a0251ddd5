"""The tests, skips and assertions on either side of a file's diff."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from anna_tui.memory.reviews.hunks import Hunk, hunks_in
from anna_tui.memory.reviews.renames import with_aliases
from anna_tui.memory.text import syntax
from anna_tui.memory.text.diffs import is_test_file
from anna_tui.regexes import Regex

_LONGEST_LINE, _LONGEST_STATEMENT = 1_000, 40
_MARKER = Regex(r"@|#\[|\[[A-Z]")
_FUNCTION = Regex(r"(\w{1,200}+) ?(?:<[^(]{0,80}+)?\(")
_RECEIVER = Regex(r"^func \([^)]{0,60}+\)")
_DEFINITION = Regex(r"(?:(?:export|pub|async) ){0,3}(?:def|func|fn|function|class) ")
_SKIP = Regex(
    r"(?:@|pytestmark = \[?)(?:\w{1,20}\.){0,2}(?:skip|xfail|expectedFailure|Disabled|Ignore|tag :skip)"
    r"|#\[ignore|\[Ignore|\[(?:Fact|Theory)\(Skip|(?:pytest\.(?:skip|xfail)|self\.skipTest|this\.skip)\("
    r"|(?:t|b|tb|s\.T\(\))\.Skip(?:f|Now)?\(|(?:it|test|describe|suite)\.(?:skip|todo|fixme|fails)"
    r"|x(?:it|test|describe|context)[( ] ?[\"'`]|(?:skip|pending)(?:$| [\"'])"
)
_ASSERTION = Regex(
    r"(?:await |self\.|\w{1,20}::|t\.)?(?:[aA]ssert|refute|expect(?:\.soft)?[( ]|EXPECT_|ASSERT_)"
    r"|require\.[A-Z]"
    r"|with (?:pytest\.raises|self\.assert)|(?:want|expected)\w{0,30} ?(?::?=|:) "
)
_GO_FAILURE = Regex(r"(?:t|b|tb)\.(?:Error|Fatal)f?\(")
_NO_ERROR = Regex(r"err != nil \{$|^\w{1,20}\.NoError\(")  # Go's way to make a call, with no value to expect
_RUST_COMPARISON = Regex(r"(?:\w{1,20}::)?assert_\w{1,30}!")
_STRING = Regex(r""""(?:[^"\\]|\\.){0,1000}+"|'(?:[^'\\]|\\.){0,1000}+'""")
_LAST_COMMA = Regex(r",(?=[)\]}])|;$")


class Mention(Struct, frozen=True):
    """A test's first line, a skip or an assertion."""

    test: str
    """The name of the test that it belongs to. Empty if the diff does not show that."""
    lines: tuple[str, ...]
    """As in the diff, with their marks."""
    hunk: int
    aliases: Mapping[str, str] = {}

    @property
    def changed(self) -> list[str]:
        return [line for line in self.lines if line[0] != " "]

    @property
    def code(self) -> str:
        """What it says, whatever a formatter or a renaming makes of it."""
        lines = (with_aliases(line[1:], self.aliases) for line in self.lines)
        text = syntax.without_spacing(syntax.code_of(lines))
        return _LAST_COMMA.sub("", text).replace("'", '"')


class Side(Struct, frozen=True):
    tests: list[Mention] = []
    skips: list[Mention] = []
    assertions: list[Mention] = []


def sides_of(path: str, diff: str, aliases: Mapping[str, str]) -> tuple[Side, Side]:
    """What the diff shows of the file's tests, before and after."""
    before, after = Side(), Side()
    if is_test_file(path) or path.endswith(".rs"):  # Rust keeps its tests beside the code
        for number, hunk in enumerate(hunks_in(diff)):
            _read(before, path, number, hunk, "+", aliases)
            _read(after, path, number, hunk, "-", aliases)
    return before, after


def _read(
    side: Side, path: str, number: int, hunk: Hunk, other_mark: str, aliases: Mapping[str, str]
) -> None:
    lines = [line[:_LONGEST_LINE] for line in hunk.lines if line[0] != other_mark]
    lines = [line for line in lines if syntax.code_of([line[1:]])]
    code = [line[1:].strip() for line in lines]
    names = dict(_tests_in(code))
    test, depth = next((name for _, name in _tests_in([hunk.heading])), ""), 0
    in_helper = not test and bool(_DEFINITION.match(hunk.heading)) and not path.endswith(".rs")
    for index, line in enumerate(code):
        if index in names:
            test, depth, in_helper = names[index], _indent(lines[index]), False
            side.tests.append(Mention(test, (lines[index],), number))
        elif _DEFINITION.match(line) and (not test or _indent(lines[index]) <= depth):
            test, in_helper = "", True
        if _SKIP.match(line):
            marked = next((name for at, name in names.items() if at >= index), "")
            side.skips.append(Mention(marked if _MARKER.match(line) else test, (lines[index],), number))
        is_in_tests = test or is_test_file(path) or (_RUST_COMPARISON.match(line) and not in_helper)
        if is_in_tests and (length := _assertion_at(code, index)):
            side.assertions.append(Mention(test, tuple(lines[index : index + length]), number, aliases))


def _tests_in(code: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The place and the name of each line that names a test."""
    is_marked = False
    for index, line in enumerate(code):
        if _MARKER.match(line):
            is_marked |= syntax.opens_a_test(line)
            continue
        if titles := syntax.titles_in([line.removeprefix("x")]):
            yield index, min(titles)
        elif is_marked or (syntax.opens_a_test(line) and _DEFINITION.match(line)):
            yield from ((index, name) for name in _FUNCTION.findall(_RECEIVER.sub("", line))[:1])
        is_marked = False


def _assertion_at(code: Sequence[str], index: int) -> int:
    """How many lines the assertion has that begins here. 0 if none does."""
    line, following = code[index], code[index : index + _LONGEST_STATEMENT]
    if line.startswith("if ") and any(map(_GO_FAILURE.match, following[1:2])):
        return 0 if _NO_ERROR.search(line) else 1
    if _NO_ERROR.search(line) or not _ASSERTION.match(line):
        return 0
    depth = 0
    for length, each in enumerate(following, 1):
        bare = _STRING.sub("", each)
        depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
        if depth <= 0 and not any(after.startswith(".") for after in following[length : length + 1]):
            return length
    return len(following)


def _indent(line: str) -> int:
    return len(line) - len(line[1:].lstrip())
