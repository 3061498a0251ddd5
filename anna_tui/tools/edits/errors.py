"""How shells and programs say that they did not do what they were asked."""

import re

from msgspec import Struct

from anna_tui.regexes import Regex
from anna_tui.tools.catalog import SHELL_PREFIX


def _any_line(*starts: str) -> Regex[str]:
    return Regex(rf"^(?:{'|'.join(starts)}).*", re.MULTILINE)


PATCH_FAILURE = _any_line(
    r"(?:Error: )?apply_patch verification failed|[Ii]nvalid patch|patch rejected|aborted by user",
    r"Failed to (?:find (?:expected|context)|(?:read|write|delete) file|apply patch)",
)

COMMIT_FAILURE = _any_line(
    r"nothing (?:added )?to commit|no changes added to commit|Aborting commit|Author identity",
    r"fatal: |error: (?:pathspec|gpg)|husky - |- hook id: ",
)

_BY_SHELL = _any_line(
    SHELL_PREFIX + r".*(?:[Nn]o such file|not found|ermission denied|can't cd|cannot create|a dir|no match)"
)
_BY_PROGRAM = {
    "apply_patch": PATCH_FAILURE,
    "cargo": _any_line(r"error: the (?:crate|dependency) .* could not be found"),
    "git": _any_line(
        r"fatal: |No local changes to save|No stash entries",
        r"error: (?:pathspec|patch failed|corrupt patch|No valid patches|unrecognized input)",
        r"error: (?:Your local changes|the following file|.*(?:does not apply|No such file))",
    ),
    "go": _any_line(r"go: .*(?:invalid version|unrecognized import|no matching versions|dial tcp)"),
    "node": _any_line(r"\[(?:eval|stdin)\]:\d"),
    "patch": _any_line(r"patch: \*|can't find file to patch|(\d++) out of \1 hunks? (?:FAILED|ignored)"),
    "perl": _any_line(r"Can't open |.{0,200} at -e line \d"),
    **{name: _any_line(rf"(?:\S{{0,20}}/|g)?{name}: ") for name in ("sed", "cp", "mv", "rm", "tee")},
    **dict.fromkeys(
        ("npm", "pnpm"), _any_line(r"npm (?:ERR!|error) code E(?!LIFE)|.?ERR_PNPM_(?:FETCH|NO_MATCH|ADDING)")
    ),
    **dict.fromkeys(
        ("pip", "pip3", "uv"),
        _any_line(r"ERROR: (?:No matching|Could not)|error: externally-managed|.{0,5}No solution found"),
    ),
}
_ABOUT_A_FILE = Regex(r"No such file|can't read|cannot (?:stat|remove)|Can't open|pathspec|saving rejects")
_WORD = Regex(r"[^\s'\"`:\u2018\u2019]+")


class Complaint(Struct, frozen=True):
    is_general: bool
    """It is about the command as a whole, and not about one of its files."""
    words: frozenset[str]


def complaint_by(program: str, output: str) -> Complaint:
    lines = [found[0] for found in _BY_PROGRAM[program].finditer(output)] if program in _BY_PROGRAM else []
    words = {word.rpartition("/")[2].removesuffix(".rej") for line in lines for word in _WORD.findall(line)}
    return Complaint(not all(map(_ABOUT_A_FILE.search, lines)), frozenset(words))


def missed_by_shell(output: str) -> set[str]:
    """The programs, folders, files and globs that the shell could not find or open."""
    return {
        part.strip().removeprefix("can't cd to ").removeprefix("cannot create ")
        for line in _BY_SHELL.findall(output)
        for part in line.split(": ")[1:]
    }
