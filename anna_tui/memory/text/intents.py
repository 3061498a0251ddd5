"""What a user's message asks for, told from its words."""

import re
from enum import StrEnum

from anna_tui.regexes import Regex


class Intent(StrEnum):
    FIX = "fix"
    FEATURE = "feature"
    REFACTOR = "refactor"
    TEST = "test"
    REVIEW = "review"
    EXPLAIN = "explain"
    DOCUMENT = "document"
    PLAN = "plan"
    OPTIMISE = "optimise"
    SHIP = "ship"  # commit, push, release
    CHANGE = "change"  # update, remove, replace
    UNKNOWN = "unknown"


_OPENING = 600
"""How many characters are read. A request is made at the start; pasted material follows."""
_QUOTED = Regex(r"```.*?(?:```|$)|`[^`\n]*`|(?<!\S)[^\s/\\]*+[/\\]\S*|\b\w++\.\w{1,4}\b", re.DOTALL)
_MAKE = r"(?:add(?:ing)?|write|create|generate|update|improve|extend) (?:(?!and |with |to |for )[\w-]+ ){0,3}"
_ORDER = r"(?:^|(?<=please )|(?<=you )|(?<=can we )|(?<=could we )|(?<=let's )|(?<=lets )|(?<=[.,!] ))"
"""Matches the places where a word that is also a noun can only be a verb."""
# Where two begin at the same word, the first listed wins: "add tests" is not a feature.
_ASKED = {
    Intent.FIX: r"fix(?:ing)?|debug|repair|resolve|troubleshoot|diagnose"
    r"|(?:make|get) (?:\w+ ){1,4}pass(?:ing)?",
    Intent.TEST: rf"{_MAKE}(?:tests?|coverage)|(?:re-?)?run (?:[\w-]+ ){{0,3}}tests?"
    r"|test (?:it|this|that|the)",
    Intent.DOCUMENT: rf"{_MAKE}(?:docs?|documentation|readme|changelog|docstrings?)|{_ORDER}document",
    Intent.PLAN: r"(?:make|write|create|draft|propose) (?:\w+ ){0,3}plan|plan (?:how|out|an?)|brainstorm",
    Intent.SHIP: r"(?:create|open|make|do) (?:\w+ ){0,2}(?:pr|pull request|commits?|release)"
    rf"|{_ORDER}(?:commit|push|publish|release|deploy|rebase)",
    Intent.REFACTOR: r"refactor(?:ing)?|rename|simplify|clean ?up|restructure|reorgani[sz]e|tidy"
    rf"|{_ORDER}(?:extract|deduplicate)",
    Intent.OPTIMISE: r"optimi[sz]e|speed (?:\w+ )?up|make (?:\w+ ){1,4}faster",
    Intent.REVIEW: rf"{_ORDER}(?:review|audit|check)|(?:and|to|do a(?: code)?) review|look over|double-check",
    Intent.EXPLAIN: r"explain|describe|summari[sz]e|tell me|walk me through|help me understand",
    Intent.FEATURE: r"implement(?:ing)?|add|create|introduce|(?:build|write) (?:an?|me)",
    Intent.CHANGE: rf"{_ORDER}(?:update|change|remove|delete|replace|move|upgrade|bump|switch|revert)",
}
_COMPLAINT = Regex(
    r"\b(?:bug|broken|broke|crash\w*|fail(?:s|ed|ing|ures?)|regression|traceback|\w*error:"
    r"|not work\w*|(?:an?|this|same|following) error)(?!\w)|n't work"
)
_QUESTION = Regex(
    r"(?:(?:ok|okay|so|and|but|hmm|oh|wait|also),? ){0,2}"
    r"(?:what|why|how|where|which|when|who|is|are|does|do (?:we|you|i))\b(?! about| if)"
)
_VERBS = Regex("|".join(rf"\b(?P<{intent}>{words})\b" for intent, words in _ASKED.items()))


def intent_of(text: str) -> Intent:
    """The first thing asked for. Without one, a complaint asks for a fix and a question for an answer."""
    words = " ".join(_QUOTED.sub("it", text[:_OPENING].lower()).split())
    is_complaint, question = bool(_COMPLAINT.search(words)), _QUESTION.match(words)
    # In "How do I add a route?" nobody is told to add one.
    start = words.find("?") + 1 if question and not is_complaint else 0
    if asked := _VERBS.search(words, start):
        return Intent(asked.lastgroup or "")
    if is_complaint:
        return Intent.FIX
    return Intent.EXPLAIN if question else Intent.UNKNOWN
