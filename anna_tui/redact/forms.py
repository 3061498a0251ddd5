"""Finds secrets by their place: in a URL, a header, a command or a statement."""

from collections.abc import Callable, Iterator

from anna_tui.redact.placeholders import Secret
from anna_tui.redact.values import MASK, is_expression, is_jumble, is_stand_in, looks_made_up, looks_random
from anna_tui.regexes import Regex

ARGUMENT = (
    r"""(?:'([^'\n]{1,400}+)'|\\{0,7}+"([^"\\\n]{1,400}+)\\{0,7}+"|"""
    r"""(?!-)((?:[^\s"'`\\;)]|[;)](?=\w)){1,400}+))"""
)
"""A word of a command. The last group that matched has it without its quotes."""
_APP_PASSWORD = Regex(r"[a-z]{4}(?: [a-z]{4}){3}")  # as Google shows one


def is_given(value: str) -> bool:
    """Whether what stands where only a password can is a real one."""
    return len(value) >= 3 and not is_stand_in(value) and value.lower() not in ("password", "passwd", "pass")


def _is_generated(value: str) -> bool:
    return len(value) >= 12 and looks_random(value) and not is_stand_in(value) and not is_expression(value)


def _is_no_word(value: str) -> bool:
    """For a place where a label or a word of a sentence may stand as well as a password."""
    return looks_random(value) or looks_made_up(value) or bool(_APP_PASSWORD.fullmatch(value))


class _Form:
    def __init__(self, kind: str, pattern: str, accepts: Callable[[str], bool] = is_given) -> None:
        """`pattern` is for text in lower case. The last group that matched is the value."""
        self.kind, self.pattern, self.accepts = kind, Regex(pattern), accepts


_QUOTE = r"""\\{0,7}+["']"""
_CREDENTIAL = r"([\w.~+/=:|-]{8,}+)"
_SQL_STRING = r"\\{0,7}+'([^'\\\n]{1,200}+)\\{0,7}+'"
_WEBHOOKS = (
    r"s\.slack\.com/(?:services|workflows|triggers)/|s\.zapier\.com/hooks/catch/"
    r"|s(?<=/api/webhooks)/\d++/|(?<=office\.com/webhook)(?:b2)?/|s(?<=/hooks)/(?=[a-z0-9]{20})"
)
# The authority's last @ ends a password, which may have any punctuation unless it looks like a port.
_URL_PASSWORD = (
    r"""://[\w.%+@${}-]{0,64}+:(?!\d{1,5}[/?#,)]|/)([^\s"'`]{1,128}?)@(?=[\w\[${%(/])(?![^\s/"',]{0,128}@)"""
)
_NETRC = (
    r"""login \S{1,80}+\s{1,20}+(?:\d++\t\s*+)?password ([^\s"\\]++)(?= ?(?:[\r\n"]|$|account |machine ))"""
)
_USER_AND_PASSWORD = rf""" ?{_QUOTE}[^"'\n]{{1,80}}+["'], ?{_QUOTE}([^"'\\\n]++)"""
_LINE_END = r"""(?= ?(?:[\r\n"]|$))"""
_BLANK_LINES = r"(?:[ \r]{0,4}+\n(?:[ ]{0,8}+\d{1,6}+\t)?){1,3}+"  # perhaps numbered
_AWS_SECRET = r"""[^\n]{0,40}?[\s,:"']([a-z0-9/+]{40})(?![\w/+=])"""
_STORED_KEY_ID = MASK * len("[REDACTED AWS key id]")  # in an older record
_SCHEME = r"""[ \\"']{0,5}(?:[a-z-]{3,12} )?"""

# Under a keyword that each of their matches has, since one search for it then spares several.
_FORMS = {
    "://": (
        _Form("password", _URL_PASSWORD),
        _Form("credential", r"://([\w-]{16,128}+)(?::|:x-oauth-basic)?@", _is_generated),
        _Form(
            "credential", r"=(?:(?<=[?&]code=)|(?<=[?&]sid=)|(?<=[?&]ticket=))([\w%.=-]{20,}+)", _is_generated
        ),
        _Form("access token", r"/bot(\d{6,12}+:[\w-]{30,}+)"),  # Telegram
        _Form("credential", r"sig(?<=[?&;-]sig)(?:nature)?=([\w%+/=-]{16,}+)", _is_generated),
    ),
    "hook": (
        _Form("webhook", rf"hook(?:{_WEBHOOKS})([\w/@-]{{12,}}+)", _is_generated),
        _Form("webhook", r"""hook(?:_?url)?[ :=\\"']{1,8}+https://(?:[\w.-]++/)++([\w-]++)""", _is_generated),
    ),
    "@": (
        _Form("password", r""":([^\s:"'`]{1,128})@tcp\("""),  # Go's driver for MySQL
        _Form("password", r"oracle:thin:\w++/([^\s@]{1,128}+)@"),
    ),
    "bearer ": (_Form("credential", rf"bearer {_CREDENTIAL}", _is_generated),),
    "auth": (
        _Form(
            "credential",
            rf"""authorization[\\"'\]]{{0,4}} ?(?:[:=]|,(?=[ \\"']++[a-z]++ )){_SCHEME}{_CREDENTIAL}""",
            _is_no_word,
        ),
        _Form("password", rf"auth=?\({_USER_AND_PASSWORD}", _is_no_word),
    ),
    "pass": (
        _Form("password", r"pass:(?<=[ '\"]pass:)([^\s\"'`\\;]++)", _is_no_word),  # OpenSSL
        _Form("password", r"-pass(?:in|out|word)? pass:([^\s\"'`\\;]++)"),
        _Form("password", rf"htpasswd -[a-z]{{0,3}}b[a-z]{{0,3}} (?:[^\s|>]++ ){{1,2}}(?![|>&]){ARGUMENT}"),
        _Form("password", rf"echo (?:-n )?{ARGUMENT} ?\|[^\n|]{{0,200}}?(?:--password-stdin|chpasswd)"),
        _Form("password", rf"password(?<= password) {_SQL_STRING}(?=\s{{0,3}}(?:[;\"\\]|$|[a-z]{{5}}))"),
        _Form("password", _NETRC),
        _Form(
            "password",
            rf"password [\w@ .'-]{{1,50}}+:(?:{_BLANK_LINES}| )([^\s\"]{{12,}}+){_LINE_END}",
            _is_generated,
        ),
        _Form("password", r"requirepass \"?([^\s\"\\]++)", _is_no_word),
        _Form("password", rf"--requirepass {ARGUMENT}"),
    ),
    "login": (
        _Form("password", rf"login\({_USER_AND_PASSWORD}", _is_no_word),
        _Form("access token", r"vault login ([\w.-]++)", _is_generated),
    ),
    "securestring": (_Form("password", rf"convertto-securestring (?:-string )?{ARGUMENT}"),),
    "credential": (_Form("password", rf"credentials?\({_USER_AND_PASSWORD}", _is_no_word),),
    "connect": (
        _Form("password", rf"connect(?:ion)?\([^,()\n]{{1,200}}+,{_USER_AND_PASSWORD}", _is_no_word),
    ),
    "sqlplus ": (_Form("password", r"""sqlplus (?:-\w++ ){0,8}+\w++/([^\s@"'\\]++)"""),),
    "appid=": (_Form("credential", r"appid=(?<=[?&]appid=)([0-9a-f]{32})\b"),),
    "akia": (_Form("secret", rf"akia[a-z0-9]{{16}}\b{_AWS_SECRET}", is_jumble),),
    "asia": (_Form("secret", rf"asia[a-z0-9]{{16}}\b{_AWS_SECRET}", is_jumble),),
    _STORED_KEY_ID: (_Form("secret", rf"{_STORED_KEY_ID}{_AWS_SECRET}", is_jumble),),
    "fwogzxivyxdz": (_Form("access token", r"(fwogzxivyxdz[\w/+%=]{60,}+)"),),  # of an AWS session
    "iqojb3jpz2lu": (_Form("access token", r"(iqojb3jpz2lu[\w/+%=]{60,}+)"),),
    "identified ": (_Form("password", rf"identified (?:with \w++ )?by {_SQL_STRING}(?!\.)"),),
    "$": (_Form("password hash", r"(\$(?:2[aby]|[156y]|apr1|argon2i?d?)\$[\w./$=,+-]{20,}+)", looks_random),),
    "key": (
        _Form(
            "secret",
            r"key(?:(?<=api key)|(?<=secret key)|(?<=access key))(?: is)?:? ([\w+/=-]{16,}+)",
            _is_generated,
        ),
        _Form("secret", r"key \d: ([\w+/=]{40,}+)", _is_generated),  # for unsealing Vault
        _Form("private key", r"private-lines: \d++\s++((?:[\w+/=]{20,64}+\s++){0,60}[\w+/=]++)"),  # PuTTY
    ),
}
_COOKIES = Regex(r"""cookie[\\"']{0,4}(?::|, )[ \\"']{0,4}((?:[\w.-]{1,80}+=[^\s;"'\\]*+;? ?)++)""")
_COOKIE = Regex(r"=([^\s;]++)")
FORM_KEYWORDS = (*_FORMS, "cookie")


def secrets_by_form(plain: str, lower: str, keywords: set[str]) -> Iterator[Secret]:
    """The secrets that a known form shows. `lower` is `plain` in lower case, and has the `keywords`."""
    for form in [form for keyword, forms in _FORMS.items() if keyword in keywords for form in forms]:
        for found in form.pattern.finditer(lower):
            start, end = found.span(found.lastindex or 0)
            if form.accepts(plain[start:end]):
                yield Secret(start, end, form.kind)
    for cookies in _COOKIES.finditer(lower) if "cookie" in keywords else ():
        yield from cookies_in(plain, *cookies.span(1))


def cookies_in(plain: str, start: int, end: int) -> Iterator[Secret]:
    """The cookies in a span whose values look generated, unlike a theme or a language."""
    for cookie in _COOKIE.finditer(plain, start, end):
        if _is_generated(cookie[1]):
            yield Secret(*cookie.span(1), "cookie")
