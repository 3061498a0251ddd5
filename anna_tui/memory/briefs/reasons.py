"""The reasons on record for the code that a prompt names."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from anna_tui.display import day
from anna_tui.memory.briefs.items import mentions_in
from anna_tui.memory.text.diffs import Diff, is_test_file
from anna_tui.memory.text.explanations import why_in
from anna_tui.memory.text.own_words import own_sentences
from anna_tui.memory.text.phrases import quoted
from anna_tui.memory.text.syntax import code_of, names_defined_in
from anna_tui.memory.text.topics import topic_words
from anna_tui.memory.text.words import stem_of, words_in
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.briefs import Item
from anna_tui.model.memory import Edit
from anna_tui.regexes import Regex

_MOST_WORDS = 40
_LEAST_SPELLED, _LEAST_SHARE = 3, 0.5  # of an identifier's words
_LEAST_SHARED = 1 / 3  # of a prompt's words, with a reason for a file that it names
_LEAST_DESCRIBED, _MOST_TOPICS = 0.6, 12  # of a prompt's words, if it names nothing
_LONGEST_REQUEST = 400
_MOST_LINES, _SMALL_EDIT = 400, 60
_LONGEST_QUOTE = 280
_FLAG = Regex(r"(?<![\w-])--[a-z][\w-]{2,40}+")
_NUMBER = Regex(r"(?<![\w#.-])[1-9]\d{1,11}+(?=[a-z]{0,2}\b)")
_CONSTANT = Regex(
    r"(?:(?:export|pub(?:\(\w++\))?|public|private|static|final) ){0,3}"
    r"(?:(?:const|static) (\w{3,80}+)|([A-Z][A-Z\d_]{2,79}+)(?= ?[:=]))"
)


class Named(Struct, frozen=True):
    """What a prompt may be calling the code."""

    mentions: list[str]
    """File names and identifiers."""
    flags: list[str]
    numbers: set[str]
    words: list[str]
    topics: list[str]
    """Those of the words that say what it is about, if they are few."""
    is_long: bool
    """It is a review or a report, which names much code in passing."""

    @property
    def searches(self) -> list[list[str]]:
        """Groups of words. An edit can only be about the same code if it has all of some group."""
        spelled = [self.words[start : start + _LEAST_SPELLED] for start in range(len(self.words))]
        phrases = [words for words in spelled if len(words) == _LEAST_SPELLED]
        names = filter(None, map(words_in, self.mentions + self.flags))
        return [*names, *phrases, *map(list, pairwise(self.topics))]

    @property
    def searches_for_numbers(self) -> list[list[str]]:
        """Numbers are not indexed, so an edit that is about one is looked for by any of the topics."""
        return [[word] for word in self.topics] if self.numbers else []


def named_in(prompt: str, project: str) -> Named:
    typed = " ".join(own_sentences(prompt))
    plain = " ".join(word for word in typed.split() if "/" not in word and "_" not in word)
    its_name = words_in(posixpath.basename(project))
    topics = [word for word in topic_words(plain) if word not in its_name]
    return Named(
        mentions_in(typed),
        _FLAG.findall(typed)[:_MOST_TOPICS],
        set(_NUMBER.findall(plain)),
        words_in(plain)[:_MOST_WORDS],
        topics if len(topics) <= _MOST_TOPICS else [],
        len(prompt) > _LONGEST_REQUEST,
    )


def bears_on(breakage: Breakage, prompt: str, *, names_its_code: bool) -> bool:
    """Whether a regression that is over, and whose test, code or file a prompt names, is worth recalling.

    A file is weak evidence, so the record must say why it broke. A long review names many files, and a test
    that was rewritten had only gone stale.
    """
    if breakage.verdict is not Verdict.BROKE or not breakage.ending:
        return False
    if breakage.correction.lesson or any(each.title in prompt for each in breakage.span.failures):
        return True
    is_explained = any(why_in(each.reason) for each in (*breakage.suspects[:1], *breakage.honest_fixes))
    return (
        len(prompt) <= _LONGEST_REQUEST and bool(breakage.honest_fixes) and (names_its_code or is_explained)
    )


def is_lesson(breakage: Breakage) -> bool:
    """Whether a breakage that is over has a cause, a fix or a flake to learn from."""
    has_news = breakage.culprit or breakage.honest_fixes or breakage.correction.lesson
    return not breakage.is_routine and bool(has_news or breakage.verdict is Verdict.FLAKY)


def most_telling(named: Named, reasons: Mapping[int, str]) -> list[int]:
    """The keys of the reasons that explain. Those with most of the prompt's words come first."""
    asked = _stems(named.topics)
    keys = [key for key, reason in reasons.items() if why_in(reason)]
    return sorted(keys, key=lambda key: -len(asked & _stems(words_in(reasons[key]))))


def items_about(named: Named, edits: Iterable[Edit]) -> Iterator[Item]:
    """An item for the first of the edits to each file in which something is named."""
    told: set[str] = set()
    for edit in edits:
        if (subject := _subject(named, edit)) and told.isdisjoint((edit.file, edit.reason)):
            told |= {edit.file, edit.reason}
            lead = f"[{edit.id}] {day(edit.origin.at)}, {edit.origin.agent}:"
            text = f"{lead} {subject} was edited for the reason {quoted(why_in(edit.reason), _LONGEST_QUOTE)}"
            yield Item(edit.id, text, edit.id)


def _subject(named: Named, edit: Edit) -> str | None:
    """What the prompt names that the edit changed in the project's own code."""
    diff = Diff(edit.change)
    if posixpath.isabs(edit.file) or is_test_file(edit.file) or diff.is_prose or diff.adds_a_test:
        return None
    lines = code_of(edit.change.added[:_MOST_LINES])
    constants = {found[1] or found[2] for found in map(_CONSTANT.match, lines) if found}
    for name in sorted(names_defined_in(lines) | constants):
        is_named = name in named.mentions or _spells(named.words, name)
        if is_named and (name in edit.reason or not named.is_long):
            return f"{name} in {edit.file}"
    if used := [name for name in named.mentions if name in edit.reason and _is_used(name, lines)]:
        return f"{used[0]} in {edit.file}"
    if touched := _touched(named, edit):
        return f"{touched} in {edit.file}"
    changed = "\n".join([*lines, *edit.change.removed[:_MOST_LINES]])
    if flags := [flag for flag in named.flags if flag in _FLAG.findall(edit.reason) and flag in changed]:
        return f"{flags[0]} in {edit.file}"
    return edit.file if _restores(named, edit) or _is_described(named, edit, changed) else None


def _touched(named: Named, edit: Edit) -> str | None:
    """An identifier of the prompt's in or beside a small edit, whose reason has two of the prompt's words."""
    if named.is_long or edit.change.diff.count("\n") > _SMALL_EDIT:
        return None
    nearby, said = Diff(edit.change).nearby_names, _stems(words_in(why_in(edit.reason)))
    for name in sorted(nearby.intersection(named.mentions)):
        if len(said & _stems([*named.topics, *words_in(name)])) > 1:
            return name
    return None


def _restores(named: Named, edit: Edit) -> bool:
    """Whether the prompt asks for a number that the edit did away with, and that its reason is about."""
    removed, added = (" ".join(side[:_MOST_LINES]) for side in (edit.change.removed, edit.change.added))
    why = why_in(edit.reason)
    is_given_up = any(
        number in removed and number not in added for number in named.numbers & set(_NUMBER.findall(why))
    )
    return is_given_up and bool(_stems(named.topics) & _stems(words_in(edit.reason)))


def _is_described(named: Named, edit: Edit, changed: str) -> bool:
    """Whether the prompt is about what the reason is about, in a file that it names or code that it fits."""
    asked, said = _stems(named.topics), _stems(words_in(edit.reason))
    place = _stems(words_in(" ".join(edit.file.split("/")[-2:])))
    if posixpath.basename(edit.file) in named.mentions:
        rest = asked - place
        return bool(rest & said) and len(rest & said) >= _LEAST_SHARED * len(rest)
    shared = asked & (said | place)
    is_enough = len(shared) >= max(_LEAST_SPELLED, _LEAST_DESCRIBED * len(asked))
    is_in_code = asked & (place | _stems(words_in(changed)))
    return is_enough and bool(is_in_code) and bool((asked - place) & said)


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
