"""A command's options and operands, as `getopt` would read them."""

import re
from collections.abc import Sequence

from msgspec import Struct

from anna_tui.tools.shell import Command

_COMPUTED = re.compile(r"\{\}|\$\{?[\w@]++\}?|\$\(.*\)|`.*", re.DOTALL)


class Arguments(Struct, frozen=True):
    options: list[tuple[str, str]]
    """Each name with its dashes, and its value if it has one."""
    operands: list[str]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def value(self, *names: str) -> str:
        return next(reversed(self.values(*names)), "")


def arguments_of(words: Sequence[str], valued: str = "", suffixed: str = "") -> Arguments:
    """`valued` lists the options that take a value. Those in `suffixed` take only one that is attached."""
    found, takes_value, rest = Arguments([], []), valued.split(), iter(words)
    for word in rest:
        if word == "--":
            found.operands.extend(rest)
        elif word.startswith("--") or word in takes_value:
            name, equals, value = word.partition("=")
            found.options.append((name, next(rest, "") if name in takes_value and not equals else value))
        elif word.startswith("-") and word != "-":
            for index, letter in enumerate(word[1:], 2):
                if (name := "-" + letter) in takes_value or name == suffixed:
                    found.options.append((name, word[index:] or ("" if name == suffixed else next(rest, ""))))
                    break
                found.options.append((name, ""))
        else:
            found.operands.append(word)
    return found


def files_named(command: Command, operands: Sequence[str]) -> list[str]:
    """The command's folder stands for files that are only named when it runs."""
    return [command.path("." if _COMPUTED.fullmatch(word) else word) for word in operands or ["."] if word]
