"""What a summary no longer mentions."""

import re
from collections.abc import Iterator

from anna_tui.regexes import Regex

_SENTENCE_END = Regex(r"(?<=[.!?])\s+|\n+")
_WORD = Regex(r"\w[\w./-]*\w")
_INSTRUCTION = Regex(
    r"\b(?:never|always|must|should(?:n't)?|don'?t|do not|avoid|only|make sure|ensure"
    r"|remember|prefer|instead|rule|no new)\b"
    r"|^\W*(?:please )?(?:use|keep|leave|stop|stick|follow)\b",
    re.IGNORECASE,
)
_DECISION = Regex(
    r"\b(?:(?:let.?s|we.ll|we will|i.ll|i will|i.d|we should) "
    r"(?:go with|stick (?:to|with)|stay with|settle on)"
    r"|(?<![a-z] )(?:i|we)(?:.ve| have)? (?:decided|chose|chosen|settled on|agreed|opted)"
    r"|(?:i.m|we.re) going with|(?:let.?s|we.ll) (?:use|keep|switch to))\b|^\W{0,4}decision:",
    re.IGNORECASE,
)
_FOREIGN = Regex(
    r"^(?:[/~$]|\.\./|\w:/)|(?:^|/)(?:\.git|\.?venv|node_modules|site-packages|__pycache__|target/(?:debug|release))/"
)
_FILLER = frozenset(
    "the and for not you are that this with from have into any all but can its our your when then"  # noqa: SIM905
    " never always must should avoid only make sure ensure remember prefer instead please use"
    " keep don let going stick decided chose chosen".split()
)
_STEM = 5
_MENTIONED = 0.6
_LONGEST_SENTENCE = 400  # characters; anything longer was pasted, not said


def stems_of(text: str) -> set[str]:
    pieces = (piece for word in _WORD.findall(text.lower()) for piece in re.split(r"[./-]", word))
    return {piece[:_STEM].removesuffix("s") for piece in pieces if len(piece) > 2 and piece not in _FILLER}


def forgotten_instructions(message: str, remembered: set[str]) -> Iterator[str]:
    return _forgotten(_INSTRUCTION, message, remembered)


def forgotten_decisions(message: str, remembered: set[str]) -> Iterator[str]:
    """The choices that a message states, the user's or the agent's, and that the summary lacks."""
    return _forgotten(_DECISION, message, remembered)


def mentions_file(text: str, path: str) -> bool:
    return re.split(r"[/\\]", path)[-1] in text


def is_projects_own(path: str, root: str) -> bool:
    """Whether a file is in the working tree, and is neither installed nor generated there."""
    inside = path.removeprefix(f"{root}/") if root else path
    return not _FOREIGN.search(inside.replace("\\", "/"))


def _forgotten(wording: Regex[str], message: str, remembered: set[str]) -> Iterator[str]:
    """The sentences so worded that the summary lacks. One counts as there if most of its words are."""
    for sentence in _SENTENCE_END.split(message):
        if len(sentence) <= _LONGEST_SENTENCE and wording.search(sentence) and not sentence.endswith("?"):
            stems = stems_of(sentence)
            if len(stems & remembered) < _MENTIONED * len(stems):
                yield sentence.strip()
