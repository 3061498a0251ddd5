"""A plan that an agent wrote out in Markdown, and did not keep with a tool."""

import re
from collections.abc import Iterator, Sequence

from anna_tui.display import one_line
from anna_tui.memory.text.statements import prose_of
from anna_tui.model.states import PlanStep, PlanStepStatus
from anna_tui.regexes import Regex

_LEAST_STEPS, _LONGEST_STEP = 2, 160
_STEP_HEADING = Regex(r"#{1,4} +(?:(?:step|phase|task) \d+[.:)]? |\d+[.)] )[-—– ]*+(.+)", re.IGNORECASE)  # noqa: RUF001
_ITEM = Regex(r"(?:\d+[.)] ++|[-*] +(?=\[[ x]\]))(?:\[(?P<tick>[ x])\] ++)?(?P<text>.+)", re.IGNORECASE)
_TITLED_AS_PLAN = Regex(r"^#.*\bplan\b|\bplan\W{0,3}:\W{0,3}$", re.IGNORECASE | re.MULTILINE)
# Most numbered lists are findings, options or a report. A plan is announced as one.
_ANNOUNCEMENT = Regex(
    r"(?<!test )\bplan\b[^.?!]{0,60}$|^\W*(?:next steps|to[- ]?do|remaining (?:steps|work))\W*$"
    r"|\b(?:I['’]ll|I will|I['’]m going to|let me)\b[^.?!]{0,80}:\W*$",  # noqa: RUF001
    re.IGNORECASE,
)
_EXPLAINING = Regex(r"\b(?:explain|summari[sz]e|recap|walk (?:you )?through|describe)\b", re.IGNORECASE)


def steps_in(text: str) -> list[PlanStep]:
    """The steps of the plan in a text: its numbered headings, or else the last list announced as a plan."""
    prose = prose_of(text).replace("**", "")
    lines = [line.rstrip() for line in prose.splitlines() if line.strip()]
    headed = [_step(found[1]) for found in map(_STEP_HEADING.fullmatch, lines) if found]
    candidates = [*_announced_lists(lines), headed if _TITLED_AS_PLAN.search(prose) else []]
    return next((steps for steps in reversed(candidates) if len(steps) >= _LEAST_STEPS), [])


def _announced_lists(lines: Sequence[str]) -> Iterator[list[PlanStep]]:
    for at, line in enumerate(lines):
        if not _ITEM.match(line) and _ANNOUNCEMENT.search(line) and not _EXPLAINING.search(line):
            yield list(_items(lines[at + 1 :]))


def _items(lines: Sequence[str]) -> Iterator[PlanStep]:
    """The outer items of the list with which the lines begin."""
    for line in lines:
        if item := _ITEM.fullmatch(line):
            yield _step(item["text"], is_done=item["tick"] in ("x", "X"))
        elif not line.startswith((" ", "\t", "- ")):
            return


def _step(text: str, *, is_done: bool = False) -> PlanStep:
    return PlanStep(one_line(text, _LONGEST_STEP), PlanStepStatus.DONE if is_done else PlanStepStatus.PENDING)
