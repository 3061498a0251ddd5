"""Finds earlier work that resembles a description, by the rare words that they share."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from anna_tui.memory.text.words import words_in
from anna_tui.model.memory import Edit

MOST_QUERY_WORDS = 12
_MOST_WORDS = {"request": 30, "reason": 30, "lines": 40}
_SCANNED = 3_000
_LEAST_SHARE = 0.4
# Verbs that any request has. They would match everything, and their absence says nothing.
_VAGUE = frozenset(
    """add added adding change changed fix fixed update updated create implement new look see check
    file files code thing things work way think maybe something""".split()  # noqa: SIM905
)


def words_of_edit(edit: Edit, request: str) -> list[str]:
    """The words by which an edit can be found."""
    change = edit.change
    lines = change.diff if change.diff.startswith("$") else "\n".join(change.added + change.removed)
    texts = {"request": request, "reason": edit.reason, "lines": lines[:_SCANNED]}
    found = (word for name, text in texts.items() for word in words_in(text)[: _MOST_WORDS[name]])
    return list(dict.fromkeys([*words_in(change.file), *found]))


def query_words(text: str) -> list[str]:
    words = words_in(text[:_SCANNED])
    return ([word for word in words if word not in _VAGUE] or words)[:MOST_QUERY_WORDS]


def best_matches(holders: Mapping[str, Sequence[int]], total: int, limit: int) -> list[tuple[int, float]]:
    """The best edits, each with the share of the query that it matches. `holders` has the edits by word."""
    # A word that no edit has is as likely to be chatter as to be the point, so it weighs as a common one.
    weights = {word: math.log(2 + total / len(found)) if found else 1 for word, found in holders.items()}
    scores: dict[int, float] = defaultdict(float)
    for word, found in holders.items():
        weight = weights[word] / sum(weights.values())
        for serial in found:
            scores[serial] += weight
    enough = [(score, serial) for serial, score in scores.items() if score >= _LEAST_SHARE]
    return [(serial, round(score, 2)) for score, serial in sorted(enough, reverse=True)[:limit]]
