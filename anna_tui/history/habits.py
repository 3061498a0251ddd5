"""Finds habits in the latest actions and command uses. Every sequence here is oldest first."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby, pairwise
from typing import Any

from msgspec.structs import replace

from anna_tui.model.actions import Action, ActionOutcome, ActionType, CommandUse
from anna_tui.model.chance import rate_of, stands_out
from anna_tui.model.directives import Verb
from anna_tui.model.habits import HabitType, Observation, Recommendation

LEAST = 3
"""Fewer times are no habit."""
_MOST_OF_A_TYPE = 8
_SOON_SECONDS = 300
_LEAST_HOURS = 12
_PARTS_OF_DAY = ("night", "morning", "afternoon", "evening")
_LEVELS = (("expert", 200, 15, 10), ("intermediate", 30, 6, 3), ("beginner", 0, 0, 0))


def in_directives(issued: Sequence[Action]) -> Iterator[Observation]:
    """Habits in the directives that the user chose, and did not undo."""
    own = [a for a in issued if a.user != "anna" and a.outcome is ActionOutcome.SUCCESS]
    latest = {action.block_id: action for action in own if action.block_id}.values()
    verbs: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for action in latest:
        if action.subject and not action.advice and action.name in (Verb.COMPRESS, Verb.DROP):
            verbs[action.subject][action.name] += 1
    for name, counts in verbs.items():
        if (count := counts.total()) >= LEAST:
            data = {"name": name, "verbs": sorted(counts), "count": count}
            remedy = Recommendation("always_compress", name)
            yield Observation(HabitType.REPEATED_DIRECTIVE, name, data, _confidence(count, count), remedy)
    if (plans := len({action.at for action in own if action.advice == "plan"})) >= LEAST:
        remedy = Recommendation("autopilot", True)
        yield Observation(HabitType.REPEATED_PLAN, "", {"count": plans}, _confidence(plans, plans), remedy)


def in_activity(
    actions: Sequence[Action], uses: Sequence[CommandUse], declines: Sequence[float]
) -> Iterator[Observation]:
    """Habits in tool calls and commands. `declines` are when the machine stopped being healthy."""
    calls = [action for action in actions if action.type.is_tool_call]
    by_hand = [use for use in uses if use.interactive]
    sessions: defaultdict[str, list[Action]] = defaultdict(list)
    for call in calls:
        sessions[call.session_id].append(call)
    steps = {
        "agent": [(call.at, call.name) for call in calls],
        "user": [(use.at, use.command) for use in by_hand],
    }
    yield from _hours([at for each in steps.values() for at, _ in each])
    for who, each in steps.items():
        yield from _times_of_day(who, each)
        after_declines = _next_steps([(at, "") for at in declines], each)
        yield from _followers(HabitType.AFTER_DEGRADED, who, after_declines, each)
    yield from _sequences("agent", [[call.name for call in each] for each in sessions.values()], 3)
    yield from _sequences("user", _activity_windows([use for use in by_hand if use.source == "cli"]), 2)
    after_failures = (
        (failed.name, then.name)
        for each in sessions.values()
        for failed, then in pairwise(each)
        if failed.outcome is ActionOutcome.FAILURE
    )
    cures = Counter(pair for each in sessions.values() for pair in _cures(each))
    for found in _followers(HabitType.AFTER_FAILURE, "agent", after_failures, steps["agent"]):
        is_remedy = cures[found.data["name"], found.data["then"]] >= LEAST
        yield replace(found, data=found.data | {"ordinary": not is_remedy})
    failures = [(call.at, call.name) for call in calls if call.outcome is ActionOutcome.FAILURE]
    failures += [(use.at, f"anna {use.command}") for use in by_hand if use.exit_code]
    yield from _followers(
        HabitType.AFTER_FAILURE, "user", _next_steps(failures, steps["user"]), steps["user"]
    )
    if by_hand:
        yield _experience(by_hand)


def _cures(calls: Sequence[Action]) -> Iterator[tuple[str, str]]:
    """Each command that failed and then worked, with the one other command that ran in between."""
    for failed, between, again in zip(calls, calls[1:], calls[2:], strict=False):
        is_cured = (failed.outcome, again.outcome) == (ActionOutcome.FAILURE, ActionOutcome.SUCCESS)
        are_commands = failed.type is between.type is ActionType.SHELL
        if is_cured and are_commands and failed.command == again.command and failed.name != between.name:
            yield failed.name, between.name


def _hours(times: Sequence[float]) -> Iterator[Observation]:
    """Peak and quiet hours. An hour counts once a day, so that one busy afternoon is no habit."""
    active = {datetime.fromtimestamp(at).strftime("%F %H") for at in times}
    days, counts = len({each[:10] for each in active}), Counter(int(each[-2:]) for each in active)
    if len(active) < _LEAST_HOURS or days < LEAST:
        return
    most = max(counts.values())
    peak = [hour for hour in range(24) if counts[hour] >= max(0.75 * most, LEAST)]
    quiet = [hour for hour in range(24) if counts[hour] <= 0.1 * most]
    if peak and len(peak) <= 12:
        yield Observation(HabitType.PEAK_HOURS, "", {"hours": peak, "days": days}, _confidence(most, days))
    if quiet:
        yield Observation(HabitType.QUIET_HOURS, "", {"hours": quiet, "days": days}, _confidence(days, days))


def _times_of_day(who: str, steps: Sequence[tuple[float, str]]) -> list[Observation]:
    """What is done in one part of the day far more than everything else is."""
    occasions = {(name, (t := datetime.fromtimestamp(at)).date(), t.hour // 6) for at, name in steps}
    active = Counter(part for _, part in {(day, part) for _, day, part in occasions})
    totals = Counter(name for name, _, _ in occasions)
    found = []
    for (name, part), count in Counter((name, part) for name, _, part in occasions).items():
        share = count / totals[name]
        if count >= LEAST and share >= 0.7 and share >= 1.5 * active[part] / active.total():
            data = {"who": who, "name": name, "part": _PARTS_OF_DAY[part], "count": count, "of": totals[name]}
            base_rate, tried = rate_of(active[part], active.total()), len(totals) * len(_PARTS_OF_DAY)
            found.append(_counted(HabitType.TIME_OF_DAY, f"{who} {name}", data, base_rate, tried))
    return _strongest(found)


def _activity_windows(uses: Sequence[CommandUse]) -> list[list[str]]:
    windows: list[list[str]] = []
    ended = None
    for use in uses:
        if ended is None or use.at - ended > _SOON_SECONDS:
            windows.append([])
        windows[-1].append(use.command)
        ended = use.at + (use.duration or 0)
    return windows


def _sequences(who: str, runs: Iterable[Sequence[str]], length: int) -> list[Observation]:
    """The usual sequences of this length. Doing one thing several times in a row counts once."""
    counts: Counter[tuple[str, ...]] = Counter()
    openings: Counter[tuple[str, ...]] = Counter()
    usual: Counter[str] = Counter()
    for run in runs:
        names = [name for name, _ in groupby(run)]
        usual.update(names)
        for start in range(len(names) - length + 1):
            steps = tuple(names[start : start + length])
            openings[steps[:-1]] += 1
            if len(set(steps)) == length:
                counts[steps] += 1
    found = []
    for steps, count in counts.items():
        if count >= max(LEAST, (of := openings[steps[:-1]]) / 3):
            data = {"who": who, "steps": list(steps), "count": count, "of": of}
            base_rate, tried = rate_of(usual[steps[-1]], usual.total()), len(openings) * len(usual)
            found.append(_counted(HabitType.SEQUENCE, f"{who} {steps}", data, base_rate, tried))
    return _strongest(found)


def _next_steps(
    events: Iterable[tuple[float, str]], steps: Sequence[tuple[float, str]]
) -> Iterator[tuple[str, str]]:
    """Each event's name with the step that came soon after. Several events before one step count once."""
    followed = {(name, bisect_left(steps, (at + 1e-6, ""))): at for at, name in events}
    for (name, index), at in followed.items():
        if index < len(steps) and steps[index][0] - at <= _SOON_SECONDS:
            yield name, steps[index][1]


def _followers(
    type: HabitType, who: str, pairs: Iterable[tuple[str, str]], steps: Sequence[tuple[float, str]]
) -> list[Observation]:
    """The step that mostly follows each event, weighed against how common it is among all the steps."""
    usual = Counter(name for _, name in steps)
    following: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, then in pairs:
        following[name][then] += 1
    found = []
    for name, counts in following.items():
        [(then, count)] = counts.most_common(1)
        if count >= max(LEAST, counts.total() / 2):
            data = {"who": who, "name": name, "then": then, "count": count, "of": counts.total()}
            base_rate, tried = rate_of(usual[then], len(steps)), len(following) * len(usual)
            found.append(_counted(type, f"{who} {name}", data, base_rate, tried))
    return _strongest(found)


def _experience(uses: Sequence[CommandUse]) -> Observation:
    worked = [use for use in uses if not use.exit_code]
    commands = {use.command for use in worked}
    days = {datetime.fromtimestamp(use.at).date() for use in worked}
    measures = len(worked), len(commands), len(days)
    level = next(name for name, *least in _LEVELS if all(map(int.__ge__, measures, least)))
    data = {"level": level} | dict(zip(("count", "commands", "days"), measures, strict=True))
    return Observation(HabitType.EXPERIENCE, "", data, _confidence(len(uses), len(uses)))


def _counted(type: HabitType, key: str, data: dict[str, Any], base_rate: float, tried: int) -> Observation:
    count, chances = data["count"], data["of"]
    doubt = {"chance": not stands_out(count, chances, base_rate, tried)}
    return Observation(type, key, data | doubt, _confidence(count, chances))


def _strongest(found: Iterable[Observation]) -> list[Observation]:
    ranked = sorted(found, key=lambda each: (each.data["chance"], -each.data["count"], each.key))
    return ranked[:_MOST_OF_A_TYPE]


def _confidence(count: int, chances: int) -> float:
    """The share, held back while there are few cases."""
    return round(count / (chances + 2), 3)
