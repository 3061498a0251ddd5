"""Finds passwords on command lines, behind short options whose meaning depends on the program."""

from collections.abc import Iterator

from anna_tui.redact.forms import ARGUMENT, cookies_in, is_given
from anna_tui.redact.placeholders import Secret
from anna_tui.redact.values import looks_random
from anna_tui.regexes import Regex

_OPTION = Regex(
    r"-(?<=\s-)(-(?:proxy-)?user[ =]|-auth[ =]|-cookie |-body |[sSfLkvi]{0,4}u ?|[pP] ?|[abwNU] )"
)
_COMMAND_END = Regex(r"[|;&]|(?<!\\)(?<!\\ )\n")
_VALUE = Regex(ARGUMENT)
_LOOKBACK = 400  # characters

# For each option: the programs for which it brings a password, and what may come between a user and that.
_PROGRAMS = {
    option: (Regex(rf"\b(?:{programs})(?:\.exe)?\s"), separator)
    for options, programs, separator in (
        (("u", "u ", "-user", "-proxy-user"), "curl|lftp", ":,"),
        (("-body",), "gh secret set", ""),
        (("-auth",), "https?|xh", ":"),
        (("p",), "mysql(?:dump|admin|sh)?|mariadb(?:-dump)?|sshpass|7za?", ""),
        (("p ",), r"mongo(?:sh|dump|restore|export|import)?|login|sshpass(?=\s$)|cqlsh|twine", ""),
        (("P", "P "), "sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip", ""),
        (("a ",), "redis-cli|valkey-cli|https?", ""),
        (("N ",), "ssh-keygen", ""),
        (("w ",), "ldap(?:search|add|modify|delete|whoami)", ""),
        (("U ",), "smbclient", "%"),
        (("b ", "-cookie"), "curl", ";"),
    )
    for option in options
}


def secrets_in_options(plain: str) -> Iterator[Secret]:
    for found in _OPTION.finditer(plain):
        option = found[1].rstrip(" =") if found[1].startswith("-") else found[1].lstrip("sSfLkvi")
        programs, separator = _PROGRAMS[option]
        command = _COMMAND_END.split(plain[max(0, found.start() - _LOOKBACK) : found.start()])[-1]
        if not programs.search(command) or not (value := _VALUE.match(plain, found.end())):
            continue
        start, end = value.span(value.lastindex or 0)
        if separator == ";":
            yield from cookies_in(plain, start, end)
            continue
        marks = [place for place in range(start, end) if plain[place] in separator]
        if separator and not marks:  # the program will ask for it
            continue
        if marks == [end - 1] and looks_random(plain[start:end]):  # an API key in the place of the user
            end -= 1
        elif marks:
            start = marks[0] + 1
        if is_given(plain[start:end]):
            yield Secret(start, end, "password")
