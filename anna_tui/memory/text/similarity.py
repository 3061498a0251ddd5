"""Finds earlier work that resembles a description, by the rare words that they share."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from anna_tui.memory.text.diffs import Diff
from anna_tui.memory.text.syntax import is_comment
from anna_tui.memory.text.words import stem_of, words_in
from anna_tui.model.memory import Edit
from anna_tui.regexes import Regex

MOST_QUERY_WORDS = 12
_MOST_WORDS = {"request": 30, "reason": 30, "lines": 40}
_SCANNED = 3_000
_LEAST_WORDS, _LEAST_SHARE = 2, 0.5
_IN_CODE = 0.6
# Verbs that any request has. They would match everything, and their absence says nothing.
_VAGUE = frozenset(
    """add added adding change changed fix fixed update updated create implement new look see check
    file files code thing things work way think maybe something""".split()  # noqa: SIM905
)
_KEYWORD = Regex(
    r"\b(?:abstract|async|await|break|case|catch|chan|class|continue|default|defer|elif|enum|except|export"
    r"|extends|final|finally|fn|impl|implements|interface|lambda|loop|map|match|mod|mut|pass|private|protected"
    r"|pub|public|raise|range|require|select|static|struct|super|switch|throws?|trait|undefined|void|yield)\b"
)


def words_of_edit(edit: Edit, request: str) -> list[str]:
    """The words by which an edit can be found."""
    change = edit.change
    changed = change.diff if change.diff.startswith("$") else "\n".join(change.added + change.removed)
    lines = changed[:_SCANNED] if Diff(change).is_prose else _without_keywords(changed[:_SCANNED])
    texts = {"request": request, "reason": edit.reason, "lines": lines}
    found = (word for name, text in texts.items() for word in words_in(text)[: _MOST_WORDS[name]])
    return list(dict.fromkeys([*words_in(change.file), *found]))


def _without_keywords(code: str) -> str:
    """Takes out the language's own words, which say nothing of what a change is for. Comments keep them."""
    lines = map(str.strip, code.split("\n"))
    return "\n".join(line if is_comment(line) else _KEYWORD.sub("", line) for line in lines)


def query_words(text: str) -> list[str]:
    words = words_in(text[:_SCANNED])
    return ([word for word in words if word not in _VAGUE] or words)[:MOST_QUERY_WORDS]


def best_matches(holders: Mapping[str, Sequence[int]], total: int, limit: int) -> list[int]:
    """The edits that have the greatest share of the query. `holders` has the edits by word."""
    shares: dict[int, list[float]] = defaultdict(list)
    for word, weight in _weights(holders, total).items():
        for serial in holders[word]:
            shares[serial].append(weight)
    least_words = min(_LEAST_WORDS, len(holders))
    scores = {serial: sum(its) for serial, its in shares.items() if len(its) >= least_words}
    return [serial for serial, _ in _strong(scores)[:limit]]


def rescored(
    holders: Mapping[str, Sequence[int]], total: int, prose: Mapping[int, str]
) -> list[tuple[int, float]]:
    """Scores edits again, given what was said of each. A word that only its code has counts for less."""
    said = {serial: set(map(stem_of, words_in(text))) for serial, text in prose.items()}
    scores = dict.fromkeys(prose, 0.0)
    for word, weight in _weights(holders, total).items():
        for serial in prose.keys() & holders[word]:
            scores[serial] += weight if stem_of(word) in said[serial] else _IN_CODE * weight
    return _strong(scores)


def _weights(holders: Mapping[str, Sequence[int]], total: int) -> dict[str, float]:
    """Each word's share of the query. One that no edit has is the rarest, and most likely the point."""
    rarities = {word: math.log(2 + total / max(len(found), 1)) for word, found in holders.items()}
    whole = sum(rarities.values())
    return {word: rarity / whole for word, rarity in rarities.items()}


def _strong(scores: Mapping[int, float]) -> list[tuple[int, float]]:
    ranked = sorted(((round(score, 2), serial) for serial, score in scores.items()), reverse=True)
    return [(serial, score) for score, serial in ranked if score >= _LEAST_SHARE]
