"""Takes known shapes of secret out of text before it is stored."""

import re

from msgspec import Struct

PLACEHOLDER_START = "[REDACTED "


class Shape(Struct, frozen=True):
    name: str
    clues: tuple[str, ...]
    """One of these is in every match. Looking for them is much faster than the pattern."""
    pattern: re.Pattern[str]
    """Its `keep` group, if it has one, leads up to the secret."""


def _token(name: str, prefixes: str, rest: str) -> Shape:
    clues = tuple(prefixes.split())
    # Each prefix comes first, for a fast search. It starts a word, or follows an escaped line break.
    starts = (rf"{p}(?:(?<![A-Za-z0-9_-]{p})|(?<=\\[nrt]{p}))" for p in map(re.escape, clues))
    return Shape(name, clues, re.compile(f"(?:{'|'.join(starts)}){rest}"))


def _assignment(name: str, clues: tuple[str, ...], ending: str, value: str = r"[\w+/=-]{12,}+") -> Shape:
    """A value with a digit in it, given to a name with that ending, unless it reads like another name."""
    is_secret = r"(?=[^\s\"'\\]{0,80}\d)(?![a-z]+(?:_[a-z]+\d?)+\b)"
    quote = r"""(?:\\?["'])?"""
    return Shape(
        name,
        clues,
        re.compile(
            rf"(?P<keep>(?:{ending}){quote} {{0,20}}[=:] {{0,20}}{quote})"
            rf"{is_secret}{value}(?![(.\[])"
        ),
    )


_KINDS_OF_KEY = ("api", "secret", "access", "private", "signing", "encryption", "master")
SHAPES = (
    Shape(
        "private key",
        ("PRIVATE KEY",),
        re.compile(
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?=[\s\S]{0,160}?[A-Za-z0-9+/]{40})"
            # To its end or, if it was cut short, for as long as its lines go on.
            r"(?:(?:[^-]|-(?!----)){0,20000}+-----END [A-Z ]+-----"
            r"|(?:[\s\d→\\nr]{1,16}[A-Za-z0-9+/=]{40,}+)++)"
        ),
    ),
    _token("API key", "sk-", r"(?=[\w-]{0,80}\d)(?=[\w-]{0,80}?[A-Za-z0-9]{16})[\w-]{20,}"),
    _token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{30,}"),
    _token("GitLab token", "glpat-", r"[\w-]{20,}"),
    _token("AWS key id", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    _token("Google key", "AIza ya29.", r"[\w-]{30,}"),
    _token("Slack token", "xoxb- xoxp- xoxa- xoxs- xapp-", r"[\w-]{10,}"),
    _token("Stripe key", "sk_live_ rk_live_ sk_test_ whsec_", r"\w{16,}"),
    _token("access token", "npm_ hf_ gsk_ xai-", r"[A-Za-z0-9]{30,}"),
    _token("PyPI token", "pypi-AgE", r"[\w-]{30,}"),
    _token("JWT", "eyJ", r"[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10,}"),
    Shape(
        "credential",
        ("earer ", "Basic "),
        re.compile(r"(?P<keep>earer |ization: Basic )(?=[\w.~+/-]{0,80}\d)[\w.~+/=-]{16,}"),
    ),
    Shape("password", ("://",), re.compile(r"(?P<keep>://[\w.%+-]{0,64}:)[^\s@/\"'\[$]{3,128}(?=@)")),
    _assignment(
        "secret",
        ("key", "Key", "KEY"),
        rf"(?:key|Key|KEY)(?i:{'|'.join(f'(?<={word}key)|(?<={word}[_-]key)' for word in _KINDS_OF_KEY)})",
    ),
    _assignment("secret", ("oken", "OKEN", "ecret", "ECRET"), "oken|OKEN|ecret|ECRET"),
    _assignment("password", ("assword", "ASSWORD"), "assword|ASSWORD", r"[\w+/=!@#%^&*~-]{8,}+"),
)
_ANY_CLUE = re.compile("|".join(re.escape(clue) for shape in SHAPES for clue in shape.clues))
_SHORT = 100  # characters; up to here, one search for all the clues is quicker than one for each


def redact(text: str) -> str:
    """Also replaces lone surrogates, which neither SQLite nor a tokenizer accepts."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if len(text) < _SHORT and not _ANY_CLUE.search(text):
        return text
    for shape in SHAPES:
        for clue in shape.clues:
            if clue in text:
                kept = r"\g<keep>" if shape.pattern.groups else ""
                text = shape.pattern.sub(f"{kept}{PLACEHOLDER_START}{shape.name}]", text)
                break
    return text
