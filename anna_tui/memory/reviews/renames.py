"""The names that a change only replaced, so that an assertion which follows suit says what it said."""

from collections.abc import Iterable, Iterator, Mapping

from anna_tui.memory.reviews.hunks import hunks_in
from anna_tui.memory.text import syntax
from anna_tui.regexes import Regex

_LONGEST_LINE = 1_000
_STRING = r""""(?:[^"\\]|\\.){0,1000}+"|'(?:[^'\\]|\\.){0,1000}+'"""
_STRING_OR_NAME = Regex(rf"{_STRING}|\w++")
_KEYWORD = (
    r"(?:export|pub(?:\(\w++\))?|public|private|readonly|static|final|async|const|let|mut|var|val|type|def|fn"
    r"|func(?: \([^)]*+\))?|function|class|struct|enum|interface|trait) "
)
_DEFINITION = Regex(
    rf"(?:(?:{_KEYWORD})++(?P<declared>\w++)"
    r"|(?:self\.|this\.)?(?P<assigned>[A-Za-z_]\w*+)(?= *+:?=[^=]|\??: )"
    r"|(?P<field>[A-Z]\w*+)(?= ++[\w*\[]))"  # of a struct in Go
)
_CONSTANT = Regex(rf"(?:: ?[\w&' ]++)? *+= *+({_STRING}|-?\d[\w.]*+);?")


def aliases_in(diffs: Iterable[str]) -> dict[str, str]:
    """The new name for each definition that was renamed, and the value for each constant that is new.

    Only a definition counts: `return OK` that becomes `return ERROR` has renamed nothing.
    """
    aliases = {}
    for hunk in (hunk for diff in diffs for hunk in hunks_in(diff)):
        old, new = (dict(_definitions_in(hunk.lines, mark)) for mark in "-+")
        gone = {rest: name for name, rest in old.items() if name not in new}
        for name in sorted(new.keys() - old.keys()):
            if former := gone.pop(new[name], None):
                aliases[former] = name
            elif (constant := _CONSTANT.fullmatch(new[name])) and (name.isupper() or constant[1][0] in "\"'"):
                aliases[name] = constant[1]
    return aliases


def with_aliases(line: str, aliases: Mapping[str, str]) -> str:
    return _STRING_OR_NAME.sub(lambda found: aliases.get(found[0], found[0]), line)


def _definitions_in(lines: Iterable[str], mark: str) -> Iterator[tuple[str, str]]:
    """Each name that the marked lines define, with what follows it."""
    for line in syntax.code_of(line[1:_LONGEST_LINE] for line in lines if line[0] == mark):
        if found := _DEFINITION.match(line):
            yield found[found.lastgroup or 0], line[found.end() :].strip()
