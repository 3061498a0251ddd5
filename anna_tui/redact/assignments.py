"""Finds the values that are given to secrets' names, in any common syntax."""

import re
import string
from collections.abc import Iterator

from anna_tui.model.blocks import Exposure
from anna_tui.redact.exposure import WITH_CREDENTIALS, exposure_of_line
from anna_tui.redact.names import KEYWORDS, NameKind, kind_of_name
from anna_tui.redact.placeholders import Secret
from anna_tui.redact.verdicts import Syntax, is_secret
from anna_tui.regexes import Regex

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_LOOKBACK = 120  # characters
_JUDGED = 256  # characters of a value
_QUOTE = r"""(?:\\{0,7}+["'])"""
_INDENT = r"\s{0,40}+(?:\d{1,6}[ ]?[\t:|]\s{0,40}+)?"  # perhaps with a line number
# What comes between a name and its value.
_LINK = rf"""(?P<link>
      {_QUOTE}?\]?[ \t]{{0,40}}+(?P<sign>
          :[ ]?&?[a-z][\w.]{{0,30}}+[ ]=(?=[ ]{_QUOTE})             # name: type = "value"
        | :[ ][|>]-?[ \r]{{0,4}}\n{_INDENT}                              # YAML's value on the next line
        | :=|=>|<-|\?=|=(?!=)|===?(?=[ ]{_QUOTE})|:(?!:))
    | (?P<entry>{_QUOTE}?,?(?=[\s"\\]){_INDENT}                     # name: NAME, value: VALUE
        {_QUOTE}?(?:parameter)?value{_QUOTE}?(?:[ ]?:|=|[ ]=(?=[ ]{_QUOTE})))
    | (?P<fallback>{_QUOTE}?[\])]?[ ](?:\|\||\?\?|\?:|or)(?=[ ]{_QUOTE}))    # NAME || "value"
    | (?P<argument>{_QUOTE},|\()(?=[ ]?{_QUOTE})
    | (?P<tag>>|{_QUOTE}>|</key>{_INDENT}<string>)
    | (?P<space>(?:[ ]is:?|[ ]string[ ]=|[ \t]{{1,40}}+\|)?[ \t])
    )[ \t]{{0,40}}+"""
_AFTER_KEYWORD = {keyword: Regex(rf"{keyword}[\w.-]{{0,40}}+{_LINK}", re.VERBOSE) for keyword in KEYWORDS}
_AFTER_ANY_NAME = Regex(rf"\w\b(?![.-]){_LINK}", re.VERBOSE)

_QUOTED = Regex(
    r"""(?:[bru@]|(?:[A-Z]\w{0,20}|\[\]byte)\(b?)?(?P<quote>(?:\\?"){3}|\\{0,7}+["'`])"""
    r"""(?P<value>(?>\\?[^\n]){0,4096}?)(?P=quote)"""
)
# A quote ends it only where it could be closing a string that the whole assignment is in.
_WORD = Regex(r"""(?:[^\s"'`\\]|\\++(?![\s"'])|["'`](?=\w))*+""")
_MORE_WORDS = Regex(r"""(?:[ ](?![\s#]|[\w.-]++=)(?:[^\s"\\]|\\++(?![\s"]))++)*+""")
_PLAIN_WORD = Regex(r"[a-z0-9-]{1,80}+(?:[ \r]{0,4}+(?:\n|$)| \w++=|\\?\")")
_IN_CALL = Regex(r"\(|, $|\s\s$")  # where `name=value` is a keyword argument
_FLAG = Regex(r"\w --?[a-z][a-z-]{0,30}[ =]\w")
_OPERAND = Regex(r"\w{6}")
_DEFAULT = Regex(r"[-=]?+((?![?+]|\d++:)[^}]++)")
_LAST_IN_LINE = Regex(r"""(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+'|\S{1,200}+);?[ \r]{0,4}+(?:\n|$)""")
_CLOSING_TAG = Regex(r"</[a-z][a-z_-]{2,30}>")
_NEXT_FIELD = Regex(r"[;&,][A-Za-z][A-Za-z_.-]{2,30}=|;[A-Z][a-z]+$")
# What may be in front of a line's first name: grep's path, a line number, a list's or a diff's mark.
_MARGIN = Regex(
    r"""(?:.*"output":"|\s*+\d++\t)?(?:[\w./-]++:)?[\s\d:|#+>-]*+(?:export |declare -x |set )?[\\"']*+"""
)


def assigned_secrets(
    plain: str, lower: str, keywords: set[str], exposure: Exposure | None
) -> Iterator[Secret]:
    """The values of secrets' names. `lower` is `plain` in lower case, and has the `keywords`."""
    if exposure in WITH_CREDENTIALS:
        patterns = [_AFTER_ANY_NAME]
    else:
        patterns = [pattern for keyword, pattern in _AFTER_KEYWORD.items() if keyword in keywords]
    for pattern in patterns:
        position = 0
        while link := pattern.search(lower, position):
            position = link.start("link")
            if secret := _secret_after(link, plain, exposure):
                position = secret.end
                yield secret


def _secret_after(link: re.Match[str], plain: str, exposure: Exposure | None) -> Secret | None:
    lead = plain[max(0, link.start("link") - _LOOKBACK) : link.start("link")].rpartition("\n")[2]
    before = lead.rstrip(_NAME_CHARACTERS)
    name = lead[len(before) :]
    kind = kind_of_name(name) or (NameKind.PERHAPS if exposure in WITH_CREDENTIALS and link["sign"] else None)
    if kind in (None, NameKind.PUBLIC) or before.endswith("://"):  # a URL has a form of its own
        return None
    starts_line, quoted = bool(_MARGIN.fullmatch(before)), _QUOTED.match(plain, link.end())
    if starts_line and not exposure:
        exposure = exposure_of_line(plain, link.start("link") - len(lead))
    if not (syntax := _syntax(link, name, before, starts_line, bool(quoted), exposure)):
        return None
    start, end = quoted.span("value") if quoted else (link.end(), _end_of_bare(link, plain, name, before))
    if before.endswith("${") and not quoted:  # a variable's default
        start, end = _default_in(plain, start, end)
    if exposure and starts_line and link["sign"] and not quoted:  # such a file needs no quotes for spaces
        end = _end_of(_MORE_WORDS, plain, end, end + _JUDGED)
    is_variable = syntax is Syntax.CREDENTIALS and name.isupper() and link["link"] == "="
    if not is_secret(name, kind, plain[start:end], syntax, may_be_code=not (quoted or is_variable)):
        return None
    if not quoted and end == start + _JUDGED:
        end = _end_of(_WORD, plain, end, len(plain))
    return Secret(start, end, "password" if kind is NameKind.PASSWORD else "secret")


def _end_of(pattern: Regex[str], plain: str, start: int, limit: int) -> int:
    found = pattern.match(plain, start, limit)
    return found.end() if found else start


def _default_in(plain: str, start: int, end: int) -> tuple[int, int]:
    """The span of a variable's default, as a shell and Spring write it.

    It is empty if the colon brings an error's text or a substring.
    """
    found = _DEFAULT.match(plain, start, end)
    return found.span(1) if found else (start, start)


def _end_of_bare(link: re.Match[str], plain: str, name: str, before: str) -> int:
    """Where a value without quotes ends. A long one is cut short, so that refusing it stays cheap."""
    start, starts_line = link.end(), _MARGIN.fullmatch(before)
    value = plain[start : _end_of(_WORD, plain, start, start + _JUDGED)]
    if link["tag"]:
        value = value.partition("</")[0] if "</" in value or len(value) == _JUDGED else ""
    elif tag := _CLOSING_TAG.search(value):  # agents wrap output in tags
        value = value[: tag.start()]
    elif before.endswith(("?", "&", "&amp;")):
        value = value.partition("&")[0]
    elif not (starts_line and "_" in name) and (field := _NEXT_FIELD.search(value)):
        value = value[: field.start()]
    return start + len(value if len(value) == _JUDGED else value.rstrip(",;" if starts_line else ",;)]}"))


def _syntax(
    link: re.Match[str], name: str, before: str, starts_line: bool, is_quoted: bool, exposure: Exposure | None
) -> Syntax | None:
    """How the value after a name is written. None if what follows the name is no value of it."""
    if link["space"] and starts_line and _LAST_IN_LINE.match(link.string, link.end()):
        if is_quoted and kind_of_name(name) is NameKind.PASSWORD:  # as in Gradle
            return Syntax.STRING
        if exposure in WITH_CREDENTIALS and link[0].endswith("  "):  # a table of names and values
            return Syntax.CREDENTIALS
    if not (link["sign"] or link["entry"]):
        return _syntax_without_sign(link, name, before, is_quoted)
    if before.endswith("${"):
        return Syntax.SETTING
    is_tight = link["link"] == "=" and link[0].endswith("=")
    is_for_shell = is_tight and (name.startswith("-") or (name.isupper() and (starts_line or not is_quoted)))
    if exposure in WITH_CREDENTIALS and (starts_line or is_quoted or is_tight):
        return Syntax.CREDENTIALS
    if name == "PASS" and not is_tight:  # a test's outcome
        return None
    if is_quoted:
        return Syntax.SETTING if is_for_shell else Syntax.STRING
    if name.lower() == "pass" and link["sign"] == ":" and not starts_line:
        return Syntax.PROSE
    ends_in_word = _PLAIN_WORD.match(link.string, link.end())
    is_yaml = starts_line and name.isupper() and link["link"] == ":" and ends_in_word
    is_pair = is_tight and (
        before.endswith(("?", "&", ";")) or (ends_in_word and not _IN_CALL.search(before))
    )
    is_setting = is_for_shell or is_yaml or is_pair or link["entry"] or (starts_line and exposure)
    return Syntax.SETTING if is_setting else Syntax.CODE


def _syntax_without_sign(link: re.Match[str], name: str, before: str, is_quoted: bool) -> Syntax | None:
    if link["tag"]:
        return Syntax.STRING if before.rstrip('\\"').endswith(("<", "<key>", "name=")) else None
    if link["fallback"]:
        return Syntax.STRING if name.rpartition(".")[2].isupper() else None
    if link["argument"] == "(":
        return Syntax.STRING if name.rpartition(".")[2].lower().startswith(("set", "with")) else None
    if link["argument"]:
        return Syntax.STRING if name.isupper() and before.rstrip("\\\"' ").endswith("(") else Syntax.PROSE
    if link.string.startswith("-", link.end()):
        return None
    is_flag = name.startswith("-")
    if is_flag and (is_quoted or (_FLAG.search(before) and _OPERAND.match(link.string, link.end()))):
        return Syntax.STRING
    if before.endswith(("ENV ", "setenv ", "#define ")) or "=" in link["space"]:
        return Syntax.STRING if is_quoted or "#" not in before else Syntax.CODE
    return Syntax.CODE if is_flag or "is" in link["space"] else Syntax.PROSE
