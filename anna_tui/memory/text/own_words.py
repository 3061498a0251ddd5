"""Tells what a user wrote in a prompt from what they pasted into it."""

import re

from anna_tui.memory.text.statements import prose_of
from anna_tui.regexes import Regex

_LONGEST_TYPED = 700  # characters
_TEMPLATE = Regex(r"You are (?:an?|the|\w+ing an?) |#{1,3} |---|<\w")
_TAG_AS_SUBJECT = Regex(r"^<([\w-]{1,40})>(?= [a-z])")
_PASTED_LINE = Regex(
    r"\s{4}|\t|\s{0,3}(?:[^\w\s\"'`@(*/-]|\d[\d/:-]{7}|[\w./-]{1,200}:\d|(?:error|warning|fatal|hint)\b\S{0,9}:)",
    re.IGNORECASE,
)
_PASTE_IN_LINE = Regex(
    r"(?<=:) {1,9}(?=[^\w\s`\"'@]|error\b)|\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"
)
_SENTENCE_END = Regex(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s++")


def own_sentences(prompt: str) -> list[str]:
    """The sentences that come before anything pasted. Of a long prompt, only those of its first line."""
    prompt = _TAG_AS_SUBJECT.sub(r"`<\1>`", prompt)  # "<cart-total> is misaligned" was typed
    if _TEMPLATE.match(prompt):
        return []
    lines = prose_of(prompt).split("\n")
    if len(prompt) > _LONGEST_TYPED:
        lines = [lines[0][:_LONGEST_TYPED]]
    sentences: list[str] = []
    for line in lines:
        if _PASTED_LINE.match(line):
            break
        typed, *pasted = _PASTE_IN_LINE.split(line, maxsplit=1)
        sentences += filter(None, (each.strip("*- \r") for each in _SENTENCE_END.split(typed)))
        if pasted:
            break
    return sentences
