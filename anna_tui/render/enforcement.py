"""How a rule is enforced, and what it would have refused, as lines and as JSON."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from anna_tui.display import day, one_line, plural, timestamp
from anna_tui.jsonio import Json
from anna_tui.memory.rules.offers import offer_for
from anna_tui.model.decisions import Decision, DecisionState, DecisionType, Enforcement
from anna_tui.model.enforcement import Breach, Clause, PastBreach, RulePreview
from anna_tui.model.findings import Line, Tone


def terms_of(enforcement: Enforcement) -> str:
    return ", ".join(f"{clause} `{each}`" for clause, given in asdict(enforcement).items() for each in given)


def offer_of(rule: Decision) -> Enforcement | None:
    """What the words of a current rule plainly ask for, unless it is enforced already."""
    is_current = rule.state in (DecisionState.PROPOSED, DecisionState.ACTIVE)
    is_open = rule.type is DecisionType.RULE and is_current and not rule.enforced
    return offer_for(rule.text) if is_open else None


def offer_lines(rule: Decision, indent: str = "") -> Iterator[Line]:
    if offer := offer_of(rule):
        yield Line(f"{indent}Can be enforced: {terms_of(offer)}", about=rule.id)


def enforcement_lines(rule: Decision) -> Iterator[Line]:
    if rule.enforced:
        yield Line(f"  Enforced: {terms_of(rule.enforced)}", about=rule.id)
    yield from offer_lines(rule, "  ")


def preview_lines(preview: RulePreview, most: int | None = None) -> Iterator[Line]:
    enforcement, sessions = preview.enforcement, plural(preview.sessions, "session")
    stops = [each for each in preview.breaches if each.breach.clause is Clause.REQUIRE]
    calls = [each for each in preview.breaches if each.breach.clause is not Clause.REQUIRE]
    if not preview.calls:
        yield Line("The project has no calls on record to try it on.")
    if preview.calls and (enforcement.protect or enforcement.forbid):
        share = f"{_count(calls)} of {plural(preview.calls, 'call')}"
        yield Line(f"In {sessions}, it would have refused {share}.", Tone.HEADING)
        yield from _listed(calls, most)
    if preview.calls and enforcement.require:
        share = f"{_count(stops)} of {plural(preview.turns_with_edits, 'turn')} with edits"
        yield Line(f"In {sessions}, it would have sent the agent back in {share}.", Tone.HEADING)
        yield from _listed(stops, most)
    for glob in preview.unmatched:
        yield Line(f"No file matches {glob} now.", Tone.WARNING)


def preview_record(preview: RulePreview) -> Json:
    return {
        "enforced": asdict(preview.enforcement),
        "sessions": preview.sessions,
        "calls": preview.calls,
        "turns_with_edits": preview.turns_with_edits if preview.enforcement.require else None,
        "refused": [
            asdict(each.breach)
            | {"session_id": each.session_id, "block_id": each.block_id, "call_id": each.call_id}
            | {"at": timestamp(each.at)}
            for each in preview.breaches
        ],
        "unmatched": preview.unmatched,
    }


def _count(breaches: Sequence[PastBreach]) -> str:
    return f"{len(breaches):,}" if breaches else "none"


def _listed(breaches: Sequence[PastBreach], most: int | None) -> Iterator[Line]:
    for each in breaches[:most]:
        yield Line(f"  {day(each.at)}  {each.block_id}  {one_line(_act(each.breach), 100)}")
    if most and len(breaches) > most:
        yield Line(f"  and {len(breaches) - most:,} earlier", Tone.DIM)


def _act(breach: Breach) -> str:
    if breach.clause is Clause.REQUIRE:
        return f"`{breach.pattern}` {breach.subject}"
    return f"change {breach.subject}" if breach.clause is Clause.PROTECT else breach.subject
