"""What a setting's name says about its value."""

from enum import Enum, auto
from functools import lru_cache

from anna_tui.regexes import Regex


class NameKind(Enum):
    PASSWORD = auto()
    """A person may have chosen the value, so it can look like anything."""
    SECRET = auto()
    TOKEN = auto()
    """The word has other meanings, as `token` has for a parser."""
    PERHAPS = auto()
    """Only a value that looks generated is a secret."""
    PUBLIC = auto()
    """Not even that is."""


KEYWORDS = (
    "pass",
    "pw",
    "secret",
    "token",
    "key",
    "auth",
    "cred",
    "salt",
    "pepper",
    "psk",
    "_pat",
    "mnemonic",
)
"""One of these is in every name that announces a secret, outside a file of credentials."""

_WORD = Regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = Regex(
    r".*(?:pass(?:word|wd|phrase|code)|pwd)"
    r"|(?:db|user|admin|ssh|store|key|master)?pass|(?:root|bind)?pw|pin|psk"
)
_HAS_PASSWORD = Regex(
    "db|database|sql|mysql|pg|postgres|redis|mongo|smtp|mail|email|ftp|ssh|ldap|proxy|auth|user|admin|root"
)
_KINDS_OF_KEY = (
    "api secret access private priv signing sign encryption encrypt crypto master account auth"
    " license licence app application client shared preshared subscription admin service role"
    " deploy hmac jwt aes consumer unseal recovery write ingest integration functions"
)
_SECRET = Regex(rf".*secrets?|(?:{_KINDS_OF_KEY.replace(' ', '|')})keys?|mnemonic")
_PERHAPS = Regex(r".*keys?|auth|credentials?|creds?|salt|pepper|pat|tokens|passwords")
# After a secret's word, these make the name one for something about the secret.
_ABOUT = frozenset(
    "file files filename path dir url uri endpoint host port name names id ids arn ref type kind length len"  # noqa: SIM905
    " size min max count limit ttl timeout expiry expires expiration lifetime age at days seconds minutes"
    " header field param label prompt hint regex re pattern prefix suffix format algorithm alg policy mode"
    " method provider enabled required version env var command cmd sock user username email issuer domain"
    " scope scopes error message fingerprint sha commit revision checksum digest"
    " uuid ms handle region bucket".split()
)
# Before it, these make it no secret.
_HARMLESS = frozenset(
    "public pub publishable site cache idempotency partition sort foreign row object page next continuation"  # noqa: SIM905
    " cursor pagination sync is has use show no allow require skip max min num gpg recv".split()
)


@lru_cache(maxsize=4096)
def kind_of_name(name: str) -> NameKind | None:
    """What kind of value a name announces. None if it says nothing either way."""
    words = [word.lower() for word in _WORD.findall(name)]
    for index in reversed(range(len(words))):
        word, before, after = words[index], "".join(words[index - 1 : index]), words[index + 1 :]
        if not (kind := _kind_of_word(word, before)):
            continue
        if _ABOUT.intersection(after) or name == "OLDPWD":
            return NameKind.PUBLIC
        if before in ("existing", "pull"):  # Kubernetes refers to its secrets by name
            return NameKind.PUBLIC
        if before in _HARMLESS and kind in (NameKind.TOKEN, NameKind.PERHAPS):
            return NameKind.PERHAPS if name.isupper() and kind is NameKind.TOKEN else NameKind.PUBLIC
        if word == "pass" and before and not (name.isupper() or _HAS_PASSWORD.fullmatch(before)):
            return NameKind.TOKEN  # compilers and renderers make passes too
        return kind if after in ([], ["base"], ["data"], ["value"]) else NameKind.PERHAPS
    return NameKind.PUBLIC if _ABOUT.intersection(words[-1:]) else None


def _kind_of_word(word: str, before: str) -> NameKind | None:
    if _PASSWORD.fullmatch(word):
        return NameKind.PASSWORD
    if _SECRET.fullmatch(word) or _SECRET.fullmatch(before + word):
        return NameKind.SECRET
    if word.endswith("token"):
        return NameKind.TOKEN
    return NameKind.PERHAPS if _PERHAPS.fullmatch(word) else None
