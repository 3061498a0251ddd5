import time

import pytest

from anna_tui.memory import patterns
from anna_tui.model.decisions import TaskOutcome
from anna_tui.model.findings import Tally
from anna_tui.model.memory import TaskHabit
from anna_tui.service.reports.project import accuracies_of, patterns_of, rates_of, untested_prediction
from anna_tui.service.sessions import get_session
from anna_tui.store.memory.tallies import reverts_by_hour
from tests.support.work import BAD, GOOD, ROOT, TOTAL, CodexWork, Work


async def told(workspace, *works, agent=None):
    for work in works:
        await work.store(workspace)
    return {each.text: each for each in await patterns_of(workspace, ROOT, agent)}


async def test_it_takes_three_cases_to_make_a_pattern(workspace, project):
    work = Work(project)
    for _ in range(3):
        work.ask("Hello.")
        assert await told(workspace, work) == {}
        work.break_total()
        work.mend_total()
    work.ask("Raise the limit.")
    work.edit("cart.py", "limit = 5", "limit = 9")
    found = await told(workspace, work)
    assert list(found) == [
        "Edits to cart.py break test_total",
        "The same change to cart.py is made and undone again and again",
    ]
    breaking = found["Edits to cart.py break test_total"]
    assert (breaking.tally.count, breaking.tally.chances, breaking.tests) == (3, 4, (TOTAL,))
    assert breaking.tally.examples == tuple(each.id for each in reversed(await work.breakages(workspace)))
    assert breaking.tally.seconds_to_revert == 5 and 0.4 < breaking.confidence < 0.75
    assert await told(workspace, agent="codex") == {}


async def test_a_fix_that_keeps_working_is_a_success_pattern(workspace, project):
    work = Work(project)
    for name in ("tax", "tip", "fee"):
        work.green()
        work.edit(f"{name}.py", "rate = 1", "rate = 2")
        work.red()
        work.edit("rates.json", "[]", f'["{name}"]')
    work.green()
    assert list(await told(workspace, work)) == ["Edits to rates.json fix test_total"]


async def test_tests_first_is_a_success_pattern(workspace, project):
    work = Work(project)
    for name in ("tax", "tip", "fee"):
        work.ask(f"Add the {name}.")
        work.create(f"tests/test_{name}.py", f"def test_{name}():\n    assert {name}() == 1\n")
        work.red(f"tests/test_{name}.py::test_{name}")
        work.create(f"{name}.py", f"def {name}():\n    return 1\n")
        work.green()
    [(text, pattern)] = (await told(workspace, work)).items()
    assert (text, pattern.kind, pattern.tally.count) == ("Tests first, then a clean change", "success", 3)


async def test_night_goes_by_the_offset_of_each_edits_own_day(workspace, project, monkeypatch):
    summer, winter = Work(project, "summer"), Work(project, "winter", hours=24 * 182)
    for work in (summer, winter):
        work.edit("calc.py", GOOD, BAD)
    await told(workspace, summer, winter)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        times = await workspace.database.column("SELECT at FROM edits")
        hours = [time.localtime(at).tm_hour for at in times]
        found = [await reverts_by_hour(workspace.database, ROOT, None, [hour]) for hour in hours]
    time.tzset()
    assert [(inside.chances, outside.chances) for inside, outside in found] == [(1, 1), (1, 1)]


@pytest.mark.parametrize(("hours", "expected"), [(13, 1), (5, 0)])
async def test_reverts_late_at_night(workspace, project, hours, expected):
    morning, later = Work(project), Work(project, "later", hours=hours)
    for number in range(6):
        morning.edit(f"day{number}.py", GOOD, BAD)
        later.edit(f"night{number}.py", GOOD, BAD)
        later.edit(f"night{number}.py", BAD, GOOD)
    assert sum("late at night" in text for text in await told(workspace, morning, later)) == expected


async def test_rates_and_calibration(workspace, project):
    claude, codex = Work(project), CodexWork(project, "wednesday", hours=48)
    claude.break_total()
    claude.edit("cart.py", "count = 0", "count = 1", "This should fix it.")
    claude.red()
    claude.edit("cart.py", BAD, GOOD, "Now the tests should pass.")
    claude.green()
    claude.ask("Raise the limit.")
    claude.edit("cart.py", "limit = 5", "limit = 9")
    claude.green()
    claude.edit("cart.py", "limit = 9", "limit = 12")
    claude.say("That fixes the last case.")
    codex.break_total()
    await told(workspace, claude, codex)

    rates = {rate.id: (rate.count, rate.cases) for rate in await rates_of(workspace, ROOT)}
    assert rates == {
        "fixed_itself": (1, 2),
        "repeated": (1, 2),
        "repeated_by_another": (1, 2),
        "first_try": (1, 3),
    }
    assert [(rate.count, rate.cases) for rate in await rates_of(workspace, ROOT, "codex")][1] == (
        1,
        1,
    )
    [accuracy] = await accuracies_of(workspace, ROOT)
    assert (accuracy.agent, accuracy.model, accuracy.held, accuracy.tested) == (
        "claude-code",
        "claude-opus-4-6",
        1,
        2,
    )
    claim, record = await untested_prediction(workspace, await get_session(workspace, "monday"))
    assert (claim.text, record) == ("That fixes the last case.", accuracy)


def test_a_way_of_working_must_do_better_than_the_others():
    def is_routine(others_clean):
        whole = Tally(12 + others_clean, 12 + 40)
        [found] = patterns.successes({TaskHabit.TESTS_FIRST: Tally(12, 12)}, whole, [])
        return found.is_routine

    assert (is_routine(36), is_routine(20)) == (True, False)


def test_a_choice_must_do_better_than_its_rivals():
    def notable(*groups):
        cases = [patterns.RoutingCase("d-a", "feature", *group) for group in groups for _ in range(6)]
        return [each.text for each in patterns.routing(cases) if not each.is_routine]

    listed = ("to-do list", TaskOutcome.PASSED)
    assert notable(listed) == notable(listed, ("written plan", TaskOutcome.PASSED)) == []
    assert "For feature requests, a to-do list succeeds" in notable(
        listed, ("written plan", TaskOutcome.FAILED)
    )


def test_a_file_that_seldom_breaks_a_test_is_routine():
    effects = [("cart.py", TOTAL, Tally(3, 8)), ("main.py", TOTAL, Tally(3, 90))]
    assert [each.is_routine for each in patterns.breaking(effects)] == [False, True]


def test_a_few_more_reverts_at_night_are_no_pattern():
    assert list(patterns.cautions(Tally(6, 387), Tally(9, 900), [])) == []


def test_confidence_grows_with_the_evidence():
    assert [patterns.confidence(Tally(count, count)) for count in (3, 10, 100)] == [0.65, 0.86, 0.98]


def test_a_trend_needs_ten_cases():
    assert patterns.rate("first_try", "000011111").lately is None
    trend = patterns.rate("first_try", "0000111110")
    assert (trend.earlier, trend.lately) == (0.2, 0.8)
