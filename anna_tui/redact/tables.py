"""Finds the secrets in a table's columns, as database clients print them and CSV files hold them."""

import re
from collections.abc import Iterator

from anna_tui.redact.names import NameKind, kind_of_name
from anna_tui.redact.placeholders import Secret
from anna_tui.redact.verdicts import Syntax, is_secret
from anna_tui.regexes import Regex

HEADINGS = ("password", "secret", "token", "key")
_ENDS_OF_HEADINGS = {word: Regex(rf"{word}(?:[ ]{{0,80}}+[|\t\r\n]|,\w)") for word in HEADINGS}
_MARGIN = r"""(?:[ ]{0,8}+\d{1,6}+\t|\{"output":")?+"""  # a line number, or the start of wrapped output
_HEADER = Regex(rf"{_MARGIN}(?P<cells>[\w ]*+(?P<separator>[|\t]|,(?! ))(?:[\w ]|(?P=separator))*+)\r?\n")
_ROW = Regex(rf"{_MARGIN}(?P<cells>[^\n]{{1,2000}}+)\n?")
_RULE = Regex(r"[ |:+=-]++\r?")
_LONGEST_HEADER = 400  # characters


def secrets_in_tables(plain: str, lower: str, keywords: set[str]) -> Iterator[Secret]:
    """The cells under a secret's heading. `lower` is `plain` in lower case, and has the `keywords`."""
    for pattern in [pattern for word, pattern in _ENDS_OF_HEADINGS.items() if word in keywords]:
        position = 0
        while heading := pattern.search(lower, position):
            position = heading.end()
            earliest = max(0, heading.start() - _LONGEST_HEADER)
            start = max(earliest, plain.rfind("\n", earliest, heading.start()) + 1)
            if header := _HEADER.match(plain, start, start + _LONGEST_HEADER):
                position = max(position, header.end())
                for row in _rows_under(header):
                    position = max(position, row.end())
                    yield from _secrets_in_row(header, row)


def _rows_under(header: re.Match[str]) -> Iterator[re.Match[str]]:
    separator, position = header["separator"], header.end()
    while row := _ROW.match(header.string, position):
        position = row.end()
        if _RULE.fullmatch(row["cells"]):
            continue
        if row["cells"].count(separator) != header["cells"].count(separator):
            return
        yield row


def _secrets_in_row(header: re.Match[str], row: re.Match[str]) -> Iterator[Secret]:
    separator, start = header["separator"], row.start("cells")
    for heading, cell in zip(header["cells"].split(separator), row["cells"].split(separator), strict=True):
        name, value = heading.strip(), cell.strip(' \r"')
        kind = kind_of_name(name)
        # Judged as code is, since a table in a manual lists the names of variables.
        if kind in (NameKind.PASSWORD, NameKind.SECRET, NameKind.TOKEN) and is_secret(
            name, kind, value, Syntax.CODE, may_be_code=True
        ):
            at = start + cell.index(value)
            yield Secret(at, at + len(value), "password" if kind is NameKind.PASSWORD else "secret")
        start += len(cell) + len(separator)
