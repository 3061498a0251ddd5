"""The sentences of a user's that read as rules for more than the task in hand."""

import re

from anna_tui.memory.text.statements import prose_of
from anna_tui.model.decisions import DecisionType, Draft
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.regexes import Regex

LONGEST_MESSAGE = 4_000
"""The most characters in a message that can propose a rule. A longer one was pasted."""
_SHORTEST, _LONGEST, _MOST = 3, 50, 3  # words, words, proposals
_OPENING = r"^(?:(?:and|also|but|ok|okay|no|oh|please|remember(?: to)?|note|important|rule)\b[,:!]? ){0,3}"
_GENERAL_RULE = Regex(
    rf"{_OPENING}(?:never(?! mind)|always|(?:don['’]?t|do not) ever|rule:|remember:) "  # noqa: RUF001
    r"(?!\w+[^e]ed\b|\w+[^su]s\b)"  # "always fails" and "never worked" are complaints
    r"|\b(?:you|we) (?:(?:should|must) (?:never|always)|(?:never|always) (?:use|want))\b"
    r"|\b(?:make sure|be sure) (?:to|you|we) (?:never|always)\b"
    r"|\b(?:from now on|going forward|as a rule)\b|^in (?:the )?future\b"
    r"|^in this (?:repo|repository|project|codebase),? (?:we|you|use|do|don|never|always)",
    re.IGNORECASE,
)
# Most prohibitions are about the task in hand. One that lasts says where or when it holds.
_LASTING_BAN = Regex(
    rf"{_OPENING}(?:we )?(?:don['’]?t|do not) (?!worry|bother|know|think|see|understand|need|have)"  # noqa: RUF001
    r".*\b(?:any ?more|ever|by hand|under any circumstances|in (?:the )?future"
    r"|in (?:this|our|my) (?:repo|repository|project|codebase)|in (?:commit messages|commits|production)"
    r"|without (?:first )?(?:asking|checking with me|my \w+)|unless (?:I|asked|told)"
    r"|(?:directly|straight) (?:to|on|into) (?:main|master)|(?:to|on) (?:main|master) directly)\b",
    re.IGNORECASE,
)
_RULE_WORDS = Regex(r"ever|always|rule|remember|now on|forward|future|in this|don.?t|do not")
_TEMPORARY = Regex(r"\b(?:for now|this time|just yet|today)\b|[?:]$", re.IGNORECASE)
# A user, unlike a model, often begins a sentence in lower case.
_SENTENCE_END = Regex(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n")
_WORD = Regex(r"\w+")


def drafts_of(message: str, session_id: str, at: float, block_id: str) -> list[Draft]:
    if not _RULE_WORDS.search(message.lower()):
        return []
    pieces = _SENTENCE_END.split(prose_of(message).replace("**", ""))
    return [
        Draft(gist_of(sentence), DecisionType.RULE, session_id, at, block_id, sentence)
        for sentence in (each.strip("#*- \t\r") for each in pieces)
        if _SHORTEST <= len(sentence.split()) <= _LONGEST
        and (_GENERAL_RULE.search(sentence) or _LASTING_BAN.search(sentence))
        and not _TEMPORARY.search(sentence)
        and not has_placeholder(sentence)  # it could never be confirmed
    ][:_MOST]


def gist_of(sentence: str) -> str:
    """A rule's words, the same however it is capitalised or punctuated."""
    return " ".join(_WORD.findall(sentence.casefold()))
