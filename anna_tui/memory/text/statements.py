"""What an agent's or a user's own words say: a reason, a prediction, a disclaimer, a request."""

import re
from collections.abc import Sequence

from anna_tui.agents.markers import typed_in
from anna_tui.agents.registry import profile_of
from anna_tui.display import one_line
from anna_tui.memory.text.words import looks_like_code, names_in
from anna_tui.model.memory import ClaimKind
from anna_tui.model.sessions import Session
from anna_tui.regexes import Regex
from anna_tui.tools.aider import is_report

_LONGEST_REASON = 280
_LONGEST_REQUEST = 600
_SCANNED = 4_000
_SENTENCE_END = Regex(r"([.!?:])\s++(?=[^a-z])")
_LIST_NUMBER = Regex(r"([\n:]) *+\d{1,2}\. ")
_ERROR = Regex(r"\b(?:error(?:\[\w{1,12}\])?|fatal|panic|\w{0,40}(?:Error|Exception)): ")
_CLAIMS = {
    ClaimKind.PREDICTION: Regex(
        r"\b(?:should|will|ought to) (?:now |all |also ){0,2}(?:fix|pass|resolve|solve|compile|do it"
        r"|work (?:now|correctly)|be (?:fixed|green|passing|resolved)|make [^.]{0,40}pass)\b"
        r"|\bshould now work\b|\b(?:this|that) (?:fixes|resolves|solves)\b|\b(?:is|are) now fixed\b"
        r"|\bI(?:['’]ve| have)? (?:now )?fixed\b|^fixed\b",  # noqa: RUF001
        re.IGNORECASE,
    ),
    ClaimKind.DISCLAIMER: Regex(
        r"\bpre-?existing\b|\b(?:un|not )related to (?:my|our|th\w+) |\bnot (?:caused by|due to) (?:my|our)\b"
        r"|\b(?:was|were) already (?:failing|broken)\b|\bfailures? (?:is|are) not (?:from|caused by)\b"
        r"|\bunrelated (?:[\w-]{1,40} ){0,3}(?:tests? fails?|failures?)\b",
        re.IGNORECASE,
    ),
}
_CLAIM_WORDS = Regex(r"should|will |ought|fix|solves|existing|related|not from|caused by|due to|already")
_HEDGED = Regex(r"\?$|\b(?:if|whether|(?:I|we) (?:should|will))\b", re.IGNORECASE)
_ANNOUNCES = Regex(r"\b(?:let me|let.s|I.ll|I will|I.m)\b", re.IGNORECASE)
_GO_ON = Regex(
    r"(?:(?:y|yes|yeah|yep|ok|okay|sure|please|pls|good|great|thanks|now|and|continue|proceed|go|on|ahead"
    r"|do|it|that|so|keep|going|carry|sounds|lgtm|try|again|retry|just|until|done|finished)\b[\s,.!]*+){1,6}",
    re.IGNORECASE,
)


def last_sentences(text: str) -> list[str]:
    """The sentences at a text's end, without the numbers of a list."""
    return sentences_of(_LIST_NUMBER.sub(r"\1", "\n" + text[-_SCANNED:]))


def reason_in(sentences: Sequence[str]) -> str:
    """The end of what was said before a call, since that is where an agent says what it will do."""
    reason = ""
    for sentence in reversed(sentences):
        if reason and len(reason) + len(sentence) >= _LONGEST_REASON:
            break
        reason = f"{sentence} {reason}"
    return one_line(reason, _LONGEST_REASON)


def sentences_on_code(sentences: Sequence[str], reason: str) -> tuple[str, ...]:
    """The sentences that name an identifier, of those too early to be in the reason."""
    naming = (one_line(each, _LONGEST_REASON) for each in sentences if looks_like_code(each))
    return tuple(each for each in naming if each not in reason)


def reason_for(changed: set[str], reason: str, earlier: Sequence[str]) -> str:
    """The reason for a change to some names. A long reply may well end on another matter."""
    best = max(reversed(earlier), key=lambda each: len(changed & _identifiers_in(each)), default="")
    if changed & _identifiers_in(reason) or not changed & _identifiers_in(best):
        return reason
    step = [each for each in sentences_of(reason)[-1:] if _ANNOUNCES.search(each)]
    return " … ".join([best, *step])


def _identifiers_in(text: str) -> set[str]:
    return set(filter(looks_like_code, names_in(text)))


def claims_in(text: str) -> dict[ClaimKind, str]:
    """The first sentence of each kind of claim in a reply."""
    sentences = [each for each in sentences_of(text[:_SCANNED]) if _CLAIM_WORDS.search(each.lower())]
    return {
        kind: one_line(sentence, _LONGEST_REASON)
        for sentence in reversed(sentences)
        for kind, pattern in _CLAIMS.items()
        if pattern.search(sentence) and not _HEDGED.search(sentence)
    }


def request_in(prompt: str) -> str | None:
    """The request in a prompt. None if it only tells the agent to go on."""
    request = shortened(typed_in(prompt), _LONGEST_REQUEST)
    return request if request and not _GO_ON.fullmatch(request) else None


def shortened(text: str, limit: int) -> str:
    """The text on one line. A long one loses its middle rather than a pasted error."""
    line, half = one_line(text, _SCANNED), limit // 2
    if len(line) > limit and (error := _ERROR.search(line)) and error.start() > half:
        rest = one_line(line[error.start() :], limit - half - 1)
        return f"{one_line(line, limit - len(rest) - 1)} {rest}"
    return one_line(line, limit)


def prose_of(text: str) -> str:
    """The text without its fenced code blocks."""
    return "\n".join(text.split("```")[::2])


def sentences_of(text: str) -> list[str]:
    """The sentences of a text's prose, without code blocks or Markdown's marks."""
    lines = _SENTENCE_END.sub(r"\1\n", prose_of(text).replace("**", "")).split("\n")
    return [sentence for line in lines if (sentence := line.strip("#*- \t"))]


def is_prompt(message: str, session: Session) -> bool:
    """Aider has no tool results, so it reports on commands and edits in the user's turn."""
    return profile_of(session.agent).has_tool_calls or not is_report(message)


def words_of_user(message: str, session: Session) -> str:
    """What the user typed of a message. A sub-agent's prompts are its parent's words."""
    return typed_in(message) if is_prompt(message, session) and not session.parent_id else ""
