"""Tells a secret's value from the things that stand in its place: names, templates and examples."""

import re

from anna_tui.regexes import Regex

MASK = "\0"
"""Fills the place of a placeholder while a text is searched."""

# The letters that commonly follow each letter: 95% of the pairs in the words of Python's standard library.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:abceijlorsuy c:acehiklmorstuy d:adeilorstu e:abcdefgilmnopqrstvwxy f:aefilorstu
    g:aehilnorsu h:aeiort i:abcdefglmnoprstvxz j:e k:aeils l:acdeilopstuy m:abdeimopsu n:acdefgiklnopstuv
    o:abcdfgiklmnoprstuvw p:aehiloprstuy q:u r:acdefgiklmnoprstuvwy s:aceghiklmnopstuy t:acdefhilmnoprstuwy
    u:abcdefgilmnprst v:aeio w:aehinors x:ceipt y:einpst z:ei"""
_COMMON_PAIRS = {entry[0] + follower for entry in _FOLLOWERS.split() for follower in entry[2:]}
_ABBREVIATION = Regex("jwt|pwd|cfg|ctx|[cx]srf|https?|hmac|json|tmp|sql|xml|pbkdf|aes|gcm|utf")
_PIECE = Regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CAPITALS = Regex(r"(?<![A-Za-z])[A-Z]++(?![a-z])")
_SNAKE_CASE = Regex(r"[a-z]*+(?:[._][a-z]++)++|[A-Z]++(?:_[A-Z]++)++")
_NO_CHANCE = Regex("xxxx|XXXX|a-zA-Z|A-Za-z")
_LETTER = Regex("[A-Za-z]")
# Digits that belong in a program's names.
_TERM = Regex(
    r"(?<!\d)(?:16|32|64|128|256|384|512|1024|2048|4096|25519)(?!\d)|(?:erc|pkcs|rfc|iso)\d++"
    r"|sha[13]|md5|x509|auth0|i18n|l10n|k[38]s|s3(?!cr)|web3|v\d(?-i:(?![a-z]))",
    re.IGNORECASE,
)
_DIGIT_FOR_LETTER = Regex(r"[A-Za-z][013457][a-z]")
_NUMBER = Regex(r"\d\d|^\d|\d[!@#$%*]|-\d-")
_ONE_WORD = Regex(r"(?:[A-Za-z0-9!@#$%^&*~+-]|(?<=[a-z])\.(?=\d\d)){8,}+")
_JUDGED = 200  # characters
_SHORTEST_RANDOM = 6

_VARIABLE = Regex(r"\$(?:env:)?([A-Za-z_]\w*+)(?:$|[/:,.\[(-])")
_SIGIL = Regex(r"[@%:*&#!]([A-Za-z_.]++)%?")
_TEMPLATE = Regex(
    r"\$\{[\w.!#]++(?:[}:?%#/\[-]|$)|\$\([a-z<]|\{\{|<%|%\(\w++\)[sr]|^\$(?:\d$|\{)|^(?:%[-+#.\d]{0,4}[a-z][^\w%]?)++$"
    r"|^[^{}]*+\{(?:\d?|[A-Za-z_][\w.]*+(?:[\[(!:][^{}]*+)?)(?:\}|$)|^<[\w |/-]*+>?$|^\[[\w -]*+\]?$"
)
_EXAMPLE = Regex(
    r"\*\*\*|\.\.\.|\?\?\?|xxxx|(?:^|[_-])xxx$|^\W*+$|^\W?(?:your|insert|replace|enter)[-_ ]|[-_ ]here\W?$"
    r"|\[(?:a-z|0-9|\^)|a-zA-Z|placeholder|redacted"
    r"|^(?:dummy|fake|mock|example|sample|test)[-_ ][a-z_ -]*+\d{0,3}$",
    re.IGNORECASE,
)
_KEYWORD = Regex(
    "true|false|yes|no|on|off|none|null|nil|undefined|empty|unset|set|required|optional|string|str|text|bytes"
    "|int|number|bool|boolean|any|object|unknown|auto|default|hidden|masked|missing|include|omit|read|write"
    "|inherit|sensitive|enabled|disabled|latest|todo|tbd|n/a"
    r"|\d++ bytes|[~^]?\d{1,3}+\.\d{1,3}+\.\d{1,3}+",  # a size, or a package's version
    re.IGNORECASE,
)
_EXPRESSION = Regex(r"[&*!(]{0,2}([A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+)!?[(\[<]")
_PLACE = Regex(r"[a-z][a-z0-9+.-]{1,20}://|arn:|(?:~|\.{1,2})/|[A-Z]:\\|/(?:[a-z.][a-z0-9_.-]*+|Users)/")
_SLUG = Regex(r"(?<![^._-])[A-Z]?[a-z]{4,}+(?![^._-])")


def looks_random(value: str) -> bool:
    """Whether it has no spaces, and much of it is in no word."""
    if len(value) < _SHORTEST_RANDOM or " " in value or not _LETTER.search(value):
        return False
    is_long_and_mixed = len(value) >= 12 and not value.islower()
    return _share_in_words(value) < (0.6 if is_long_and_mixed else 0.5) and not _SNAKE_CASE.fullmatch(value)


def looks_made_up(value: str) -> bool:
    """Whether it has digits as people put them in passwords, and not as programs have them in names."""
    rest = _TERM.sub("_", value[:_JUDGED])
    return bool(_ONE_WORD.fullmatch(value) and (_NUMBER.search(rest) or _DIGIT_FOR_LETTER.search(rest)))


def is_jumble(value: str) -> bool:
    """Whether it mixes cases and has hardly a word, so that no brackets or dollar signs make code of it."""
    is_mixed = value not in (value.lower(), value.upper()) and not _NO_CHANCE.search(value)
    return is_mixed and sum(map(str.isalnum, value[:_JUDGED])) >= 7 and _share_in_words(value) < 0.4


def is_slug(value: str) -> bool:
    """Whether words are among the parts that dots and dashes divide it into, as in the key of a cache."""
    return sum(map(_is_word, _SLUG.findall(value[:_JUDGED]))) >= 2


def is_stand_in(value: str) -> bool:
    """Whether it is a keyword, an example, a pattern, or a variable or template for the real value."""
    variable = _VARIABLE.match(value) or _SIGIL.fullmatch(value)
    is_variable = variable and (variable[1].isupper() or not looks_random(variable[1]))
    stands_in = is_variable or _KEYWORD.fullmatch(value) or _EXAMPLE.search(value) or _TEMPLATE.search(value)
    return bool(stands_in) and not is_jumble(value)


def is_expression(value: str) -> bool:
    """Whether it starts like a call, a subscript or a generic type."""
    found = _EXPRESSION.match(value)
    if not found:
        return False
    is_misspelt = found[1].isalnum() and _DIGIT_FOR_LETTER.search(_TERM.sub("_", found[1]))
    return value.endswith("()") or not (is_jumble(value) or is_misspelt)


def is_place(value: str) -> bool:
    """Whether it is a path or an address, which says where a secret is."""
    return bool(_PLACE.match(value)) and (":" in value or not is_jumble(value))


def _share_in_words(value: str) -> float:
    """The share of a value's letters and digits that are in words."""
    value = value[:_JUDGED]
    pieces = _PIECE.findall(value)
    # Chance makes runs of capitals far more often than camel case does.
    candidates = [piece for piece in pieces if not piece.isupper()] + _CAPITALS.findall(value)
    return sum(len(piece) for piece in candidates if _is_word(piece)) / max(1, sum(map(len, pieces)))


def _is_word(piece: str) -> bool:
    piece = piece.lower()
    if len(piece) < 3 or piece.isdigit():
        return False
    rare = sum(piece[index : index + 2] not in _COMMON_PAIRS for index in range(len(piece) - 1))
    return rare <= (len(piece) + 2) // 6 or bool(_ABBREVIATION.fullmatch(piece))
