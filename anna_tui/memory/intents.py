"""What a user's message asks for, told from its words."""

import re
from enum import StrEnum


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
    UNKNOWN = "unknown"


_OPENING = 600
"""Characters. A request is made at the start; pasted material follows."""
_QUOTED = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|\S*[/\\]\S*|\w+\.\w{1,4}\b", re.DOTALL)
_MAKE = r"(?:add|write|create|generate|update|improve|extend) (?:(?!and |with |to |for )[\w-]+ ){0,3}"
# Where two begin at the same word, the first listed wins: "add tests" is not a feature.
_ASKED = {
    Intent.FIX: r"fix|debug|repair|resolve|troubleshoot|diagnose|(?:make|get) (?:\w+ ){1,4}pass(?:ing)?",
    Intent.TEST: rf"{_MAKE}(?:tests?|coverage)|(?:re-?)?run (?:[\w-]+ ){{0,3}}tests?|test (?:it|this|that|the)",
    Intent.DOCUMENT: rf"{_MAKE}(?:docs?|documentation|readme|changelog|docstrings?)|document (?:it|this|the|how)",
    Intent.PLAN: r"(?:make|write|create|draft|propose) (?:\w+ ){0,3}plan|plan (?:how|out|an?)|brainstorm",
    Intent.SHIP: r"(?:create|open|make) (?:\w+ ){0,2}(?:pr|pull request|commit|release)"
    r"|(?:^|(?<=please )|(?<=you )|(?<=s )|(?<=[.,] ))(?:commit|push|publish|deploy|rebase)",
    Intent.REFACTOR: r"refactor|rename|simplify|clean ?up|restructure|reorgani[sz]e|tidy|deduplicate|extract",
    Intent.OPTIMISE: r"optimi[sz]e|speed (?:\w+ )?up|make (?:\w+ ){1,4}faster",
    Intent.REVIEW: r"(?<!the )review|audit|critique|look over|double-check",
    Intent.EXPLAIN: r"explain|describe|summari[sz]e|tell me|walk me through|help me understand",
    Intent.FEATURE: r"implement|add|create|introduce|build (?:an?|me)|write (?:an?|me)",
}
_VERB = re.compile("|".join(rf"\b(?P<{intent}>{words})\b" for intent, words in _ASKED.items()))
_TROUBLE = re.compile(
    r"\b(?:bug|broken|broke|crash\w*|fail(?:s|ed|ing|ures?)|regression|traceback|\w*error:"
    r"|(?:not|n't) work\w*|(?:an?|this|same|following) error)(?!\w)|n't work"
)
_QUESTION = re.compile(r"(?:what|why|how|where|which|when|who|is|are|does)\b(?! about| if)")


def intent_of(text: str) -> Intent:
    """The first thing asked for. Without one, a complaint asks for a fix and a question for an answer."""
    words = " ".join(_QUOTED.sub("it", text[:_OPENING].lower()).split())
    if _QUESTION.match(words) and not _TROUBLE.search(words) and "?" in words:
        # In "How do I add a route?" nobody is told to add one.
        later = _VERB.search(words, words.index("?"))
        return Intent(later.lastgroup or "") if later else Intent.EXPLAIN
    if asked := _VERB.search(words):
        return Intent(asked.lastgroup or "")
    if _TROUBLE.search(words):
        return Intent.FIX
    return Intent.EXPLAIN if _QUESTION.match(words) else Intent.UNKNOWN
