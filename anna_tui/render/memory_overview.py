"""Many breakages at once: as a tree of consequences, and as short lists."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from anna_tui.display import day, plural
from anna_tui.memory.text import phrases
from anna_tui.model.breakages import Breakage, EditRef, Verdict
from anna_tui.model.findings import Line, Tone
from anna_tui.render.memory import breakage_line

_Branch = list[Line]
"""A line, and those that hang from it."""


def consequences(breakages: Sequence[Breakage], only_agent: str | None) -> Iterator[Line]:
    """A tree by agent: what it broke, what it fixed, and what it merely ran into. Open ones come first."""
    groups: dict[str, dict[str, list[_Branch]]] = {}

    def add(agent: str, heading: str, branch: _Branch) -> None:
        groups.setdefault(agent, {"Broke": [], "Fixed": [], "Ran into": []})[heading].append(branch)

    for breakage in sorted(breakages, key=lambda each: bool(each.ending)):
        culprit, fixes = breakage.culprit, breakage.honest_fixes
        if culprit and breakage.verdict is Verdict.BROKE:
            add(culprit.origin.agent, "Broke", _caused(breakage))
        elif not fixes:
            add(breakage.span.red.origin.agent, "Ran into", _caused(breakage))
        if fixes:
            add(fixes[-1].origin.agent, "Fixed", _fixed(breakage))
    for agent in sorted(agent for agent in groups if only_agent in (None, agent)):
        yield Line(agent, Tone.HEADING)
        yield from _as_tree(
            [[Line(f"{name} ({len(each)})"), *_as_tree(each)] for name, each in groups[agent].items() if each]
        )


def still_open(open_breakages: Sequence[Breakage]) -> Iterator[Line]:
    for breakage in open_breakages:
        label = phrases.VERDICTS[breakage.verdict].upper()
        yield breakage_line(breakage, f"{label}  {phrases.what_failed(breakage)}")
        attempts = len(breakage.repair.attempts)
        tried = f"; {plural(attempts, 'failed attempt')}" if attempts else ""
        cause = _cause(breakage)
        text = cause.text if breakage.culprit else phrases.reasoning(breakage)
        yield replace(cause, text=f"  {text.removesuffix('.') if tried else text}{tried}")


def fixes(breakages: Sequence[Breakage]) -> Iterator[Line]:
    for breakage in breakages:
        if breakage.ending and breakage.honest_fixes:
            at = breakage.honest_fixes[-1].origin
            text = f"FIXED  {phrases.what_failed(breakage)}, by the edit at turn {at.turn}"
            yield Line(text, Tone.GOOD, at, breakage.id)


def _caused(breakage: Breakage) -> _Branch:
    status = phrases.status(breakage).replace("open", "OPEN", 1)
    return [breakage_line(breakage, f"{phrases.what_failed(breakage)}: {status}"), _cause(breakage)]


def _cause(breakage: Breakage) -> Line:
    if not (culprit := breakage.culprit):
        return breakage_line(breakage, f"{breakage.verdict}: {phrases.reasoning(breakage)}", Tone.DIM)
    lead = "cause:" if breakage.verdict is Verdict.BROKE else "new in"
    return Line(f"{lead} {_where(culprit)}", Tone.DIM, culprit.origin, breakage.id)


def _fixed(breakage: Breakage) -> _Branch:
    fix, is_new = breakage.honest_fixes[-1], breakage.verdict is Verdict.NEW_TEST
    head = f"{phrases.what_failed(breakage)}{' (new)' if is_new else ''}: {phrases.status(breakage)}"
    return [
        Line(head, Tone.GOOD, fix.origin, breakage.id),
        Line(f"fix: {_where(fix)}", Tone.DIM, fix.origin, breakage.id),
    ]


def _where(edit: EditRef) -> str:
    return f"{'/'.join(edit.file.split('/')[-2:])}, turn {edit.origin.turn}, {day(edit.origin.at)}"


def _as_tree(branches: Sequence[_Branch]) -> Iterator[Line]:
    for branch in branches:
        first, rest = ("└ ", "  ") if branch is branches[-1] else ("├ ", "│ ")
        for place, line in enumerate(branch):
            yield replace(line, text=(rest if place else first) + line.text)
