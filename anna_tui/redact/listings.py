"""Finds secrets that have no name beside them, in output that is known to list them."""

from collections.abc import Iterator

from anna_tui.model.blocks import Exposure
from anna_tui.redact.exposure import WITH_CREDENTIALS
from anna_tui.redact.placeholders import Secret
from anna_tui.redact.values import MASK, is_jumble, is_place, is_stand_in, looks_random
from anna_tui.regexes import Regex

_LINE_START = r"""(?m)(?:^|(?<="output":"))[ ]{0,8}+(?:\d{1,6}+(?:[ ]?\t|[:|][ ]))?"""
_LINE_END = r"""(?=[ \r]{0,4}+$|"[,}])"""
_ALONE = Regex(rf"""{_LINE_START}"?((?:[^\s"]|"(?=\w)){{4,}}+)"?{_LINE_END}""")
# In a table or a sentence. After a name and a sign, the name decides.
_UNNAMED = Regex(
    r"""(?:(?<=[\w"'][ \t,])|(?<=" ")|(?<=" \\")|(?<= \t))[A-Za-z0-9+/]{14,}+={0,2}(?![^\s,"\\])"""
)
_PGPASS = Regex(rf"{_LINE_START}[\w.*/-]++:(?:\d++|\*):[^\s:]++:[^\s:]++:([^\s\"]++)")
_NETRC = Regex(
    rf"""{_LINE_START}(?:[ \t]{{0,40}}+\w++ \S++){{0,3}}?[ \t]{{0,40}}+password "?([^\s"=:][^\s"]*+)"""
)
_COOKIE_JAR = Regex(r"\t(?:TRUE|FALSE) ?\t\d++ ?\t\S++ ?\t([^\s\"]{8,}+)")
_MANIFEST = Regex(r"""kind[\\"]{0,2}: ?[\\"]{0,2}Secret\b""")
_DATA = Regex(
    r"""(?m)^(?:[ ]*+\d++\t)?([ ]*+)"?(?:data|stringData)"?:[ {\r]*+\n"""
    r"""((?:(?:[ ]*+\d++\t)?\1[ ]++[^\n]*+\n?)++)"""
)
_DATUM = Regex(r"""(?m)^[\s\d]{0,60}+"?[\w.-]++"?: ["']?([^\s"']{4,}+)""")
_ASSIGNMENT = Regex(r"[A-Za-z_][\w.-]{0,60}+[=:](?!=*+$)|[\w.-]++:$|//|\w++,|</?[a-z_]++>|\[[\w .-]++\]$")
_MOST_ANSWERS = 3  # a longer list is another command's output
_SHORTEST_KEY = 16


def listed_secrets(plain: str, exposure: Exposure | None) -> Iterator[Secret]:
    if _MANIFEST.search(plain):
        yield from _manifest_data(plain)
    if exposure not in WITH_CREDENTIALS:
        return
    for pattern, kind in ((_PGPASS, "password"), (_NETRC, "password"), (_COOKIE_JAR, "cookie")):
        for found in pattern.finditer(plain):
            if not is_stand_in(found[1]):
                yield Secret(*found.span(1), kind)
    for word in _UNNAMED.finditer(plain):
        if is_jumble(word[0]):
            yield Secret(*word.span(), "secret")
    lines = [line for line in _ALONE.finditer(plain) if _has_no_name(line[1])]
    is_the_answer = exposure is Exposure.SECRET and len(lines) <= _MOST_ANSWERS
    for line in lines:
        if is_the_answer or (len(line[1]) >= _SHORTEST_KEY and looks_random(line[1])):
            yield Secret(*line.span(1), "secret")


def _has_no_name(value: str) -> bool:
    return not (
        MASK in value
        or is_stand_in(value)
        or is_place(value)
        or _ASSIGNMENT.match(value)
        or _PGPASS.match(value)
    )


def _manifest_data(plain: str) -> Iterator[Secret]:
    """Every value of a Kubernetes Secret. Other objects in the same file keep theirs."""
    start = 0
    for document in plain.split("---"):
        if _MANIFEST.search(document):
            for data in _DATA.finditer(plain, start, start + len(document)):
                for datum in _DATUM.finditer(plain, *data.span(2)):
                    if not is_stand_in(datum[1]):
                        yield Secret(*datum.span(1), "secret")
        start += len(document) + len("---")
