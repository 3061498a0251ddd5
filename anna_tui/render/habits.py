"""Habits in words, for the interface and the command line alike."""

from collections.abc import Sequence
from itertools import groupby

from anna_tui.display import plural
from anna_tui.model.findings import Line, Tone
from anna_tui.model.habits import Habit, HabitStatus, HabitType
from anna_tui.render.routine import left_out

NO_HABITS = "No habit stands out yet. Anna learns them from what you and your agents do several times."
NO_ADVICE = "There is nothing to recommend now."
_PAST = {"compress": "compressed", "drop": "dropped"}
_EFFECTS = {
    HabitType.REPEATED_DIRECTIVE: "Anna would shorten it before it is first sent, which costs no cache.",
    HabitType.REPEATED_PLAN: "Autopilot applies a plan whenever a context nears its budget.",
}


def habit_sentence(habit: Habit) -> str:
    data = habit.data
    by_user = data.get("who") == "user"
    who, tally = "you" if by_user else "agents", f"({data.get('count')} of {data.get('of')} times)"
    match habit.type:
        case HabitType.REPEATED_DIRECTIVE:
            done = " or ".join(_PAST[verb] for verb in data["verbs"])
            return f"You {done} `{data['name']}` output {data['count']} times."
        case HabitType.REPEATED_PLAN:
            return f"You applied a budget plan {data['count']} times."
        case HabitType.AFTER_FAILURE:
            return f"After `{data['name']}` fails, {who} usually go on with `{data['then']}` {tally}."
        case HabitType.AFTER_DEGRADED:
            return f"When the machine is under strain, {who} usually go on with `{data['then']}` {tally}."
        case HabitType.SEQUENCE:
            steps = ", then ".join(f"`{step}`" for step in data["steps"])
            return f"{who.capitalize()} often use {steps} {tally}."
        case HabitType.TIME_OF_DAY:
            when = "at night" if data["part"] == "night" else f"in the {data['part']}"
            return f"{who.capitalize()} mostly use `{data['name']}` {when} {tally}."
        case HabitType.PEAK_HOURS | HabitType.QUIET_HOURS:
            kind = "Peak" if habit.type is HabitType.PEAK_HOURS else "Quiet"
            return f"{kind} hours, over {plural(data['days'], 'day')}: {_spans(data['hours'])}."
        case HabitType.EXPERIENCE:
            uses = f"{plural(data['count'], 'use')} of {plural(data['commands'], 'command')}"
            return f"Experience with anna: {data['level']} ({uses} on {plural(data['days'], 'day')})."


def advice_text(habit: Habit, experience: str) -> str:
    """A habit's recommendation as a question. A beginner is also told what would happen."""
    if habit.type is HabitType.REPEATED_PLAN:
        question = "turn autopilot on?"
    else:
        question = "always do so?" if habit.data["verbs"] == ["compress"] else "always compress it?"
    explanation = f" {_EFFECTS[habit.type]}" if experience == "beginner" else ""
    return f"{habit_sentence(habit).removesuffix('.')}: {question}{explanation}"


def habit_line(habit: Habit) -> Line:
    status = "" if habit.status is HabitStatus.OPEN else f", {habit.status}"
    if habit.data.get("chance") and not status:
        status = ", could be chance"
    tone = Tone.DIM if habit.is_routine or habit.status is HabitStatus.DISMISSED else Tone.PLAIN
    return Line(f"{habit.id}  {habit_sentence(habit)} [{habit.confidence:.0%}{status}]", tone, about=habit.id)


def habit_list(habits: Sequence[Habit], *, everything: bool, how: str = "--all") -> list[Line]:
    """A line for each habit. Without `everything`, the routine ones are only counted."""
    shown = [habit for habit in habits if everything or not habit.is_routine]
    lines = list(map(habit_line, shown)) or [Line(NO_HABITS, Tone.DIM)]
    return lines + left_out(len(habits) - len(shown), "habit", how)


def _spans(hours: Sequence[int]) -> str:
    runs = [[hour for _, hour in run] for _, run in groupby(enumerate(hours), lambda each: each[1] - each[0])]
    if len(runs) > 1 and (runs[0][0], runs[-1][-1]) == (0, 23):  # one span, across midnight
        runs[-1] += runs.pop(0)
    return ", ".join(f"{run[0]:02}:00 to {run[-1] + 1:02}:00" for run in runs)
