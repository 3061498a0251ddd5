import asyncio
import random
from datetime import datetime

import pytest
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.history import habits
from anna_tui.model.actions import Action, ActionOutcome, ActionType, CommandUse
from anna_tui.render.habits import habit_sentence
from anna_tui.service import directives, settings
from anna_tui.service.history import recommendations
from anna_tui.service.history.habits import known_habits, learn
from anna_tui.service.history.queries import history_page, note_key_action
from anna_tui.service.history.statistics import statistics
from anna_tui.service.steering import autopilot, changes
from anna_tui.store.history import actions, usage
from tests.support.clients import ClaudeCode, noise
from tests.support.work import Work


def at(day, hour, second=0):
    return datetime(2026, 3, day, hour).timestamp() + second


def call(time, name):
    return Action(
        time, f"s{time // 3600}", ActionType.SHELL, 0, "codex", "me", name, name, ActionOutcome.SUCCESS
    )


async def sentences(workspace):
    await learn(workspace)
    return [habit_sentence(habit) for habit in await known_habits(workspace)]


async def list_packages(client, word):
    await client.ask("What is installed?", "npm ls --all")
    call_id = client.open_call
    return await client.give(noise(word, 300)), await client.result_block(call_id)


async def compress_listings(workspace, client, times):
    for n in range(times):
        _, block = await list_packages(client, f"package{n}")
        await changes.commit(workspace, await changes.propose_compress(workspace, [block]))
    return await recommendations.advice_after_change(workspace, [block])


async def test_a_repeated_directive_is_offered_and_once_accepted_takes_effect(timed_proxy, clock):
    workspace, client = timed_proxy.workspace, ClaudeCode(timed_proxy)
    assert await compress_listings(workspace, client, 2) == []
    [advice] = await compress_listings(workspace, client, 1)
    assert advice.text.startswith("You compressed `npm ls` output 3 times: always do so?")
    assert await recommendations.advice_for_session(workspace, client.id) == [advice]
    assert await recommendations.advice_for_session(workspace, "another") == []

    await recommendations.accept(workspace, advice.habit.id)
    clock.now += 2
    received, block = await list_packages(client, "fresh")
    assert received.count("fresh 0:") and not received.count("fresh 150:")
    latest = (await history_page(workspace)).actions[0]
    assert (latest.block_id, latest.user, latest.advice) == (block.id, "anna", "always_compress")
    assert await recommendations.advice_for_block(workspace, block) == []
    await client.work(noise("other", 300))
    assert timed_proxy.provider.received[-1].count("other 150:")

    await recommendations.dismiss(workspace, advice.habit.id)
    clock.now += 2
    assert (await list_packages(client, "whole"))[0].count("whole 150:")
    assert await compress_listings(workspace, client, 1) == []


async def test_what_was_undone_is_no_habit(proxy, workspace):
    client = ClaudeCode(proxy)
    assert await compress_listings(workspace, client, 3)
    await directives.undo(workspace, await client.session())
    await learn(workspace)
    assert await recommendations.open_advice(workspace) == []


async def test_applying_plans_leads_to_autopilot_in_the_running_proxy(timed_proxy, clock):
    workspace, client = timed_proxy.workspace, ClaudeCode(timed_proxy)
    for n in range(3):
        _, block = await list_packages(client, f"package{n}")
        await autopilot.apply_plan(workspace, await changes.propose_compress(workspace, [block]))
    await learn(workspace)
    [advice] = await recommendations.advice_for_session(workspace, client.id)
    setting = await recommendations.accept(workspace, advice.habit.id)
    assert (setting.name, setting.value, setting.origin) == ("autopilot", True, "user")
    clock.now += 2
    await client.work(noise("huge", 3_000))
    received = timed_proxy.provider.received[-1]
    assert received.count("huge 0:") and not received.count("huge 1500:")


async def test_what_follows_a_failure_is_confirmed_by_new_evidence_alone(workspace, tmp_path):
    work = Work(tmp_path)
    for _ in range(3):
        work.break_total()
        work.mend_total()
    work.red()
    await work.store(workspace)
    assert "After `pytest` fails, agents usually go on with `Edit` (3 of 3 times)." in await sentences(
        workspace
    )
    await learn(workspace)
    [habit] = [each for each in await known_habits(workspace) if each.type == "after_failure"]
    assert (habit.confirmations, habit.confidence, habit.is_routine) == (1, 0.6, True)
    assert await recommendations.open_advice(workspace) == []
    with pytest.raises(AnnaError, match="recommends no change"):
        await recommendations.accept(workspace, habit.id)

    work.mend_total()
    await work.store(workspace)
    await learn(workspace)
    confirmed = await recommendations.confirm(workspace, habit.id[:6])
    assert (confirmed.confirmations, confirmed.confidence, confirmed.is_routine) == (3, 1, False)
    assert confirmed.first_seen == habit.first_seen < confirmed.last_confirmed


@pytest.mark.parametrize(
    ("then", "last", "is_routine"),
    [
        ("npm ci", "npm test", False),
        ("npm ci", "ls", True),
        ("make", "npm test", True),
        ("npm test", "npm test", True),
    ],
)
async def test_a_remedy_is_another_command_that_cures_a_failure_more_than_by_chance(
    workspace, then, last, is_routine
):
    made = []
    for n in range(4):
        names = ["make", "git status", "make"] * 5 + ["npm test", then, last]
        steps = [call(at(1, 9, 100 * n + second), name) for second, name in enumerate(names)]
        steps[-3] = replace(steps[-3], outcome=ActionOutcome.FAILURE)
        made += steps
    await actions.save(workspace.database, made)
    await learn(workspace)
    [habit] = [each for each in await known_habits(workspace) if each.type == "after_failure"]
    assert (habit.data["then"], habit.is_routine) == (then, is_routine)


def test_random_work_seldom_has_a_habit_that_stands_out():
    def stands_out(dice):
        made = [
            call(at(1 + n // 100, dice.randrange(24), n), f"tool{dice.randrange(12)}") for n in range(600)
        ]
        made = [
            replace(each, outcome=ActionOutcome.FAILURE) if dice.random() < 0.1 else each for each in made
        ]
        found = habits.in_activity(sorted(made, key=lambda each: each.at), [], [])
        return any(each.data.get("chance") is False for each in found)

    assert [stands_out(random.Random(seed)) for seed in range(20)].count(True) <= 1


async def test_hours_times_of_day_and_sequences(workspace):
    made = []
    for day in range(1, 6):
        made += [call(at(day, 9, n), name) for n, name in enumerate(("git pull", "npm ci", "npm ci", "make"))]
        made += [call(at(day, hour), "make") for hour in (10, 15)]
    await actions.save(workspace.database, made)
    assert {
        "Agents often use `git pull`, then `npm ci`, then `make` (5 of 5 times).",
        "Agents mostly use `git pull` in the morning (5 of 5 times).",
        "Agents mostly use `npm ci` in the morning (5 of 5 times).",
        "Peak hours, over 5 days: 09:00 to 11:00, 15:00 to 16:00.",
        "Quiet hours, over 5 days: 11:00 to 15:00, 16:00 to 09:00.",
    } == set(await sentences(workspace))
    assert all(habit.is_routine for habit in await known_habits(workspace))
    await workspace.database.run("DELETE FROM action_history")
    await learn(workspace)
    assert len(await known_habits(workspace, everything=True)) == 5
    await learn(workspace, afresh=True)
    assert await known_habits(workspace, everything=True) == []


def test_what_the_user_does_when_the_machine_declines():
    declines = [at(day, 9) for day in (1, 2, 3)]
    uses = [CommandUse(time + 30, "doctor", "cli") for time in declines]
    found = [each.data for each in habits.in_activity([], uses, declines) if each.type == "after_degraded"]
    assert [(data["who"], data["then"], data["count"]) for data in found] == [("user", "doctor", 3)]


async def test_experience_is_learned_but_never_over_the_users_word(workspace):
    assert workspace.config.experience == "beginner"
    for n in range(40):
        await usage.add(workspace.database, CommandUse(at(1 + n % 4, 9, n), f"action{n % 7}", "key"))
    await learn(workspace)
    setting = await settings.get_setting(workspace, "experience")
    assert (setting.value, setting.origin) == ("intermediate", "learning")
    await settings.set_preference(workspace, "experience", "expert")
    await learn(workspace)
    assert workspace.config.experience == "expert"


async def test_a_key_leads_to_the_directive_that_comes_during_it_or_soon_after(timed_proxy, clock):
    workspace, client = timed_proxy.workspace, ClaudeCode(timed_proxy)
    first, second = await client.work(noise("one", 200), noise("two", 200))
    await note_key_action(workspace, "help")
    await note_key_action(workspace, "breakdown")
    await client.drop(first)
    clock.now += 100
    began = clock()
    await client.drop(second)
    await note_key_action(workspace, "drop", since=began)
    assert await recommendations.mark_helpful(workspace, "help") == "help"
    found = {
        each.command: (each.led_to_action, each.helpful) for each in (await statistics(workspace)).commands
    }
    assert found == {"help": (0, 1), "breakdown": (1, 0), "drop": (1, 0)}


async def test_a_key_leads_to_a_directive_that_is_stored_while_its_own_use_waits(timed_proxy, clock):
    workspace, client = timed_proxy.workspace, ClaudeCode(timed_proxy)
    _, block = await list_packages(client, "package")
    proposal = await changes.propose_compress(workspace, [block])
    async with workspace.database.transaction():
        noting = asyncio.create_task(note_key_action(workspace, "compress", since=clock()))
        await asyncio.sleep(0)
        clock.now += 1
        await directives.issue(workspace, block.session_id, proposal.directives)
    await noting
    assert [each.led_to_action for each in (await statistics(workspace)).commands] == [1]
