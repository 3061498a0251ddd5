"""The names and words in a text, by which failures, edits and requests are matched with each other."""

from anna_tui.redact.placeholders import PLACEHOLDER
from anna_tui.regexes import Regex

_NAME = Regex(r"[^\W\d]\w{2,79}+")
_WORD = Regex(r"[A-Z]{2,}+(?![a-z])|[A-Z]?[a-z]++|[^\W\d_A-Za-z]++")
_PHRASE_WORD = Regex(r"[\w-]++")
_ENDING = Regex(r"(?<=\w{3})(?:ings?|ed|es|(?<!s)s|e)$")
_DOUBLED = Regex(r"(\w)\1$")
_CODE_LIKE = Regex(r"[A-Z_](?:(?<=[a-z][A-Z])|(?<=\w_)\w)")  # camelCase or snake_case
COMMON = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can
    could did do does done each else for from get go had has have here how if in instead into is it its just
    let like ll make me more my need needs no not now of ok okay on one only or other our out please re
    should so some still such than that the their them then there these they this those to too try up us use
    ve very want was we were what when where which while who why will with would yes you your
    assert bool const def err error errors expect expected fail failed false fmt func function got import
    int len nil none null package return self str string test testing tests true type var""".split()  # noqa: SIM905
)


def names_in(text: str) -> set[str]:
    """The identifiers and uncommon words in a text, as they are spelled."""
    return {name for name in set(_NAME.findall(_without_placeholders(text))) if name.lower() not in COMMON}


def words_in(text: str) -> list[str]:
    """The uncommon words in a text: in lower case, each once, with identifiers split into their parts."""
    words = dict.fromkeys(map(str.lower, _WORD.findall(_without_placeholders(text))))
    return [word for word in words if 1 < len(word) <= 40 and word not in COMMON]


def phrases_in(text: str) -> set[tuple[str, ...]]:
    """Each three words that follow one another on a line."""
    lines = map(_PHRASE_WORD.findall, _without_placeholders(text).split("\n"))
    triples = {phrase for words in lines for phrase in zip(words, words[1:], words[2:], strict=False)}
    return {phrase for phrase in triples if sum(len(w) > 2 and w.lower() not in COMMON for w in phrase) > 1}


def stem_of(word: str) -> str:
    """A lower-case word without its inflection, so that "commits" and "committing" are equal."""
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))


def looks_like_code(name: str) -> bool:
    return bool(_CODE_LIKE.search(name))


def _without_placeholders(text: str) -> str:
    """Removes the placeholders of secrets, which would make two unrelated texts seem alike."""
    return PLACEHOLDER.sub("\n", text)
