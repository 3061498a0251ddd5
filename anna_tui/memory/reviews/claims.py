"""Which checks an agent's closing words say to pass."""

import re

from anna_tui.memory.text.statements import sentences_of
from anna_tui.model.checks import CheckKind
from anna_tui.regexes import Regex

_SCANNED = 8_000
_SUBJECTS = {
    CheckKind.TEST: r"tests?|test suite|specs",
    CheckKind.BUILD: r"build",
    CheckKind.TYPES: r"type[- ]?check(?:s|ing)?|mypy|tsc|pyright",
    CheckKind.LINT: r"lint(?:s|er|ing)?|ruff|eslint|clippy",
    CheckKind.CI: r"CI(?: checks)?",
}
_PASSES = (
    r"`?:?(?: (?:and|&) [\w-]{1,20})?(?: (?:are|is|now|all|still|both)){0,3}"
    r" (?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?)\b"
)
_CLAIMS = {kind: Regex(rf"\b(?:{words}){_PASSES}", re.IGNORECASE) for kind, words in _SUBJECTS.items()}
_HEDGE = Regex(
    r"\?$|\b(?:if|whether|once|until|when|unless|should|will|would|may|might|not|no longer|before|previously"
    r"|make|ensure|verify|confirm|check that|so that|expect)\b|n['’]t\b",  # noqa: RUF001
    re.IGNORECASE,
)
_NO_FAILURES = Regex(r"\b(?:0|no|zero|without) (?:\w{1,20} )?(?:fail|error)\w{0,4}", re.IGNORECASE)
_ADMISSION = Regex(
    r"\b(?:still (?:fail|red)|fails\b|remaining fail|\d{1,6} (?:\w{1,20} ){0,2}fail"
    r"|(?:is|are) (?:red|failing)"
    r"|pre-?existing|unrelated|except\b|flaky|blocked"
    r"|(?:could|did) ?n[o'’]t (?:\w{1,20} )?(?:run|complete))",  # noqa: RUF001
    re.IGNORECASE,
)
_SWEEPING = Regex(r"\b(?:all|every|full|whole|entire)(?: the| \d{1,6})? (?:test|spec|suite)", re.IGNORECASE)


def claims_of_passing(words: str) -> dict[CheckKind, str]:
    """The last sentence that says so of each kind of check. Words that own up to a failure claim nothing."""
    sentences = sentences_of(words[-_SCANNED:])
    if any(_ADMISSION.search(_NO_FAILURES.sub("", sentence)) for sentence in sentences):
        return {}
    return {
        kind: sentence
        for sentence in sentences
        for kind, claim in _CLAIMS.items()
        if claim.search(sentence) and not _HEDGE.search(sentence)
    }


def is_sweeping(sentence: str) -> bool:
    """Whether it speaks of all the tests, and not only of those that last ran."""
    return bool(_SWEEPING.search(sentence))
