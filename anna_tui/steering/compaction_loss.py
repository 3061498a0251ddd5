"""What a summary no longer mentions."""

import re
from collections.abc import Iterator

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_WORD = re.compile(r"\w[\w./-]*\w")
_INSTRUCTION = re.compile(
    r"\b(?:never|always|must|should(?:n't)?|don'?t|do not|avoid|only|make sure|ensure"
    r"|remember|prefer|instead|rule|no new)\b"
    r"|^\W*(?:please )?(?:use|keep|leave|stop|stick|follow)\b",
    re.IGNORECASE,
)
_FILLER = frozenset(
    "the and for not you are that this with from have into any all but can its our your when then"  # noqa: SIM905
    " never always must should avoid only make sure ensure remember prefer instead please use"
    " keep don".split()
)
_STEM = 5
_MENTIONED = 0.6
_LONGEST_INSTRUCTION = 400  # characters; anything longer was pasted, not said


def stems_of(text: str) -> set[str]:
    pieces = (piece for word in _WORD.findall(text.lower()) for piece in re.split(r"[./-]", word))
    return {piece[:_STEM].removesuffix("s") for piece in pieces if len(piece) > 2 and piece not in _FILLER}


def forgotten_instructions(message: str, remembered: set[str]) -> Iterator[str]:
    """A message's instructions that the summary lacks. One counts as there if most of its words are."""
    for sentence in _SENTENCE_END.split(message):
        if (
            len(sentence) <= _LONGEST_INSTRUCTION
            and _INSTRUCTION.search(sentence)
            and not sentence.endswith("?")
        ):
            stems = stems_of(sentence)
            if len(stems & remembered) < _MENTIONED * len(stems):
                yield sentence.strip()


def mentions_file(text: str, path: str) -> bool:
    return re.split(r"[/\\]", path)[-1] in text
