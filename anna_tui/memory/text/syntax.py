"""What a line of source is, in any of the usual languages: a comment, a definition, a test."""

from collections.abc import Iterable

from anna_tui.regexes import Regex

_LONGEST_LINE = 1_000  # which bounds what any pattern can cost
_COMMENT = Regex(r"//(?!go:)|#(?:[ #]|$)|/\*|\*(?: |/|$)|-- |<!--")
_TRAILING_COMMENT = Regex(r" (?://|# )[^\"'`]{0,200}$")
_TOKEN = Regex(r""""[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^\s"']++|\S""")
_VALUE = Regex(r"""(["'`])([^"'`\n]{3,60}+)\1|(?<![\w.:/-])(\d{2,12}+(?:\.\d++)?|\d\.\d++)(?![\w:/-])""")
_DEFINITION = Regex(
    r"(?:(?:export|default|pub(?:\(\w++\))?|async|public|private|static|abstract) )*+"
    r"(?:defp?|func|fn|function|class|type|interface|struct|enum|trait|defmodule|export const)"
    r" (?:\([^)]{0,60}+\) )?(?:\w++\.)*+(\w{3,80}+)"
)
_TEST = Regex(
    r"(?:async )?def test|func (?:\([^)]{0,60}\) )?Test|(?:it|test|specify)(?:\.\w+)?[( ] ?[\"'`]"
    r"|Deno\.test\b|(?:await )?t\.step\("
    r"|(?:it|test)\.each\b|#\[(?:\w+::)?test|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b"
)
_TITLE = Regex(
    r"(?:(?:it|(?:Deno\.)?test|(?:await )?t\.step|specify|property)(?:\.\w++)?[( ] ?(?:\{ ?name: )?"
    r"""|(?:(?:it|test)\.each\(.*|\])\)\()(["'`])(.+?)\1"""
)
_ASSERTION = Regex(
    r"(?i)^(?:\} else )?if |assert|expect|\bshould|\bwant|\bmust_|\brefute|\brequire\.|\braises\b|\bverify"
    r"|\.to(?:be|eq|have|match|throw|[. ])"
    r"|\bt\.(?:Fatal|Error|is\b|deepEqual|true|false|throws)"
)
_ERROR_TEXT = Regex(
    r"\.Error\(\)|Error(?:Contains|Matches)|EqualError|\bmatch=|RaisesRegex|toThrow\w{0,5}\([\"'`/]"
    r"|\bstr\((?:e|exc|err)\w{0,8}[.)]|\b(?:e|err|error)\.(?:message|to_string\(\))"
)
_PLACEHOLDER = Regex(r"%[sdifjop#]|[$#]\{|\$\w")
_SHORTEST_STEM = 8


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def code_of(lines: Iterable[str]) -> list[str]:
    """The lines without their comments and indentation."""
    stripped = filter(None, map(str.strip, lines))
    return [
        line[:-_LONGEST_LINE] + _TRAILING_COMMENT.sub("", line[-_LONGEST_LINE:])
        for line in stripped
        if not is_comment(line)
    ]


def without_spacing(lines: Iterable[str]) -> str:
    """The lines joined without any spacing, except that in strings."""
    return "".join(_TOKEN.findall("\n".join(lines)))


def values_in(text: str) -> set[str]:
    """Quoted strings, and numbers of more than one digit."""
    return {found[2] or found[3] for found in _VALUE.finditer(text)}


def names_defined_in(lines: Iterable[str]) -> set[str]:
    return {found[1] for found in map(_DEFINITION.match, lines) if found}


def opens_a_test(line: str) -> bool:
    return bool(_TEST.match(line))


def asserts(line: str) -> bool:
    return bool(_ASSERTION.search(line[:_LONGEST_LINE]))


def reads_an_errors_text(line: str) -> bool:
    return bool(_ERROR_TEXT.search(line[:_LONGEST_LINE]))


def titles_in(lines: Iterable[str]) -> set[str]:
    """The titles of the tests that are named by a string."""
    return {found[2] for line in lines if (found := _TITLE.match(line[:_LONGEST_LINE]))}


def is_printed_as(written: str, title: str) -> bool:
    """Whether a runner may print a title so: it may add the group, and it fills in placeholders."""
    if title == "_".join(["test", *written.split()]):  # Rails makes a method of it
        return True
    stem, *rest = _PLACEHOLDER.split(written)
    return len(stem) >= _SHORTEST_STEM and (stem in title if rest else title.endswith(f" {stem}"))
