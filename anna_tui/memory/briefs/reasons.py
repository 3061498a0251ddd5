"""The reasons on record for the code that a prompt names."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from anna_tui.display import day
from anna_tui.memory.briefs.items import mentions_in
from anna_tui.memory.text.diffs import Diff, is_test_file
from anna_tui.memory.text.own_words import own_sentences
from anna_tui.memory.text.phrases import quoted
from anna_tui.memory.text.similarity import query_words
from anna_tui.memory.text.syntax import code_of, names_defined_in
from anna_tui.memory.text.words import stem_of, words_in
from anna_tui.model.briefs import Item
from anna_tui.model.memory import Edit

_MOST_WORDS = 40
_LEAST_SPELLED, _LEAST_SHARE = 3, 0.5  # of an identifier's words
_LEAST_SHARED = 1 / 3  # of a prompt's words, with a reason for a file that it names
_MOST_LINES = 400
_LONGEST_QUOTE = 280
_EXPLANATION = re.compile(
    r"\b(?:because|since|so (?:that|it|we|they)|otherwise|avoids?|prevents?|turns out|root cause|rather than"
    r"|deliberate(?:ly)?|intentional(?:ly)?|on purpose|but not|confirmed"
    r"|the (?:bug|problem|issue|cause) (?:is|was)|reject(?:s|ed)|breaks|broke|crash(?:es|ed)"
    r"|time[sd] out|fail(?:s|ed) (?:with|when|at|on|above)|too (?!many\b)\w+"
    r"|would (?:break|fail)|must|can(?:no|.)t|does(?: no|n.)t (?:support|accept|work))\b",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(
    r"\b(?:\w{0,9}lint\w{0,3}|clippy|\w{0,4}fmt|compiler?|unused|imports?|borrow)\b", re.IGNORECASE
)
_CONSTANT = re.compile(
    r"(?:(?:export|pub(?:\(\w++\))?|public|private|static|final) ){0,3}"
    r"(?:(?:const|static) (\w{3,80}+)|([A-Z][A-Z\d_]{2,79}+)(?= ?[:=]))"
)


class Named(Struct, frozen=True):
    """What a prompt may be calling the code."""

    mentions: list[str]
    """File names and identifiers."""
    words: list[str]

    @property
    def searches(self) -> list[list[str]]:
        """Groups of words. An edit can only be about the same code if it has all of some group."""
        spelled = [self.words[start : start + _LEAST_SPELLED] for start in range(len(self.words))]
        phrases = [words for words in spelled if len(words) == _LEAST_SPELLED]
        return [*filter(None, map(words_in, self.mentions)), *phrases]


def named_in(prompt: str) -> Named:
    typed = " ".join(own_sentences(prompt))
    plain = " ".join(word for word in typed.split() if "/" not in word and "_" not in word)
    return Named(mentions_in(typed), words_in(plain)[:_MOST_WORDS])


def explains(reason: str) -> bool:
    """Whether an agent's words say why. Most only say what comes next, or answer a linter."""
    return bool(_EXPLANATION.search(reason)) and not _HOUSEKEEPING.search(reason)


def items_about(named: Named, edits: Iterable[Edit]) -> Iterator[Item]:
    """An item for the first of the edits to each thing that is named."""
    told: set[str] = set()
    for edit in edits:
        if (subject := _subject(named, edit)) and told.isdisjoint((subject, edit.reason)):
            told |= {subject, edit.reason}
            lead = f"[{edit.id}] {day(edit.origin.at)}, {edit.origin.agent}:"
            text = f"{lead} {subject} was edited for the reason {quoted(edit.reason, _LONGEST_QUOTE)}"
            yield Item(edit.id, text, edit.id)


def _subject(named: Named, edit: Edit) -> str | None:
    """What the prompt names that the edit changed."""
    diff = Diff(edit.change)
    if is_test_file(edit.file) or diff.is_prose or diff.adds_a_test:
        return None
    lines = code_of(edit.change.added[:_MOST_LINES])
    constants = {found[1] or found[2] for found in map(_CONSTANT.match, lines) if found}
    for name in sorted(names_defined_in(lines) | constants):
        if name in named.mentions or _spells(named.words, name):
            return f"{name} in {edit.file}"
    if used := [name for name in named.mentions if name in edit.reason and _is_used(name, lines)]:
        return f"{used[0]} in {edit.file}"
    if posixpath.basename(edit.file) in named.mentions:
        asked = _stems(query_words(" ".join(named.words))) - _stems(words_in(edit.file))
        shared = asked & _stems(words_in(edit.reason))
        if shared and len(shared) >= _LEAST_SHARED * len(asked):
            return edit.file
    return None


def _is_used(name: str, lines: Sequence[str]) -> bool:
    return name.isidentifier() and any(name in line for line in lines)


def _spells(words: Sequence[str], name: str) -> bool:
    """Whether some words in a row spell an identifier, as "retry delay limit" does MAX_RETRY_DELAY_LIMIT."""
    parts, stems = _stems(words_in(name)), list(map(stem_of, words))
    windows = (stems[start : start + _LEAST_SPELLED + 1] for start in range(len(stems)))
    most = max((len(parts.intersection(window)) for window in windows), default=0)
    return most >= _LEAST_SPELLED and len(parts.intersection(stems)) >= _LEAST_SHARE * len(parts)


def _stems(words: Iterable[str]) -> set[str]:
    return set(map(stem_of, words))
