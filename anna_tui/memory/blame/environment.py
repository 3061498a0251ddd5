"""Failures that come from the machine or the command, and not from the code."""

import re
from functools import lru_cache

from msgspec import Struct

from anna_tui.display import one_line
from anna_tui.model.checks import Failure
from anna_tui.model.pitfalls import Cause
from anna_tui.tools.mistakes.wordings import complaints_in


class Sign(Struct, frozen=True):
    cause: str
    pattern: str
    certain: bool = True
    """Whether no edit can cause it. An uncertain sign counts only when no edit is implicated."""
    at_start: bool = False
    """Whether it only counts before tests run. In a test's failure, the words come from the tested code."""


_WRONG_COMMAND = Sign(
    "the command was wrong, or was run from the wrong folder",
    r"file or directory not found|ERROR: not found:|unrecognized arguments|missing script|unknown option"
    r"|No test files found|No rule to make target|named files must be|directory not found|\bcd:[ \d]"
    r"|cannot find main module|go\.mod file not found|does not contain main module|no Go files in"
    r"|could not find `Cargo\.toml`|flag provided but not defined|no (?:test|bin|example) target named"
    r"|did not match any packages|No projects matched the filters",
    at_start=True,
)
_MISUSES = (Cause.SUBCOMMAND, Cause.SCRIPT, Cause.OPTION, Cause.ARGUMENTS, Cause.LIBRARY, Cause.MANIFEST)
_SIGNS = (
    Sign("a sandbox denied it access", r"operation not permitted|read-only file system|\bEPERM\b"),
    Sign("Docker could not be reached", r"docker\.sock|docker daemon|valid docker environment"),
    Sign("the machine ran out of room", r"no space left|too many open files|cannot allocate memory"),
    Sign(
        "the network could not be reached",
        r"network is unreachable|no such host|could not resolve host|name resolution|\bEAI_AGAIN\b",
    ),
    Sign(
        "the toolchain is missing or mismatched",
        r"command not found|: \d{1,4}: [\w.-]{1,40}: not found|does not match go tool version"
        r"|requires go >=|No module named '?pytest\b|Failed to spawn|JAVA_HOME|toolchain not available"
        r"|exec format error",
        at_start=True,
    ),
    _WRONG_COMMAND,
    Sign("a program is not installed", r"command not found|executable file not found", certain=False),
    Sign("it was denied access", r"permission denied|\bEACCES\b", certain=False),
    Sign("a port was taken", r"address already in use|\bEADDRINUSE\b", certain=False),
    Sign("a service was not running", r"connection refused|\bECONNREFUSED\b", certain=False),
    Sign(
        "a dependency is not installed",
        r"No module named|Cannot find (?:module|package)|missing dependency|cannot load such file"
        r"|Could not resolve dependencies|missing go\.sum entry|Unchecked dependencies",
        certain=False,
    ),
)


@lru_cache(maxsize=256)  # a failure is asked about again at each later run
def sign_in(failure: Failure) -> tuple[Sign, str] | None:
    """The first sign of an environment problem in a failure, with the words that show it."""
    for sign in _SIGNS:
        if not (sign.at_start and failure.name) and (found := re.search(sign.pattern, failure.text, re.I)):
            return sign, found[0]
    if failure.name or failure.file:  # compilers and tested programs complain of arguments too
        return None
    misuses = (
        each for each in complaints_in(failure.text) if each.cause in _MISUSES or each.cause.is_of_shell
    )
    return next(((_WRONG_COMMAND, one_line(each.line, 80)) for each in misuses), None)


def is_wrong_command(failure: Failure) -> bool:
    return bool((found := sign_in(failure)) and found[0] is _WRONG_COMMAND)


def is_surely_environment(failure: Failure) -> bool:
    return bool((found := sign_in(failure)) and found[0].certain)
