"""Pitfalls, as lines and as JSON."""

from collections.abc import Iterator, Sequence

from anna_tui.display import day, plural, timestamp
from anna_tui.jsonio import Json
from anna_tui.memory.pitfalls import cause_of
from anna_tui.model.findings import Line, Tone
from anna_tui.model.pitfalls import Pitfall, Standing

_STANDINGS = {
    Standing.ACTIVE: "",
    Standing.ONCE: "Met once: ",
    Standing.LAPSED: "Works now: ",
    Standing.DISMISSED: "Dismissed: ",
}


def pitfall_lines(pitfall: Pitfall) -> Iterator[Line]:
    """Each line leads to the latest failure, and carries the pitfall's id."""
    tone = Tone.WARNING if pitfall.standing is Standing.ACTIVE else Tone.DIM
    lead = pitfall.latest, pitfall.id
    yield Line(f"{_STANDINGS[pitfall.standing]}{cause_of(pitfall)}  [{pitfall.id}]", tone, *lead)
    if pitfall.instead:
        yield Line(f"  Worked instead: {pitfall.instead}", Tone.PLAIN, *lead)
    seen = f"{plural(pitfall.failures, 'time')} in {plural(pitfall.sessions, 'session')}"
    repeats = f"; {_repeats([pitfall])}" if pitfall.told_at else ""
    yield Line(f"  {seen}, last on {day(pitfall.latest.at)}{repeats}", Tone.DIM, *lead)


def repeats_line(pitfalls: Sequence[Pitfall]) -> Line:
    return Line(f"Pitfalls: {_repeats(pitfalls)}")


def pitfall_record(pitfall: Pitfall) -> Json:
    mistake = pitfall.mistake
    return {
        "id": pitfall.id,
        "command": f"{mistake.command} {mistake.word}" if mistake.word.startswith("-") else mistake.command,
        "kind": mistake.cause,
        "cause": cause_of(pitfall),
        "instead": pitfall.instead,
        "standing": pitfall.standing,
        "sessions": pitfall.sessions,
        "failures": pitfall.failures,
        "agents": pitfall.agents,
        "last_seen": timestamp(pitfall.latest.at),
        "block_id": pitfall.latest.block_id,
        "first_told": timestamp(pitfall.told_at) if pitfall.told_at else None,
        "repeats_before": pitfall.repeats_before,
        "repeats_after": pitfall.repeats_after,
    }


def _repeats(pitfalls: Sequence[Pitfall]) -> str:
    before = plural(sum(each.repeats_before for each in pitfalls), "repeat")
    if all(each.told_at is None for each in pitfalls):
        return f"{before}, and no agent told yet"
    return f"{before} before agents were told, {sum(each.repeats_after for each in pitfalls)} since"
