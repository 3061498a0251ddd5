"""The steps that a manager of git hooks lists, each with how it ended and what it printed."""

import re
from collections.abc import Sequence
from textwrap import dedent

from msgspec import Struct

from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import matches, sections

_DOTTED = Regex(r"(\S.{0,200}?)\.{3,}+(?:\([^)]*+\))?(Passed|Failed|Skipped)$")
_DOTTED_END = Regex(r"error: failed to push|\[\S++ [0-9a-f]{7,}+\] ")
_BOOKKEEPING = Regex(r"- (?:hook id|exit code|duration|description): ")
_LEFTHOOK_BANNER = Regex(r".{0,12}lefthook ++v\d")
_LEFTHOOK_SUMMARY = Regex(r"summary: \(done in |[✓✗] \d++ (?:failed|passed) · ")
_LEFTHOOK_HEADING = Regex(r"[┃│] ++(.+?)(?: ❯| › exit status \d++)?$")  # noqa: RUF001
_LEFTHOOK_RULE = Regex(r" *+─{10}")
_LEFTHOOK_RESULT = Regex(r" *+(✔\ufe0f?|✓|🥊|✗) ++(.*?\S)(?: \([\d.]++ seconds\)| ++· [\d.]++\w++|: .*)?$")
_STAGED_START = Regex(r"(?:\[[A-Z]++\]|\S) Running tasks for staged files")
_STAGED_END = Regex(r"(?:\[COMPLETED\]|\[SUCCESS\]|✔) (?:Applying modifications|Staging changes)")
_STAGED_FAILED = Regex(r"(?:\[FAILED\]|✖) (.+) \[(?:FAILED|ENOENT)\]$")
_STAGED_OUTPUT = Regex(r"✖ (.+):$")
_HUSKY = Regex(r"husky - ")


class HookStep(Struct, frozen=True):
    name: str
    is_red: bool
    lines: Sequence[str] = ()


def steps_in(lines: Sequence[str]) -> tuple[str, list[HookStep]]:
    """The manager's name, and the steps that ran. lint-staged has no name here, as it runs under another."""
    for manager, read in (("lefthook", _lefthook), ("pre-commit", _pre_commit), ("", _lint_staged)):
        if steps := read(lines):
            return manager, steps
    return "", []


def _pre_commit(lines: Sequence[str]) -> list[HookStep]:
    """The steps of pre-commit, or of prek, which prints the same."""
    return [
        HookStep(
            step[1], step[2] == "Failed", _dedented([each for each in body if not _BOOKKEEPING.match(each)])
        )
        for step, body in sections(lines, _DOTTED, _DOTTED_END)
        if step[2] != "Skipped"
    ]


def _lefthook(lines: Sequence[str]) -> list[HookStep]:
    # A step's heading may continue the last line of the step before it.
    parted = [part for line in lines for part in re.split(r"(?<=\d)(?=┃)", line)]
    outputs = {step[1]: _dedented(body) for step, body in sections(parted, _LEFTHOOK_HEADING, _LEFTHOOK_RULE)}
    return [
        HookStep(step[2], step[1] in "🥊✗", outputs.get(step[2], ()))
        for _, body in sections(lines, _LEFTHOOK_SUMMARY, _LEFTHOOK_BANNER)
        for step in matches(_LEFTHOOK_RESULT, body)
    ]


def _lint_staged(lines: Sequence[str]) -> list[HookStep]:
    outputs = {step[1]: body for step, body in sections(lines, _STAGED_OUTPUT, _HUSKY)}
    if failed := dict.fromkeys(step[1] for step in matches(_STAGED_FAILED, lines)):
        return [HookStep(name, True, outputs.get(name, ())) for name in failed]
    is_done = matches(_STAGED_START, lines) and matches(_STAGED_END, lines)
    return [HookStep("lint-staged", False)] if is_done else []


def _dedented(lines: Sequence[str]) -> list[str]:
    own = [line for line in lines if line.startswith("- files were modified")]  # never indented
    return own + dedent("\n".join(line for line in lines if line not in own)).split("\n")
