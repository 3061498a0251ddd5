"""Weighs a value's looks against its name, and against how it is written."""

import re
from enum import Enum, auto

from anna_tui.redact.names import NameKind
from anna_tui.redact.values import (
    MASK,
    is_expression,
    is_jumble,
    is_place,
    is_slug,
    is_stand_in,
    looks_made_up,
    looks_random,
)
from anna_tui.regexes import Regex


class Syntax(Enum):
    """How a value is written, from the surest sign that it is a literal to the weakest."""

    CREDENTIALS = auto()
    """In the environment, or in a file that exists to hold secrets."""
    SETTING = auto()
    """As in a shell, a URL or a file of settings."""
    STRING = auto()
    """In quotes, where programs also keep labels and field names."""
    CODE = auto()
    """Without quotes, where it may be a variable or a type."""
    PROSE = auto()
    """It only comes after the name."""


_KEY_LIKE = Regex(r"[\w+/=.~-]++")
_IDENTIFIER = Regex(r"[A-Za-z_$][\w$]*+(?:(?:[.?]{1,2}|::|->)[A-Za-z_$][\w$]*+)*+!?")
_LABEL = Regex(r"(?!(?:My|Super)[A-Z])[A-Za-z_][A-Za-z_.:*-]*+|[a-z_][A-Za-z_.:*-]*+\d")
_SECRET_WORD = Regex(r"(?i:pass(?:w|phrase|\b)|secret|token|credential)|[Pp]wd|PWD|[Kk]ey|KEY")
_THOUGHT_UP = Regex(r"[A-Za-z]{4,}+\d++[!@#$%*?]*+|[A-Za-z0-9]++[!@#$%^][\w!@#$%^&*]*+")
_CAPITALISED_WITH_DIGIT = Regex(r"[A-Z][a-z]{6,}+\d")
_TYPE = Regex(r"(?:uint|float|bytes|base|pass(?:word)?)\d", re.IGNORECASE)
_LOGIN = Regex(r"[\w.@-]++[:/]([^\s:/.$]++)")
_NO_KEY = Regex(r":|^[A-Z_]++=[^=]")  # an address, or an assignment of its own
_SENTENCE = Regex(r"\b(?:an?|the|is|be|to|of|for|not|or|your|must|password|key|secret)\b|[^a-z0-9 -]")
_UNBROKEN = Regex(r"[A-Za-z0-9]{12}|^[A-Z0-9]{4,}+(?:-[A-Z0-9]{4,}+){3}")  # unlike a version or a model
_SHORTEST_TOKEN = 12
_SHORTEST_PHRASE = 11  # longer than "passphrase"


def is_secret(name: str, kind: NameKind, value: str, syntax: Syntax, *, may_be_code: bool) -> bool:
    if MASK in value:  # an earlier release stopped at punctuation, and left the rest
        return value.startswith(MASK) and " " not in value and sum(map(str.isalnum, value)) >= 3
    if name.lower() == "pwd" and value.startswith(("/", "$")):  # the working folder
        return False
    if syntax is Syntax.CREDENTIALS and _is_login(name, value):
        return True
    if len(value) < _shortest(kind, value, syntax) or is_stand_in(value) or is_place(value):
        return False
    if may_be_code and is_expression(value):
        return False
    if syntax is Syntax.CREDENTIALS:
        return kind is not NameKind.PERHAPS or (_is_generated(value) and not _NO_KEY.search(value))
    if syntax is Syntax.STRING and len(value) >= 32 and name.endswith(("KEY", "SALT")) and is_jumble(value):
        return "\\" not in value  # WordPress's have every kind of character, but so has a pattern
    if kind is NameKind.PERHAPS or syntax is Syntax.PROSE:
        is_vague = name.lower() in ("key", "keys", "tokens") and syntax in (Syntax.CODE, Syntax.PROSE)
        is_doubly_unsure = kind is NameKind.PERHAPS and syntax is Syntax.PROSE
        return not is_vague and not is_doubly_unsure and _looks_like_key(value)
    return _is_no_code(kind, value) if syntax is Syntax.CODE else _is_no_label(name, kind, value, syntax)


def _is_login(name: str, value: str) -> bool:
    """Whether a variable holds a user and a password."""
    if not (name.isupper() and (login := _LOGIN.fullmatch(value))):
        return False
    return is_jumble(login[1]) or name.endswith(("AUTH", "CREDS", "CREDENTIALS"))


def _is_no_label(name: str, kind: NameKind, value: str, syntax: Syntax) -> bool:
    """Whether a literal is the secret itself, and not a field's name or a message about it."""
    if _LABEL.fullmatch(value) and _speaks_of_secrets(value):
        is_literal = value.isalpha() or (syntax is Syntax.SETTING and name.isupper())
        return is_literal and _is_phrase(value) and len(value) >= _SHORTEST_PHRASE
    if " " in value:
        if kind is NameKind.PASSWORD and value.count(" ") < 3 and any(map(looks_made_up, value.split())):
            return True
        is_long = value.count(" ") >= 3 or name.lower().endswith(("phrase", "psk"))
        return kind is not NameKind.TOKEN and is_long and _is_phrase(value) and not _SENTENCE.search(value)
    return (
        kind is not NameKind.TOKEN
        or syntax is Syntax.SETTING
        or looks_random(value)
        or _is_chosen(kind, value)
    )


def _shortest(kind: NameKind, value: str, syntax: Syntax) -> int:
    if kind is NameKind.PERHAPS:
        return 16
    if syntax is Syntax.PROSE:
        return _SHORTEST_TOKEN
    if kind is NameKind.PASSWORD or (syntax is Syntax.CREDENTIALS and not value.isdigit()):
        return 4
    return 8


def _is_chosen(kind: NameKind, value: str) -> bool:
    """Whether a person thought it up."""
    if kind is NameKind.PASSWORD:
        return looks_made_up(value) or bool(_CAPITALISED_WITH_DIGIT.fullmatch(value))
    is_name_or_number = value.endswith(("Key", "Token", "Secret")) or value[0].isdigit()
    return len(value) >= _SHORTEST_TOKEN and not is_name_or_number and looks_made_up(value)


def _is_generated(value: str) -> bool:
    return looks_random(value) and not is_slug(value) and bool(_UNBROKEN.search(value) or is_jumble(value))


def _looks_like_key(value: str) -> bool:
    is_name = _IDENTIFIER.fullmatch(value) and _speaks_of_secrets(value)
    return bool(_KEY_LIKE.fullmatch(value)) and _is_generated(value) and not is_name


def _speaks_of_secrets(value: str) -> bool:
    return bool(_SECRET_WORD.search(value)) and not (len(value) >= 20 and is_jumble(value))


def _is_phrase(value: str) -> bool:
    """Whether a value reads like words, and not like a variable's name."""
    return value.islower() and "_" not in value and "." not in value


def _is_no_code(kind: NameKind, value: str) -> bool:
    """Whether a value without quotes is a secret, and not a variable or a type."""
    if _is_chosen(kind, value):
        return True
    if _IDENTIFIER.fullmatch(value) and (_speaks_of_secrets(value) or _TYPE.match(value)):
        return False
    if kind is NameKind.PASSWORD and len(value) > len("value1") and _THOUGHT_UP.fullmatch(value):
        return True
    return looks_random(value) and (kind is NameKind.PASSWORD or not any(mark in value for mark in "\"'"))
