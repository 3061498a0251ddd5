"""Finds secrets that announce themselves, wherever they stand: private keys and services' tokens."""

import re
import string
from collections.abc import Iterator

from anna_tui.redact.placeholders import Secret
from anna_tui.redact.values import looks_random
from anna_tui.regexes import Regex

_PREFIXES = {
    "API key": "sk- sk_ gsk_ xai- pplx- r8_ nvapi- pcsk_ tvly- lsv2_ csk- fw_ re_ SG. xkeysib-"
    " NRAK- PMAK- key-",
    "GitHub token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab token": "glpat- glrt- gldt- glptt- glcbt-",
    "Google key": "AIza ya29. GOCSPX-",
    "Slack token": "xoxb- xoxp- xoxa- xoxs- xoxc- xoxr- xoxe- xapp-",
    "Stripe key": "sk_live_ sk_test_ rk_live_ rk_test_ whsec_",
    "Vault token": "hvs. hvb. hvr.",
    "PyPI token": "pypi-AgE",
    "private key": "AGE-SECRET-KEY- LS0tLS1CRUdJTiBSU0EgUFJJVkFURS LS0tLS1CRUdJTiBQUklWQVRF"
    " LS0tLS1CRUdJTiBFQyBQUklWQVRF LS0tLS1CRUdJTiBPUEVOU1NI",
    "access token": "npm_ hf_ sb_secret_ sbp_ dop_v1_ doo_v1_ dckr_pat_ shpat_ shpss_ shpca_ sq0atp- sq0csp-"
    " lin_api_ ntn_ figd_ glsa_ glc_ sntrys_ sntryu_ dp.st. dp.pt. pul- tskey- nfp_ rubygems_ pscale_tkn_"
    " pscale_pw_ ops_ ATATT ATBB AKCp CCIPAT_ bkua_ fm2_ fo1_ HRKU- dapi",
}
_KINDS = {prefix: kind for kind, prefixes in _PREFIXES.items() for prefix in prefixes.split()}
_TOKEN = Regex(
    r"(?:-{0,2}|[\w-]{0,40}+\.{1,3})"  # a diff's minus, or the end of a sentence
    rf"(?P<token>(?P<prefix>{'|'.join(map(re.escape, sorted(_KINDS, key=len, reverse=True)))})"
    r"(?P<rest>[\w-]{16,}+(?:\.[\w-]{16,}+)*+)"
    r"|(?P<aws>A[KS]IA[A-Z0-9]{16}\b)"
    r"|(?P<jwt>eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10,}+))"
)
_BASE64_REST = Regex(r"[A-Za-z0-9+/]*+={0,2}")
# With one letter for all that a token is made of, long words are found ten times as fast as by a class.
_AS_ONE_LETTER = str.maketrans(dict.fromkeys(string.ascii_letters + string.digits + "_.-", "w"))
_LONG_WORD = Regex("w" * 20 + "w*+")
_UNBROKEN = Regex(r"[A-Za-z0-9]{12,}+")
_LIKE_WORDS = ("API key", "access token")  # kinds with prefixes that also start names, such as npm_
_PRIVATE_KEY = Regex(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?=[\s\S]{0,160}?[A-Za-z0-9+/]{40})"
    # To its end or, if it was cut short, for as long as its lines go on. A diff's minus may precede each.
    r"(?:(?:[^-]|-(?!----)){0,20000}+-{5,7}END [A-Z ]+-----|(?:[\s\d\\-]{1,16}[A-Za-z0-9+/=]{40,}+)++)"
)
_KEY_END = Regex(r"-----END [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----")
_LAST_LINES_BACKWARDS = Regex(
    r"(?:[\s+-]{1,16}+[A-Za-z0-9+/=]{1,39}+(?=[\s-]))?(?:[\s+-]{1,16}+[A-Za-z0-9+/=]{40,}+)++"
)


def tokens_in(plain: str) -> Iterator[Secret]:
    if "PRIVATE KEY" in plain:
        yield from _private_keys_in(plain)
    for word in _LONG_WORD.finditer(plain.translate(_AS_ONE_LETTER)):
        if not (token := _TOKEN.match(plain, word.start())):
            continue
        start = token.start("token")
        if not token["prefix"]:
            yield Secret(start, token.end(), "JWT" if token["jwt"] else "AWS key id")
        elif _is_token(token["prefix"], token["rest"]):
            kind = _KINDS[token["prefix"]]
            rest = _BASE64_REST.match(plain, token.end()) if kind == "private key" else None
            yield Secret(start, (rest or token).end(), kind)


def _private_keys_in(plain: str) -> Iterator[Secret]:
    """Also a key's last lines alone, as `tail` or a diff's context shows them."""
    ends, reached = set(), 0
    for key in _PRIVATE_KEY.finditer(plain):
        ends.add(key.end())
        yield Secret(*key.span(), "private key")
    for end in _KEY_END.finditer(plain):
        if end.end() not in ends and (
            lines := _LAST_LINES_BACKWARDS.match(plain[reached : end.start()][::-1])
        ):
            yield Secret(end.start() - lines.end(), end.end(), "private key")
        reached = end.end()


def _is_token(prefix: str, rest: str) -> bool:
    if _KINDS[prefix] not in _LIKE_WORDS:
        return True
    return any(looks_random(run) or (len(run) >= 20 and not run.isalpha()) for run in _UNBROKEN.findall(rest))
