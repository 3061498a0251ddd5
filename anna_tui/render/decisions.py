"""Decisions as lines, for the interface and the command line alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import asdict

from anna_tui.display import day, moment, one_line
from anna_tui.model.decisions import (
    INVERSES,
    Branch,
    Decision,
    DecisionRecord,
    DecisionScope,
    DecisionState,
    Link,
    Priority,
    Relation,
)
from anna_tui.model.findings import Line, Tone
from anna_tui.render.enforcement import offer_lines, terms_of

_DEEPEST = 12  # levels that are indented
_LABELS = {"breakage_id": "Breakage"}


def tone_of(decision: Decision) -> Tone:
    if decision.state is DecisionState.PROPOSED:
        return Tone.WARNING
    if decision.state is not DecisionState.ACTIVE:
        return Tone.DIM
    return Tone.HEADING if decision.priority is Priority.CRITICAL else Tone.PLAIN


def headline(decision: Decision, lead: str = "") -> Line:
    state = f" ({decision.state})" if decision.state is not DecisionState.ACTIVE else ""
    state = state or (" (enforced)" if decision.enforced else "")
    text = f"{lead}[{decision.id}] {day(decision.at)} {decision.type}{state}: {one_line(decision.text, 200)}"
    return Line(text, tone_of(decision), about=decision.id)


def confirmation(decision: Decision) -> str:
    """What the user is told when a decision is recorded."""
    if decision.keep_until is not None:
        return f"Recorded {decision.type} {decision.id}, to be kept until {day(decision.keep_until)}."
    is_local = decision.scope is DecisionScope.SESSION
    where = (
        f"session {decision.session_id}" if is_local else f"every new session of {decision.project_folder}"
    )
    how = f" Hooks enforce it: {terms_of(decision.enforced)}." if decision.enforced else ""
    return f"Recorded rule {decision.id}, for {where}.{how}"


def details(record: DecisionRecord) -> Iterator[Line]:
    """All that is known of one decision."""
    decision, id = record.decision, record.decision.id
    kept = "it is withdrawn" if decision.keep_until is None else day(decision.keep_until)
    yield Line(f"{decision.type.capitalize()} [{id}], {decision.state}", Tone.HEADING, about=id)
    yield from (Line(line, about=id) for line in decision.text.split("\n"))
    yield Line(
        f"By {decision.author} at {moment(decision.at)}; {decision.priority} priority;"
        f" for the {decision.scope}; kept until {kept}.",
        Tone.DIM,
        about=id,
    )
    facts = {"session": decision.session_id, "block": decision.block_id}
    for name, value in (facts | (asdict(decision.details) if decision.details else {})).items():
        label = _LABELS.get(name) or name.replace("_", " ").capitalize()
        if value and isinstance(value, tuple):
            yield Line(f"{label}:", about=id)
            yield from (Line(f"  - {each}", about=id) for each in value)
        elif value:
            yield Line(f"{label}: {value}", about=id)
    yield from offer_lines(decision)
    if record.links:
        yield Line("Links", Tone.HEADING)
    for relation, other in (link.seen_from(id) for link in record.links):
        yield Line(f"  {relation} [{other}]", about=other)
    yield Line("Audit trail", Tone.HEADING)
    for event in record.trail:
        note = f": {one_line(event.note, 300)}" if event.note else ""
        yield Line(f"  {moment(event.at)}  {event.act} by {event.by}{note}", Tone.DIM, about=id)


def lineage_lines(branches: Sequence[Branch], chosen_id: str) -> Iterator[Line]:
    for branch in branches:
        mark = "* " if branch.decision.id == chosen_id else "  "
        indent = "   " * (min(branch.depth, _DEEPEST) - 1)
        yield headline(branch.decision, mark + (f"{indent}└─ {branch.relation} " if branch.depth else ""))


def lineage_tree(decisions: Mapping[str, Decision], links: Iterable[Link]) -> list[Branch]:
    """The decisions as branches, roots first, then oldest first. One with several parents is opened once."""
    inside = [link for link in links if link.source_id in decisions and link.target_id in decisions]
    children: dict[str, list[Link]] = defaultdict(list)
    for link in sorted(
        _without_inherited(inside), key=lambda link: decisions[link.source_id].at, reverse=True
    ):
        children[link.target_id].append(link)
    has_parent = {link.source_id for link in inside}
    # Those with parents come last, and are only reached from here if their links form a ring.
    roots = sorted(decisions.values(), key=lambda each: (each.id in has_parent, each.at))
    listed: list[Branch] = []
    opened: set[str] = set()
    for root in roots:
        waiting = [] if root.id in opened else [Branch(root, 0, None, None)]
        while waiting:
            listed.append(branch := waiting.pop())
            if (id := branch.decision.id) not in opened:
                opened.add(id)
                waiting += [
                    Branch(decisions[link.source_id], branch.depth + 1, id, INVERSES[link.relation])
                    for link in children[id]
                ]
    return listed


def _without_inherited(links: list[Link]) -> list[Link]:
    """Drops the links that each version of a decision repeats, but for the one from first to last."""
    earlier = {link.source_id: link.target_id for link in links if link.relation is Relation.SUPERSEDES}
    later, known = {old: new for new, old in earlier.items()}, set(links)

    def is_inherited(link: Link) -> bool:
        return Link(earlier.get(link.source_id, ""), link.relation, link.target_id) in known

    own = {link for link in links if not is_inherited(link)}
    return [
        link
        for link in links
        if link in own and Link(link.source_id, link.relation, later.get(link.target_id, "")) not in own
    ]
