"""Which of a user's messages set the task in hand."""

import math
from collections.abc import Sequence

from msgspec import Struct

from anna_tui.memory.text.intents import Intent, intent_of
from anna_tui.memory.text.own_words import own_sentences
from anna_tui.memory.text.topics import topic_words
from anna_tui.regexes import Regex

_FEW_WORDS, _REMARK_WORDS, _FEW_TOPICS = 8, 3, 5
_OPENING = 120  # characters
_ANSWER = Regex(
    r"(?i)(?:y(?:es|eah|ep)|no|ok(?:ay)?|sure|option|let.?s|do|go|keep|continue|both|sorry|thanks|looks"
    r"|approved|merged|i prefer"
    r"|the (?:first|second|last)|please (?:do|keep|continue)|\w[.)]?$)(?!\w)"
)
_ERRAND = Regex(
    r"(?i)(?:(?:ok|yes|now|and|please|can you),? ){0,3}"
    r"(?:(?:fix|implement|add|change) (?:it|that|this|them|both|all)"
    r"|(?:re-?)?run (?:\w+ ){0,2}tests(?: again)?)"
    r"(?:,? please)?\W{0,3}"
)
_ASSENT = Regex(
    r"(?i)(?:ok(?:ay)?,? )?(?:y(?:es|eah|ep)|no(?=[,.!]|$)|sure|(?:i )?agreed?|go ahead|instead|or|but"
    r"|(?:i ?.?a?m |this is |looks |all )good|(?:let.?s )?do (?:\w|that|this)"
    r"|1[.)] (?:agreed?|yes|no|ok))(?!\w)"
)
"""The opening of a message that carries on from the agent's, whatever it goes on to ask."""
_REFERENCE = Regex(
    r"(?i)(?:(?:ok|okay|so|but|and|then|just|please|can you|let.?s),? ){0,3}"
    r"(?:(?!is\b)\w+ (?:it|these|those|both)\b|(?:\w+ ){0,5}(?:them|(?:option|approach|point) \w)\b)"
)
"""The opening of a message whose object is in an earlier one: "address it then", "run option 2"."""
_POINTER = Regex(r"^/|://|#\d|[^\x00-\u024f\u2000-\u206f]")
"""A command, a link, an issue's number or another script, whose subject no English word gives."""
_REMARK = Regex(
    r"(?i)(?:btw|by the way|fyi|note|remember|never|always|don.?t|do not|i (?:just |have |already )?\w+ed)\b"
    r"|(?:no need|not|i am|i.m|you are|you.re|sorry)\b|.{0,80}\b(?:continue|resume) (?:from )?where\b"
)
_WISH = Regex(r"(?i)(?:i(?:.d| would) like|(?:i|we) (?:want|need)) to ")
_BANNER = Regex(r"[-=]{3,9} ?[A-Z][A-Z ]{3,40}[-=]{3}")


class UserMessage(Struct, frozen=True):
    number: int
    text: str
    interrupts: bool = False
    """The agent was at work when it came."""
    follows_question: bool = False


def is_machine_made(text: str) -> bool:
    """Whether a prompt opens with a banner, as those do in which a program hands over its data."""
    return bool(_BANNER.match(text))


def task_among(requests: Sequence[UserMessage], edits: Sequence[int]) -> int | None:
    """The index of the request that set the task. Edits go by their blocks' numbers.

    Answers, interruptions and errands belong to the request before them. A question or a statement that has
    had its reply is a task only if edits came of it, or if there is no other. Failing those, it is the first
    chore, such as "review the changes".
    """
    question = chore = None
    end = math.inf
    for index in reversed(range(len(requests))):
        request = requests[index]
        number, text, intent = request.number, request.text, intent_of(request.text)
        if request.interrupts or _is_answer(request) or _is_follow_up(text, intent):
            continue
        is_passed_by = intent is Intent.UNKNOWN and end < math.inf and not _POINTER.search(text)
        if _is_chore(text):
            chore = index
        elif any(number < edit < end for edit in edits) or not (_is_talk(text, intent) or is_passed_by):
            return index
        elif question is None:
            question = index
        end = number
    first = 0 if requests and not requests[0].interrupts else None
    return next((index for index in (question, chore, first) if index is not None), None)


def has_moved_on(later: Sequence[UserMessage]) -> bool:
    """Whether one of the messages after a request came once it was done, and asked for something else."""
    return not all(each.interrupts or _is_answer(each) or _is_aside(each.text) for each in later)


def _is_aside(text: str) -> bool:
    """Whether it asks for nothing: it is a remark, or a short answer."""
    return (
        intent_of(text) is Intent.UNKNOWN
        and not _REFERENCE.match(text)
        and _is_follow_up(text, Intent.UNKNOWN)
    )


def _is_answer(request: UserMessage) -> bool:
    """Whether it answers a question. Agents close with an offer, so one that opens with an order does not."""
    opening = request.text[:_OPENING]
    if not request.follows_question or _POINTER.search(opening) or _WISH.match(opening):
        return False
    return intent_of(opening) is Intent.UNKNOWN


def _is_follow_up(text: str, intent: Intent) -> bool:
    """Whether it is an answer ("option 3"), a remark ("I merged it") or an errand ("commit and push")."""
    words = len(text.split())
    if _ASSENT.match(text) or _REFERENCE.match(text):
        return True
    if intent is Intent.SHIP:
        return words <= 2 * _FEW_WORDS or len(topic_words(text)) <= _FEW_TOPICS
    if intent is Intent.UNKNOWN:
        return bool(_REMARK.match(text) or (words <= _FEW_WORDS and _ANSWER.match(text)))
    return words <= _FEW_WORDS and bool(_ERRAND.fullmatch(text))


def _is_chore(text: str) -> bool:
    """Whether it could be said of any task, as "address the feedback" and "lint is failing" could."""
    return not topic_words(text) and not _POINTER.search(text)


def _is_talk(text: str, intent: Intent) -> bool:
    """Whether it asks for no work: it is a question, a word or two, or something pasted."""
    if intent is Intent.UNKNOWN and not text.startswith("/"):
        return len(text.split()) < _REMARK_WORDS or text.endswith("?") or not own_sentences(text)
    return intent is Intent.EXPLAIN
