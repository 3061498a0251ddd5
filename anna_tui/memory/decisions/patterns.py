"""Which routing choices succeeded for which intent. Where the cases are few, nothing is said."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from anna_tui.memory.patterns import LEAST_COUNT, confidence
from anna_tui.memory.text.intents import Intent
from anna_tui.model.decisions import TaskOutcome
from anna_tui.model.findings import Pattern, PatternKind, Tally

_LEAST_SHARE = 0.6
_MOST_EXAMPLES = 3
_ASK_FOR_WORDS = (Intent.EXPLAIN, Intent.REVIEW, Intent.PLAN)


class RoutingCase(Struct, frozen=True):
    """A request for which a choice was made, however many times."""

    decision_id: str
    intent: str
    choice: str
    outcome: TaskOutcome


def routing_patterns(cases: Iterable[RoutingCase]) -> Iterator[Pattern]:
    """The choices that mostly succeed or mostly fail for an intent. `cases` are newest first."""
    groups: dict[tuple[str, str], dict[bool, list[str]]] = defaultdict(lambda: {True: [], False: []})
    for case in cases:
        if case.intent != Intent.UNKNOWN and (succeeded := _succeeded(case)) is not None:
            groups[case.intent, case.choice][succeeded].append(case.decision_id)
    for (intent, choice), by_success in groups.items():
        chances = sum(map(len, by_success.values()))
        for succeeded, ids in by_success.items():
            if len(ids) >= max(LEAST_COUNT, _LEAST_SHARE * chances):
                tally = Tally(len(ids), chances, tuple(ids[:_MOST_EXAMPLES]))
                kind = PatternKind.SUCCESS if succeeded else PatternKind.CAUTION
                verb = "succeeds" if succeeded else "ends red or cut short"
                text = f"For {intent} requests, a {choice} {verb}"
                yield Pattern(kind, text, tally, confidence(tally))


def _succeeded(case: RoutingCase) -> bool | None:
    """Whether a choice worked. None for untested changes, or mere words where a change was asked for."""
    if case.outcome is TaskOutcome.ANSWERED:
        return case.intent in _ASK_FOR_WORDS or None
    return None if case.outcome is TaskOutcome.UNTESTED else case.outcome is TaskOutcome.PASSED
