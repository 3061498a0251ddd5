"""Stream editors: `sed -i` and `perl -pi`."""

import re
from itertools import pairwise

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs
from anna_tui.tools.options import Arguments, arguments_of
from anna_tui.tools.shell import Command

_SLASHED = r"(?:[^/\\\n]++|\\.)*+"
_MARKED = r"(?:\\.|(?!(?P=mark)).)*+"
_INSTRUCTION = Regex(
    rf"""[\s;{{}}]*+ (?:/(?P<address>{_SLASHED})/I?|[\d$~]++)? (?P<range>,(?:/{_SLASHED}/|[\d$+]++))? [ {{]*+
    (?: s\{{(?P<braced_old>(?:[^{{}}\\]++|\\.|\{{[\d,]++\}})*+)\}}
        \s*+\{{(?P<braced_new>(?:[^}}\\]++|\\.)*+)\}}\w*+
      | s(?P<mark>[^\w\s\\{{])(?P<old>{_MARKED})(?P=mark)(?P<new>{_MARKED})(?P=mark)\w*+
      | (?P<verb>[aic])(?:\\\n?|\ ++)(?P<text>(?:[^\\\n]++|\\.)*+)
      | (?P<delete>d)\b )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = Regex(r"\\([QE]|\W|[nt])", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "Q": "", "E": ""}
_BACKUP_SUFFIX = Regex(r"(?:\.\w+|~)?")


def sed(command: Command) -> list[Change]:
    if not any(word.startswith("-") and "i" in word.lower() for word in command.words):
        return []  # nearly every sed only prints
    given = _sed_arguments(command)
    return _modified(command, *_script_and_files(given)) if given.has("-i", "--in-place") else []


def sed_diff(command: Command) -> str:
    """How what `sed` prints differs from what it reads."""
    return _diff(_script_and_files(_sed_arguments(command))[0])


def perl(command: Command) -> list[Change]:
    given = arguments_of(command.words[1:], "-e -E -M -I", suffixed="-i")
    if not given.has("-i"):
        return []
    return _modified(command, "\n".join(given.values("-e", "-E")), given.operands)


def substituted(pattern: str, replacement: str) -> str:
    """The diff of a regular expression and its replacement."""
    pattern = pattern.removeprefix("^")
    pattern = pattern if pattern.endswith("\\$") else pattern.removesuffix("$")
    return diffs.replaced(_plain(pattern), _plain(replacement))


def _sed_arguments(command: Command) -> Arguments:
    """The arguments of `sed`, less the backup suffix that BSD's `-i` takes as its next word."""
    words = [
        word
        for before, word in pairwise(command.words)
        if not (before.startswith("-") and before.endswith("i") and _BACKUP_SUFFIX.fullmatch(word))
    ]
    return arguments_of(words, "-e --expression -f --file", suffixed="-i")


def _script_and_files(given: Arguments) -> tuple[str, list[str]]:
    if given.has("-e", "--expression", "-f", "--file"):
        return "\n".join(given.values("-e", "--expression")), given.operands
    return "".join(given.operands[:1]), given.operands[1:]


def _modified(command: Command, script: str, files: list[str]) -> list[Change]:
    diff = _diff(script) or diffs.typed(command)
    return [Change(file, ChangeKind.MODIFY, diff) for file in command.files(files)]


def _diff(script: str) -> str:
    """The diff of the script's instructions, up to the first that is not understood."""
    hunks, position = [], 0
    while found := _INSTRUCTION.match(script, position):
        position = found.end()
        hunks.append(_hunk(found))
    return diffs.joined(hunks)


def _hunk(instruction: re.Match[str]) -> str:
    address = instruction["address"] or ""
    if instruction["verb"] == "c" or instruction["delete"]:
        return substituted(address, instruction["text"] or "")
    if instruction["verb"]:
        return diffs.added(_plain(instruction["text"]))
    old = instruction["old"] or instruction["braced_old"] or address
    return substituted(old, instruction["new"] or instruction["braced_new"] or "")


def _plain(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPES.get(found[1], found[1]), text)
