"""Tells an agent's reasons from its narration."""

import re

from anna_tui.memory.text.statements import sentences_of
from anna_tui.regexes import Regex

_EXPLANATION = Regex(
    r"\b(?:because|since|so (?:that|it|we|they)|otherwise|avoids?|prevents?|preserves|turns out|rather than"
    r"|deliberate(?:ly)?|intentional(?:ly)?|on purpose|but not|instead of \w+ing"
    r"|the (?:bug|problem|issue|(?:root )?cause) (?:is|was)(?! \w{2,12}ed\b| clear| real)"
    r"|reject(?:s|ed)|breaks|broke|crash(?:es|ed)|(?:is|are|was) (?:\w{2,12}er than|wrong)"
    r"|time[sd] out|fail(?:s|ed) (?:with|when|at|on|above)|too (?!many\b)\w+|requires|needs (?:an?|the)"
    r"|\w{2,20}ing [^.,]{1,60} should (?:fix|resolve|solve)"
    r"|would (?:break|fail)|must|can(?:no|.)t|does(?: no|n.)t (?:support|accept|work))\b",
    re.IGNORECASE,
)
_HOUSEKEEPING = Regex(
    r"\b(?:\w{0,9}lint\w{0,3}|clippy|\w{0,4}fmt|compiler?|type errors?|unused|imports?|borrow|redundant|dead"
    r"|duplicated|no longer (?:used|need\w{0,2})|temporar(?:y|ily)|re-?running|rebas\w{1,3}|reappl\w{1,4})\b",
    re.IGNORECASE,
)
_PROCEDURE = Regex(
    r"\b(?:commit \d|(?:separate|meaningful|own|\d) commits?|stash\w{0,3}|worktree|for now|experiment"
    r"|to (?:confirm|verify|prove)|(?:stage|step|phase|task) #?\d)\b",
    re.IGNORECASE,
)


def why_in(said: str) -> str:
    """The sentences that state a constraint or a consequence.

    Most of what is said beside an edit only announces it, answers a linter, or sets work aside for a while.
    """
    if _HOUSEKEEPING.search(said) or _PROCEDURE.search(said):
        return ""
    return " ".join(each for each in sentences_of(said) if _EXPLANATION.search(each)).rstrip(":")
