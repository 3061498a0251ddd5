"""Reads typed text as a query, and scores and quotes the texts that match it."""

import re
import unicodedata
from functools import cache
from itertools import islice

from anna_tui.display import printable
from anna_tui.model.hits import Query
from anna_tui.regexes import Regex
from anna_tui.tools.javascript import without_escapes

# Thai, Lao, Tibetan, Burmese, Khmer, kana, Han and Hangul run words together, and so do emoji.
_UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\ufe0f\uff66-\uff9f\U0001f000-\U0003ffff"
)
_UNSPACED_RUN = Regex(f"[{_UNSPACED}][{_UNSPACED}]*")
_WORD = Regex(rf"[^\W_{_UNSPACED}]+|[^\W_]")
_TERM = Regex(r'"([^"]+)"(?!\S)|(\S+)')
_UNSTORABLE = Regex("[\x00\ud800-\udfff]")
_MOST_TERMS = 32
_LONGEST_TERM = 400
_USUAL_LENGTH = 1_000
_SNIPPET, _LEAD = 160, 40


def parse(typed: str) -> Query:
    """Read a query, of which every term must match. Double quotes are the only operator."""
    found = _TERM.findall(unicodedata.normalize("NFC", _UNSTORABLE.sub(" ", typed)))
    terms = dict.fromkeys((quoted or bare).strip()[:_LONGEST_TERM] for quoted, bare in found)
    chosen = list(filter(None, terms))[:_MOST_TERMS]
    return Query(tuple(filter(_WORD.search, chosen)), tuple(t for t in chosen if not _WORD.search(t)))


def indexable(text: str) -> str:
    """The text for the search index. In scripts without spaces, each character becomes a word."""
    text = _unescaped(text)
    return text if text.isascii() else _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


class Matcher:
    def __init__(self, query: Query) -> None:
        phrases = [_pattern(phrase) for phrase in query.phrases]
        self._terms = [Regex(each) for each in (*phrases, *map(re.escape, query.symbols))]
        self._whole = Regex(_pattern(" ".join(query.phrases))) if len(phrases) > 1 else None

    def score(self, text: str) -> float:
        """How well the text matches: as in BM25, and more for the words in the order typed."""
        plain = self._plain(_unescaped(text))
        damping = 1.2 * (0.25 + 0.75 * len(text) / _USUAL_LENGTH)
        counts = (len(list(islice(term.finditer(plain), 8))) or 1 for term in self._terms)
        in_order = bool(self._whole and self._whole.search(plain))
        score = sum(count / (count + damping) for count in counts) / len(self._terms)
        return score + 1 if in_order else score

    def snippet(self, text: str) -> tuple[str, tuple[tuple[int, int], ...]]:
        """One line that is safe to print, and the places of the matches in it."""
        plain = self._plain(text := _unescaped(text))
        places = (pattern.search(plain) for pattern in filter(None, (self._whole, *self._terms)))
        start = max(0, next((place.start() for place in places if place), 0) - _LEAD)
        words = printable(" ".join(text[start : start + _SNIPPET].split()))
        line = ("…" if start else "") + words + ("…" if start + _SNIPPET < len(text) else "")
        shown = _folded(line)
        return line, tuple(sorted(place.span() for term in self._terms for place in term.finditer(shown)))

    def _plain(self, text: str) -> str:
        """The text in lower case, and without accents only if a match needs that, since it is slow."""
        lower = text.lower()
        is_enough = len(lower) == len(text) and all(term.search(lower) for term in self._terms)
        return lower if text.isascii() or is_enough else _folded(text)


def _unescaped(text: str) -> str:
    """The text without escapes, if it is a string literal, as Codex's patches and output are."""
    if (escaped := text.count("\\n")) < 2 or escaped <= text.count("\n") or '"' not in text:
        return text
    pieces = text.split("\\\\")  # an escaped backslash begins no escape
    return "\\".join(map(without_escapes, pieces))


def _pattern(phrase: str) -> str:
    first, *others = map(re.escape, _WORD.findall(_folded(phrase)))
    # That it starts a word is checked after it, since a pattern that begins with plain text is far quicker.
    starts_word = "" if _UNSPACED_RUN.match(first) else f"(?<![a-z0-9]{first})"
    return r"[\W_]*".join((first + starts_word, *others))


def _folded(text: str) -> str:
    """The text in lower case and without accents, with every character still in its place."""
    return text.lower() if text.isascii() else text.translate({ord(c): _base(c) for c in set(text)})


@cache
def _base(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    return (base if base.isascii() else character).lower()[0]
