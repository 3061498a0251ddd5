"""Turns counts into patterns and rates, and keeps quiet where the counts are small."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from anna_tui.memory.text.intents import Intent
from anna_tui.memory.text.phrases import listed, short_name
from anna_tui.model.chance import rate_of, stands_out
from anna_tui.model.decisions import TaskOutcome
from anna_tui.model.findings import Pattern, PatternKind, Rate, Tally
from anna_tui.model.memory import TaskHabit

LEAST_COUNT = 3
NIGHT_HOURS = (22, 23, 0, 1, 2, 3, 4)
_LEAST_SHARE = 0.6
_LEAST_RISK = 0.1
_Z = 1.28  # one-sided, 90%
_TREND_CASES, _LEAST_TREND_CASES = 40, 10
_MOST_EXAMPLES = 3
_ASK_FOR_WORDS = (Intent.EXPLAIN, Intent.REVIEW, Intent.PLAN)
_HABITS = {
    TaskHabit.TESTS_FIRST: "Tests first, then a clean change",
    TaskHabit.BASELINE: "A test run before any edit, then a clean change",
}
RATES = {
    "fixed_itself": "Breakages that the agent fixed itself",
    "repeated": "Breakages repeated",
    "repeated_by_another": "Breakages repeated by another agent",
    "first_try": "First-try success",
}

Effects = Iterable[tuple[str, str, Tally]]
"""A file, a test, and how often an edit to the one had some effect on the other."""


class RoutingCase(Struct, frozen=True):
    """A request for which a choice was made, however many times."""

    decision_id: str
    intent: str
    choice: str
    outcome: TaskOutcome


def confidence(tally: Tally) -> float:
    """The share of chances that is 90% sure to be reached or passed: Wilson's lower bound."""
    share, spread = tally.count / tally.chances, _Z**2 / tally.chances
    margin = math.sqrt(spread * (share * (1 - share) + spread / 4))
    return round((share + spread / 2 - margin) / (1 + spread), 2)


def breaking(effects: Effects) -> Iterator[Pattern]:
    for file, tests, tally in _together(effects):
        text = f"Edits to {file} break {listed(map(short_name, tests))}"
        risk = confidence(tally)
        yield Pattern(PatternKind.BREAKING, text, tally, risk, file, tests, is_routine=risk < _LEAST_RISK)


def successes(habits: Mapping[TaskHabit, Tally], first_tries: Tally, fixes: Effects) -> Iterator[Pattern]:
    """What keeps working. `first_tries` counts the clean changes among all tasks, whatever their habit."""
    for habit, tally in habits.items():
        if tally.count >= max(LEAST_COUNT, _LEAST_SHARE * tally.chances):
            is_chance = not _beats_the_rest(tally, first_tries, len(habits))
            yield Pattern(PatternKind.SUCCESS, _HABITS[habit], tally, confidence(tally), is_routine=is_chance)
    for file, tests, tally in _together(fixes):
        if tally.count >= _LEAST_SHARE * tally.chances:
            text = f"Edits to {file} fix {listed(map(short_name, tests))}"
            yield Pattern(PatternKind.SUCCESS, text, tally, confidence(tally), file, tests)


def routing(cases: Iterable[RoutingCase]) -> Iterator[Pattern]:
    """The choices that mostly succeed or mostly fail for an intent. `cases` are newest first."""
    groups: dict[tuple[str, str], dict[bool, list[str]]] = defaultdict(lambda: {True: [], False: []})
    for case in cases:
        if case.intent != Intent.UNKNOWN and (succeeded := _succeeded(case)) is not None:
            groups[case.intent, case.choice][succeeded].append(case.decision_id)
    for (intent, choice), by_success in groups.items():
        chances = sum(map(len, by_success.values()))
        rivals = [each for (other, _), each in groups.items() if other == intent]
        for succeeded, ids in by_success.items():
            if len(ids) >= max(LEAST_COUNT, _LEAST_SHARE * chances):
                tally = Tally(len(ids), chances, tuple(ids[:_MOST_EXAMPLES]))
                kind = PatternKind.SUCCESS if succeeded else PatternKind.CAUTION
                verb = "succeeds" if succeeded else "ends red or cut short"
                text = f"For {intent} requests, a {choice} {verb}"
                alike = sum(len(each[succeeded]) for each in rivals)
                whole = Tally(alike, alike + sum(len(each[not succeeded]) for each in rivals))
                is_chance = not _beats_the_rest(tally, whole, 2 * len(groups))
                yield Pattern(kind, text, tally, confidence(tally), is_routine=is_chance)


def cautions(night: Tally, day: Tally, churn: Iterable[tuple[str, Tally]]) -> Iterator[Pattern]:
    """Warnings about late hours and churn. `night` and `day` count the reverts among edits."""
    is_worse = day.chances and stands_out(night.count, night.chances, rate_of(day.count, day.chances))
    if night.count >= LEAST_COUNT and is_worse:
        shares = f"{night.count / night.chances:.0%}, against {day.count / day.chances:.0%}"
        text = f"Edits made late at night are reverted more often ({shares})"
        yield Pattern(PatternKind.CAUTION, text, night, confidence(night), is_routine=True)
    for file, tally in churn:
        text = f"The same change to {file} is made and undone again and again"
        yield Pattern(PatternKind.CAUTION, text, tally, confidence(tally), file)


def rate(id: str, outcomes: str) -> Rate:
    """A rate with its trend, from a 1 or a 0 for each case, oldest first."""
    latest = outcomes[-_TREND_CASES:]
    halves = latest[: len(latest) // 2], latest[len(latest) // 2 :]
    earlier, lately = (
        half.count("1") / len(half) if len(latest) >= _LEAST_TREND_CASES else None for half in halves
    )
    return Rate(id, RATES[id], outcomes.count("1"), len(outcomes), earlier, lately)


def _beats_the_rest(part: Tally, whole: Tally, tried: int) -> bool:
    """Whether some cases stand out from the others. With too few others, there is nothing to compare."""
    others = whole.chances - part.chances
    if others < LEAST_COUNT:
        return False
    return stands_out(part.count, part.chances, rate_of(whole.count - part.count, others), tried)


def _together(effects: Effects) -> Iterator[tuple[str, tuple[str, ...], Tally]]:
    """Groups the effects by file, so that tests which always go together make one pattern."""
    groups: dict[tuple[str, tuple[str, ...]], tuple[list[str], Tally]] = {}
    for file, test, tally in effects:
        groups.setdefault((file, tally.examples), ([], tally))[0].append(test)
    return ((file, tuple(tests), tally) for (file, _), (tests, tally) in groups.items())


def _succeeded(case: RoutingCase) -> bool | None:
    """Whether a choice worked. None for untested changes, or mere words where a change was asked for."""
    if case.outcome is TaskOutcome.ANSWERED:
        return case.intent in _ASK_FOR_WORDS or None
    return None if case.outcome is TaskOutcome.UNTESTED else case.outcome is TaskOutcome.PASSED
