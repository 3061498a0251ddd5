"""A command's options and operands, as `getopt` would read them."""

from collections.abc import Sequence

from msgspec import Struct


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


def arguments_of(
    words: Sequence[str], valued: str = "", *, suffixed: str = "", leading: bool = False, whole: bool = False
) -> Arguments:
    """Tell options from operands. `valued` lists the options that take a value, separated by spaces.

    `suffixed` is an option whose value counts only when attached, as in `sed -i.bak`. With `leading`, the
    options end at the first operand. With `whole`, `-run` is one option and not three, and options go on
    after `--`: test runners hand those to the tests.
    """
    found, takes_value, rest = Arguments([], []), valued.split(), iter(words)
    for word in rest:
        if word == "--" and not whole:
            found.operands.extend(rest)
        elif not word.startswith("-") or word == "-":
            found.operands.append(word)
            if leading:
                found.operands.extend(rest)
        elif whole or word.startswith("--") or word in takes_value:
            name, equals, value = word.partition("=")
            found.options.append((name, next(rest, "") if name in takes_value and not equals else value))
        else:
            for index, letter in enumerate(word[1:], 2):
                if (name := "-" + letter) in takes_value or name == suffixed:
                    found.options.append((name, word[index:] or ("" if name == suffixed else next(rest, ""))))
                    break
                found.options.append((name, ""))
    return found
