"""Finds the values that are given to secrets' names, in any common syntax."""

import re
import string
from collections.abc import Iterator

from anna_tui.model.blocks import Exposure
from anna_tui.redact.names import CLUES, Claim, claim_of
from anna_tui.redact.placeholders import Secret
from anna_tui.redact.verdicts import Syntax, is_secret

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_LOOKBACK = 120  # characters
_LONGEST_VALUE = 8192
_QUOTE = r"""(?:\\{0,7}+["'])"""
_INDENT = r"\s{0,40}+(?:\d{1,6}[ ]?[\t:|]\s{0,40}+)?"  # perhaps with a line number
# What comes between a name and its value.
_LINK = rf"""(?P<link>
      {_QUOTE}?\]?[ \t]{{0,40}}+(?P<sign>
          :[ ]?&?[a-z][\w.]{{0,30}}+[ ]=(?=[ ]{_QUOTE})             # name: type = "value"
        | :[ ][|>]-?[ \r]{{0,4}}\n{_INDENT}                              # YAML's value on the next line
        | :=|=>|\?=|=(?!=)|===?(?=[ ]{_QUOTE})|:(?!:))
    | (?P<entry>{_QUOTE}?,?(?=[\s"\\]){_INDENT}                     # name: NAME, value: VALUE
        {_QUOTE}?value{_QUOTE}?(?:[ ]?:|=|[ ]=(?=[ ]{_QUOTE})))
    | (?P<argument>{_QUOTE},|\()(?=[ ]?{_QUOTE})
    | (?P<tag>>)
    | (?P<space>(?:[ ]is:?|[ ]string[ ]=|[ \t]{{1,40}}+\|)?[ \t])
    )[ \t]{{0,40}}+"""
_AFTER_CLUE = {clue: re.compile(rf"{clue}[\w.-]{{0,40}}+{_LINK}", re.VERBOSE) for clue in CLUES}
_AFTER_ANY_NAME = re.compile(rf"\w\b(?![.-]){_LINK}", re.VERBOSE)

_QUOTED = re.compile(
    r"""(?:[bru]|[A-Z]\w{0,20}\()?(?P<quote>\\{0,7}+["'`])(?P<value>(?>\\?[^\n]){0,4096}?)(?P=quote)"""
)
# A quote ends it only where it could be closing a string that the whole assignment is in.
_WORD = re.compile(r"""(?:[^\s"'`\\]|\\++(?![\s"'])|["'`](?=\w))*+""")
_MORE_WORDS = re.compile(r"""(?:[ ](?![\s#]|[\w.-]++=)(?:[^\s"\\]|\\++(?![\s"]))++)*+""")
_LAST_WORD = re.compile(r"[a-z0-9-]++[ \r]*+(?:\n|$)")
_FLAG = re.compile(r"\w --?[a-z][a-z-]{0,30}[ =]\w")
_OPERAND = re.compile(r"\w{6}")
_NEXT_FIELD = re.compile(r"[;&,][A-Za-z][A-Za-z_.-]{2,30}=|;[A-Z][a-z]+$")
# What may be in front of a line's first name: grep's path, a line number, a list's or a diff's mark.
_MARGIN = re.compile(r"""(?:.*"output":"|[\w./-]++:)?[\s\d:|#+>-]*+(?:export |declare -x |set )?[\\"']*+""")


def assigned_secrets(plain: str, lower: str, exposure: Exposure | None) -> Iterator[Secret]:
    """`lower` is `plain` in lower case, in which the names are found."""
    if _holds_credentials(exposure):
        patterns = [_AFTER_ANY_NAME]
    else:
        patterns = [pattern for clue, pattern in _AFTER_CLUE.items() if clue in lower]
    for pattern in patterns:
        position = 0
        while link := pattern.search(lower, position):
            position = link.end()
            if secret := _secret_after(link, plain, exposure):
                position = max(position, secret.end)
                yield secret


def _holds_credentials(exposure: Exposure | None) -> bool:
    return exposure in (Exposure.CREDENTIALS, Exposure.SECRET)


def _secret_after(link: re.Match[str], plain: str, exposure: Exposure | None) -> Secret | None:
    lead = plain[max(0, link.start("link") - _LOOKBACK) : link.start("link")].rpartition("\n")[2]
    before = lead.rstrip(_NAME_CHARACTERS)
    name = lead[len(before) :]
    claim = claim_of(name) or (Claim.PERHAPS if _holds_credentials(exposure) and link["sign"] else None)
    if claim in (None, Claim.PUBLIC) or before.endswith("://"):  # a URL has a form of its own
        return None
    starts_line, quoted = bool(_MARGIN.fullmatch(before)), _QUOTED.match(plain, link.end())
    if not (syntax := _syntax(link, name, before, starts_line, bool(quoted), exposure)):
        return None
    start, end = quoted.span("value") if quoted else _bare_value(link, plain, name, before)
    is_variable = syntax is Syntax.CREDENTIALS and name.isupper() and link["link"] == "="
    if not is_secret(name, claim, plain[start:end], syntax, may_be_code=not (quoted or is_variable)):
        return None
    if exposure and starts_line and link["sign"] and not quoted:  # such a file needs no quotes for spaces
        end += len(_run_of(_MORE_WORDS, plain, end))
    return Secret(start, end, "password" if claim is Claim.PASSWORD else "secret")


def _run_of(pattern: re.Pattern[str], plain: str, start: int) -> str:
    found = pattern.match(plain, start, start + _LONGEST_VALUE)
    return found[0] if found else ""


def _bare_value(link: re.Match[str], plain: str, name: str, before: str) -> tuple[int, int]:
    value, starts_line = _run_of(_WORD, plain, link.end()), _MARGIN.fullmatch(before)
    if link["tag"]:
        value = value.partition("</")[0] if "</" in value else ""
    elif before.endswith(("?", "&", "&amp;")):
        value = value.partition("&")[0]
    elif not (starts_line and "_" in name) and (field := _NEXT_FIELD.search(value)):
        value = value[: field.start()]
    return link.end(), link.end() + len(value.rstrip(",;" if starts_line else ",;)]}"))


def _syntax(
    link: re.Match[str], name: str, before: str, starts_line: bool, is_quoted: bool, exposure: Exposure | None
) -> Syntax | None:
    """None if what follows the name is no value of it."""
    is_flag, is_variable = name.startswith("-"), name.isupper()
    if link["tag"]:
        return Syntax.STRING if before.endswith("<") else None
    if link["argument"] == "(":
        return Syntax.STRING if name.rpartition(".")[2].lower().startswith(("set", "with")) else None
    if link["argument"]:
        return Syntax.STRING if is_variable and before.rstrip("\\\"' ").endswith("(") else Syntax.PROSE
    if link["space"]:
        is_in_command = is_flag and (
            is_quoted or (_FLAG.search(before) and _OPERAND.match(link.string, link.end()))
        )
        if is_in_command or before.endswith(("ENV ", "setenv ")) or "=" in link["space"]:
            return Syntax.STRING
        if link.string.startswith("-", link.end()):
            return None
        return Syntax.CODE if is_flag or "is" in link["space"] else Syntax.PROSE
    is_tight = link[0].endswith("=") and link["link"] == "="
    if _holds_credentials(exposure) and (starts_line or is_quoted or is_tight):
        return Syntax.CREDENTIALS
    if is_quoted:
        return Syntax.SETTING if is_tight and (is_flag or (is_variable and starts_line)) else Syntax.STRING
    is_yaml = is_variable and link["link"] == ":" and _LAST_WORD.match(link.string, link.end())
    if name.lower() == "pass" and link["sign"] == ":" and not starts_line:
        return Syntax.PROSE
    if link["entry"] or (starts_line and (exposure or is_yaml)):
        return Syntax.SETTING
    is_field = before.endswith(("?", "&", ";")) or (starts_line and "." in name)
    return Syntax.SETTING if is_tight and (is_flag or is_variable or is_field) else Syntax.CODE
