"""Whether a command is one that a rule names."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec import Struct

from anna_tui.regexes import Regex
from anna_tui.tools.edits.git import subcommand
from anna_tui.tools.shell import Command, words_of
from anna_tui.tools.wrappers import program_of

_DOES_NOTHING = frozenset(("--help", "--version", "--dry-run", "--collect-only"))
_OPTIONAL_RUN = ("npm", "pnpm", "yarn", "bun", "mise")
_PIP = Regex(r"pip[\d.]*")
_OPTION = Regex(r"--?[A-Za-z\d][\w-]*+(?:=.*)?", re.DOTALL)
_LETTERS = Regex(r"-[A-Za-z]{2,5}")
_TAKES_TEXT = Regex(r"-[A-Za-z]{0,4}m|--(?:message|title|body|grep)")
_SYNONYMS = {
    "rm": {"--recursive": "-r", "-R": "-r", "--force": "-f"},
    "git push": {"--force": "-f", "--delete": "-d", "-n": "--dry-run"},
    "git commit": {"--no-verify": "-n", "--all": "-a"},
    "git add": {"--all": "-A", "--force": "-f"},
    "git clean": {"--force": "-f", "-n": "--dry-run"},
    "git checkout": {"--force": "-f"},
    "npm install": {"--global": "-g"},
}
_VALUED_LETTERS = {"git commit": "mFCcStu", "git push": "o"}
"""The short options whose value can follow without a space, so that `-uno` has no `-n`."""
_ONLY_READS = {"git stash": ("list", "show")}
_VERBS = {"npm i": "install", "npm t": "test", "pnpm i": "install", "pnpm t": "test"}


class _Operand(Struct, frozen=True):
    word: str
    may_be_value: bool
    """It follows an option, and nothing says whether that takes a value."""


class _Form(Struct, frozen=True):
    """A command without what is only a matter of spelling."""

    program: str
    operands: list[_Operand]
    options: frozenset[str]


def is_named_by(pattern: str, words: Sequence[str]) -> bool:
    """Whether a command has the pattern's program, begins with its operands, and has its options anywhere."""
    wanted = _pattern(pattern)
    if not (words and fnmatchcase(_program(words[0]), wanted.program)):
        return False
    given = _form(words)
    if (given.options - wanted.options) & _DOES_NOTHING or not wanted.options <= given.options:
        return False
    names = [each.word for each in wanted.operands]
    if len(names) == 1 and _only_reads(given):
        return False
    return _begins(given.operands, names) or _begins(_without_run(given), names)


def _only_reads(form: _Form) -> bool:
    """Whether it only looks at what its verb otherwise changes."""
    verb, action, *_ = *(each.word for each in form.operands), "", ""
    return action in _ONLY_READS.get(f"{form.program} {verb}", ()) and not form.operands[1].may_be_value


@lru_cache(maxsize=256)
def _pattern(pattern: str) -> _Form:
    form = _form(words_of(pattern) or [""], is_pattern=True)
    return _Form(form.program, _without_run(form), form.options)


def _program(word: str) -> str:
    return "pip" if _PIP.fullmatch(program := program_of(word)) else program


def _form(words: Sequence[str], *, is_pattern: bool = False) -> _Form:
    program, rest = _program(words[0]), list(words[1:])
    if program == "git":  # its own options are known, so its verb is certain
        rest = subcommand(Command("", list(words))).words or rest
    operands, options, previous = list[_Operand](), set[str](), ""
    valued = _VALUED_LETTERS.get(" ".join([program, *rest[:1]]), "")
    for at, word in enumerate(rest):
        if word == "--":
            options.add(word)
            operands += [_Operand(_plain(each), False) for each in rest[at + 1 :]]
            break
        if _OPTION.fullmatch(word) and not _TAKES_TEXT.fullmatch(previous):
            option = _without_value(word, valued)
            options |= _spellings(option, is_pattern)
            previous = word if option == word else ""
            if option != word:
                operands.append(_Operand(word.removeprefix(option), True))
        else:
            operands.append(_Operand(_plain(word), bool(previous) and "=" not in previous))
            previous = ""
    if operands and (verb := _VERBS.get(f"{program} {operands[0].word}")):
        operands[0] = _Operand(verb, False)
    synonyms = _SYNONYMS.get(program) or (operands and _SYNONYMS.get(f"{program} {operands[0].word}")) or {}
    return _Form(program, operands, frozenset(synonyms.get(each, each) for each in options))


def _without_value(word: str, valued: str) -> str:
    """Short options up to the first that takes a value: `-am` of `-amdone`."""
    ends = (at + 1 for at, letter in enumerate(word) if letter in valued)
    return word if word.startswith("--") else word[: next(ends, None)]


def _spellings(option: str, is_pattern: bool) -> set[str]:
    """What an option stands for: `-rf` for `-r` and `-f`, and `--force=yes` also for `--force`."""
    if _LETTERS.fullmatch(option):
        return {f"-{letter}" for letter in option[1:]}
    name = option.partition("=")[0]
    return {option} if is_pattern or option == "--dry-run=none" else {option, name}


def _plain(operand: str) -> str:
    return operand.removeprefix("./").rstrip("/") or operand[:1]


def _without_run(form: _Form) -> list[_Operand]:
    """Its operands as in `npm test`, if they are as in `npm run test`."""
    has_run = form.program in _OPTIONAL_RUN and len(form.operands) > 1 and form.operands[0].word == "run"
    return form.operands[1:] if has_run else form.operands


def _begins(operands: Sequence[_Operand], wanted: Sequence[str]) -> bool:
    matched = {0}  # how many of the wanted words may have been seen
    for operand in operands:
        if len(wanted) in matched or not matched:
            break
        further = {at + 1 for at in matched if fnmatchcase(operand.word, wanted[at])}
        matched = further | matched if operand.may_be_value else further
    return len(wanted) in matched
