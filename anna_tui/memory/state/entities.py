"""The things that a session's words name, and the limits that the user has set."""

import re
from collections.abc import Iterable
from itertools import islice

from anna_tui.display import one_line
from anna_tui.memory.text.own_words import own_sentences
from anna_tui.memory.text.words import looks_like_code
from anna_tui.regexes import Regex

LONGEST_CONSTRAINT = 200
_SCANNED = 1_500
_URL = Regex(r"https?://[^\s<>\"'`)\]\\|]{4,300}+")
_WORD = Regex(r"[\w./-]{3,160}+")
_FILE = Regex(
    r"\w\.(?:py|pyi|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|[ch](?:pp)?|cc|exs?|php|swift|scala|sh|sql|vue|svelte"
    r"|html|s?css|md|rst|txt|jsonl?|ya?ml|toml|ini|xml|proto|tf|ipynb)$"
)
_TEST = Regex(r"test_\w+|Test[A-Z_]\w+")
_DEFINED = Regex(
    r"\b(?:def|class|func|fn|function|struct|interface) (?:\([^)\n]{0,60}\) )?"
    r"(\w{4,60})(?=[(:<\[]| [{=])"
)
_ERROR = Regex(
    r"(?m)^(?:E {1,7})?((?:[\w.]{0,60}(?:Error|Exception)|(?i:error|fatal|panic)(?:\[\w+\]| TS\d+)?)"
    r": \S.{0,200})"
)
_CONSTRAINT = Regex(
    r"(?:(?:and|but|also|please|ok|just|oh),? ){0,2}"
    r"(?:(?:do not|don.t|never) (?!know|think|worry|mind|see|get)"
    r"|always |avoid |make sure |only (?:use|change|edit|touch|run|modify) "
    r"|leave .{1,60} (?:alone|untouched|as)"
    r"|keep .{1,60} (?:unchanged|intact|compatible|as (?:it )?is|the same)"
    r"|(?:we|you) (?:must|(?:should|may)(?: not|n.t| never)) )"
    r"|.{1,140}?\b(?:without (?:changing|touching|breaking|modifying|adding)|(?:but|and) (?:do not|don.t)"
    r" (?:touch|change|edit|modify|use|add|commit|push|remove|delete)) ",
    re.IGNORECASE,
)
_DESCRIPTION = Regex(r"(?i)(?:always|never) \w{1,20}(?:[^e]ed|[^su]s)\b")
_UNNAMED = Regex(
    r"(?i)\b(?:(?<!as )it|them|these|those|(?:this|that|the (?:file|message|change)s?)(?=\W*+$|[.,;])"
    r"|first place)\b"
)
"""Points at something that the sentence does not name, so that it cannot be quoted alone."""
_OF_THE_MOMENT = Regex(r"(?i)\b(?:yet|for now|this time|today|there (?:is|are)|wait)\b|\.\.$")
_CLAUSE_END = Regex(r"(?<=[,;.]) | - ")
_WRAP = Regex(r"(?<=\w)\n {0,8}(?=[a-z`(])")
_LIMITING = Regex(r"n't|n\u2019t| not|never|always|avoid|make sure|only|leave|keep|must|without")


def distinct(names: Iterable[str], most: int) -> tuple[str, ...]:
    return tuple(islice(dict.fromkeys(filter(None, names)), most))


def urls_in(text: str) -> list[str]:
    return [url.rstrip(".,;:!?") for url in _URL.findall(text, 0, _SCANNED)]


def files_in(text: str) -> list[str]:
    return [word.removeprefix("./") for word in _words(text) if _FILE.search(word) and _is_no_brand(word)]


def tests_in(text: str) -> list[str]:
    return [word for word in _words(text) if _TEST.fullmatch(word)]


def symbols_in(text: str) -> list[str]:
    """The identifiers in the opening prose. In pasted output, most names are not about the work."""
    spelled = (word for word in _words(text.partition("\n\n")[0][:400]) if word.isidentifier())
    return [word for word in spelled if looks_like_code(word) and not _TEST.fullmatch(word)]


def defined_in(change: str) -> list[str]:
    return [name for name in _DEFINED.findall(change, 0, _SCANNED) if not _TEST.fullmatch(name)]


def errors_in(text: str) -> list[str]:
    ends = text if len(text) < 2 * _SCANNED else f"{text[:_SCANNED]}\n{text[-_SCANNED:]}"
    return [one_line(line, 160) for line in _ERROR.findall(ends)[-1:]]


def constraints_in(text: str, *, is_current: bool) -> list[str]:
    """The limits that the user typed. Those set for the moment count only in a message of current work."""
    if not _LIMITING.search(text[:_SCANNED].lower()):
        return []
    limits = filter(_is_constraint, own_sentences(_WRAP.sub(" ", text[:_SCANNED])))
    return [each for each in limits if is_current or not _OF_THE_MOMENT.search(each)]


def _is_constraint(sentence: str) -> bool:
    if len(sentence) > LONGEST_CONSTRAINT or sentence.endswith(("?", ":")) or _DESCRIPTION.match(sentence):
        return False
    return bool(_CONSTRAINT.match(sentence)) and not _UNNAMED.search(_CLAUSE_END.split(sentence)[0])


def _words(text: str) -> list[str]:
    return [word.rstrip(".-") for word in _WORD.findall(_URL.sub(" ", text[:_SCANNED]))]


def _is_no_brand(word: str) -> bool:
    """Whether the word is not a name such as Node.js."""
    return not (word.endswith(".js") and word[:-3].isalpha() and word[:-3].istitle())
