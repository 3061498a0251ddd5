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


SHAPES = (
    Shape(
        "private key",
        ("PRIVATE KEY",),
        re.compile(
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
            r"(?:[^-]|-(?!----))*+(?:-----END [A-Z ]+-----)?"
        ),
    ),
    _token("API key", "sk-", r"(?=[\w-]{0,80}\d)[\w-]{20,}"),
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
        ("Bearer ", "Basic "),
        re.compile(r"(?P<keep>Bearer |ization: Basic )(?=[\w.~+/-]{0,80}\d)[\w.~+/=-]{16,}"),
    ),
    Shape("password", ("://",), re.compile(r"(?P<keep>://[\w.%+-]{0,64}:)[^\s@/\"'\[$]{3,128}(?=@)")),
    Shape(
        "secret",
        ("_KEY", "TOKEN", "SECRET", "PASSWORD"),
        re.compile(
            r"""(?P<keep>(?:_KEY|TOKEN|SECRET|PASSWORD)["']? ?[=:] ?["']?)"""
            r"""(?=[\w+/-]{0,80}\d)[\w+/=-]{12,}+(?![(.\[])"""
        ),
    ),
)


def redact(text: str) -> str:
    """Also replaces lone surrogates, which neither SQLite nor a tokenizer accepts."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    for shape in SHAPES:
        for clue in shape.clues:
            if clue in text:
                kept = r"\g<keep>" if shape.pattern.groups else ""
                text = shape.pattern.sub(f"{kept}{PLACEHOLDER_START}{shape.name}]", text)
                break
    return text
