"""Many records at once: breakages as a tree of consequences, and the short lists of panes."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from anna_tui.display import day, plural
from anna_tui.memory.pitfalls import cause_of
from anna_tui.memory.text import phrases
from anna_tui.memory.text.diffs import is_test_file
from anna_tui.model.breakages import Breakage, EditRef, Verdict
from anna_tui.model.changes import WHOLE_TREE
from anna_tui.model.findings import Line, Tone
from anna_tui.model.pitfalls import Pitfall
from anna_tui.render.memory import breakage_line
from anna_tui.render.proofs import conclusion

_HEADINGS = ("Broke", "Changed the test", "Fixed", "Ran into")
_Branch = list[Line]
"""A line, and those that hang from it."""


def consequences(breakages: Sequence[Breakage], only_agent: str | None) -> Iterator[Line]:
    """A tree by agent: what it broke, what it fixed, and what it merely ran into. Open ones come first."""
    groups: dict[str, dict[str, list[_Branch]]] = {}

    def add(agent: str, heading: str, breakage: Breakage) -> None:
        groups.setdefault(agent, {name: [] for name in _HEADINGS})[heading].append(_branch(breakage))

    for breakage in sorted(breakages, key=lambda each: bool(each.ending)):
        culprit, edits = breakage.culprit, breakage.repair.fixes
        broken_by = culprit.origin.agent if culprit and breakage.verdict is Verdict.BROKE else None
        ended_by = edits[-1].origin.agent if edits else None
        if broken_by:
            add(broken_by, "Broke", breakage)
        if breakage.is_green_by_test_change and ended_by and ended_by != broken_by:
            add(ended_by, "Changed the test", breakage)
        elif breakage.honest_fixes and ended_by and ended_by != broken_by:
            add(ended_by, "Fixed", breakage)
        elif not broken_by:
            add(breakage.span.red.origin.agent, "Ran into", breakage)
    for agent in sorted(agent for agent in groups if only_agent in (None, agent)):
        yield Line(agent, Tone.HEADING)
        yield from _as_tree(
            [[Line(f"{name} ({len(each)})"), *_as_tree(each)] for name, each in groups[agent].items() if each]
        )


def still_open(open_breakages: Sequence[Breakage], *, with_errors: bool = False) -> Iterator[Line]:
    for breakage in open_breakages:
        label = phrases.VERDICTS[breakage.verdict].upper()
        yield breakage_line(breakage, f"{label}  {phrases.what_failed(breakage)}")
        attempts = len(breakage.repair.attempts)
        tried = f"; {plural(attempts, 'failed attempt')}" if attempts else ""
        cause = _cause(breakage)
        text = cause.text if breakage.culprit else phrases.reasoning(breakage)
        yield replace(cause, text=f"  {text.removesuffix('.') if tried else text}{tried}")
        if (proof := breakage.proof) and not breakage.is_proved and proof.because not in text:
            yield breakage_line(breakage, f"  {conclusion(proof)}", Tone.DIM)
        if with_errors and (said := phrases.symptom(breakage)):
            yield breakage_line(breakage, f"  {said}", Tone.DIM)


def endings(breakages: Sequence[Breakage]) -> Iterator[Line]:
    """Which of the breakages an edit has ended, and whether that was a fix."""
    for breakage in breakages:
        if breakage.is_green_by_test_change:
            yield breakage_line(
                breakage, f"TEST CHANGED  {phrases.what_failed(breakage)}: {phrases.status(breakage)}"
            )
        elif breakage.honest_fixes:
            edit, besides = _main_edit(breakage.honest_fixes)
            made = phrases.turn_or_author(edit.origin)
            text = f"FIXED  {phrases.what_failed(breakage)}, by the edit {made}{besides}"
            yield Line(text, Tone.GOOD, edit.origin, breakage.id)


def short_pitfall(pitfall: Pitfall) -> Iterator[Line]:
    """An active pitfall for a pane, where keys stand in for its id."""
    lead = pitfall.latest, pitfall.id
    yield Line(f"{cause_of(pitfall)} ({plural(pitfall.sessions, 'session')})", Tone.WARNING, *lead)
    if pitfall.instead:
        yield Line(f"  Worked instead: {pitfall.instead}", Tone.DIM, *lead)


def section(heading: str, lines: Sequence[Line]) -> list[Line]:
    indented = [replace(line, text=f"  {line.text}") for line in lines]
    return [Line(heading, Tone.HEADING), *indented] if lines else []


def _branch(breakage: Breakage) -> _Branch:
    status = phrases.status(breakage).replace("open", "OPEN", 1)
    lines = [breakage_line(breakage, f"{phrases.what_failed(breakage)}: {status}"), _cause(breakage)]
    if breakage.ending and (edits := breakage.repair.fixes):
        label = "fix" if breakage.honest_fixes else "ended by"
        edit, besides = _main_edit(edits)
        lines.append(Line(f"{label}: {_where(edit)}{besides}", Tone.DIM, edit.origin, breakage.id))
    return lines


def _main_edit(edits: Sequence[EditRef]) -> tuple[EditRef, str]:
    """The latest edit outside the tests, if there is one, and a remark if the tests changed with it."""
    of_code = [edit for edit in edits if not is_test_file(edit.file)] or edits
    return of_code[-1], "; tests were edited too" if len(of_code) < len(edits) else ""


def _cause(breakage: Breakage) -> Line:
    if not (culprit := breakage.culprit):
        return breakage_line(breakage, f"{breakage.verdict}: {phrases.reasoning(breakage)}", Tone.DIM)
    lead = "cause:" if breakage.verdict is Verdict.BROKE else "new in"
    proved = " (proved)" if breakage.is_proved else ""
    return Line(f"{lead} {_where(culprit)}{proved}", Tone.DIM, culprit.origin, breakage.id)


def _where(edit: EditRef) -> str:
    place = "the whole tree" if edit.file == WHOLE_TREE else "/".join(edit.file.split("/")[-2:])
    made = f"turn {edit.origin.turn}" if edit.origin.is_of_agent else phrases.by_whom(edit.origin)
    return f"{place}, {made}, {day(edit.origin.at)}"


def _as_tree(branches: Sequence[_Branch]) -> Iterator[Line]:
    for branch in branches:
        first, rest = ("└ ", "  ") if branch is branches[-1] else ("├ ", "│ ")
        for place, line in enumerate(branch):
            yield replace(line, text=(rest if place else first) + line.text)
