import json

import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.errors import AnnaError
from anna_tui.memory.briefs.items import text_of, tokens_in
from anna_tui.model.memory import Checkout
from anna_tui.model.sessions import Waiting
from anna_tui.model.states import StateFlag, SuiteCommand
from anna_tui.service.derive.registry import derive
from anna_tui.service.derive.state import archive_idle
from anna_tui.service.sessions import all_sessions
from anna_tui.service.state.queries import (
    change_metadata,
    facts_of,
    start_items,
    state_items,
    state_of,
    state_page,
)
from anna_tui.service.workspace import Settings, open_workspace
from anna_tui.store import leases, states
from tests.support.answers import Say
from tests.support.clients import CLIENTS, ClaudeCode
from tests.support.proxy import proxy_for
from tests.support.transcripts import START, tool_use
from tests.support.work import BAD, GOOD, ROOT, TOTAL, CodexWork, Work, pytest_output

MINUTE, HOUR = 60, 3_600


@pytest.fixture
async def workspace(clock):
    clock.now = START.timestamp() + 5 * MINUTE
    async with open_workspace(clock=clock) as opened:
        yield opened


@pytest.fixture
def work(tmp_path):
    return Work(tmp_path)


async def state(work, workspace):
    await work.store(workspace)
    return (await state_of(workspace, work.session)).state


def todos(work, *statuses, tool="TodoWrite", field="content"):
    steps = [{field: f"Step {n}", "status": status} for n, status in enumerate(statuses, 1)]
    work.log.tool(tool, {"todos": steps}, "Noted.")


def half_done(work):
    work.ask("Add coupons to the cart.")
    todos(work, "completed", "in_progress", "pending")
    work.edit("cart.py", "total", "total - coupon")
    work.green("uv run pytest -q 2>&1 | tail -5")
    work.say("The first step is done.")


async def at_start(workspace, root=ROOT, **options):
    return [item.text async for item in start_items(workspace, Checkout(ROOT, root), "new", **options)]


@pytest.mark.parametrize("agent", [Work, CodexWork])
async def test_a_state_tells_the_request_and_where_the_work_stands(agent, tmp_path, workspace):
    work = agent(tmp_path)
    work.ask("Fix cart_total in cart.py, see https://example.org/bugs/7. Don't touch the schema.")
    work.edit("cart.py", GOOD, BAD)
    work.red()
    found = await state(work, workspace)
    assert found.intent == "fix"
    assert (found.slots.target, found.slots.verify) == (("cart.py",), SuiteCommand("pytest -q"))
    assert (found.slots.constraints, found.slots.open) == (("Don't touch the schema.",), [])
    entities = found.entities
    assert (entities.files, entities.symbols, entities.tests) == (("cart.py",), ("cart_total",), (TOTAL,))
    assert (entities.errors, entities.urls) == (("assert 7 == 10",), ("https://example.org/bugs/7",))
    assert found.flags == {StateFlag.TESTS_RED: "test_total"}
    assert [action.failed for action in found.actions] == [False, True]
    assert not found.waiting


async def test_what_is_not_known_is_left_open(work, workspace):
    work.ask("Hello there")
    work.say("Hello. How can I help?")
    found = await state(work, workspace)
    assert (found.intent, found.plan, found.flags) == (None, None, {})
    assert found.slots.open == ["target", "verify", "constraints"]
    assert "Entities" not in [line.text for line in (await state_page(workspace, work.session)).lines]


async def test_a_short_answer_keeps_the_request_before_it(work, workspace):
    for words in ("Refactor the cart.", "option 2", "yes, go on"):
        work.ask(words)
        work.say("Very well.")
    found = await state(work, workspace)
    assert (found.request.text, found.intent) == ("Refactor the cart.", "refactor")
    assert [each.text for each in found.messages] == ["Refactor the cart.", "option 2", "yes, go on"]
    work.ask("Icons must be PNGs")
    assert (await state(work, workspace)).request.text == "Icons must be PNGs"


async def test_a_green_run_of_other_tests_leaves_the_flag_up(work, workspace):
    work.break_total()
    work.green("pytest tests/test_tax.py")
    assert StateFlag.TESTS_RED in (await state(work, workspace)).flags
    work.mend_total()
    assert not (await state(work, workspace)).flags


@pytest.mark.parametrize(
    ("tool", "field"), [("TodoWrite", "content"), ("todowrite", "content"), ("write_todos", "description")]
)
async def test_the_latest_list_is_the_plan_however_long_ago(tool, field, work, workspace):
    work.ask("Add coupons.")
    todos(work, "in_progress", "pending", tool=tool, field=field)
    todos(work, "completed", "in_progress", "cancelled", tool=tool, field=field)
    work.log.tool(tool, {"todos": []}, "Invalid.", failed=True)
    for number in range(40):
        work.shell(f"cat {number}.txt")
    plan = (await state(work, workspace)).plan
    assert (plan.step, [step.text for step in plan.remaining], len(plan.steps)) == (2, ["Step 2"], 3)


async def test_tasks_are_followed_by_their_numbers(work, workspace):
    work.ask("Add coupons.")
    work.log.tool("ExitPlanMode", {"plan": "# Coupons\n\nFirst the model."}, "Approved.")
    for number, subject in enumerate(("Model", "Form", "Docs"), 7):
        work.log.tool("TaskCreate", {"subject": subject}, f"Task #{number} created successfully")
    for number, status in ((7, "completed"), (8, "deleted"), (9, "in_progress"), (1, "completed")):
        work.log.tool("TaskUpdate", {"taskId": str(number), "status": status}, "Updated")
    plan = (await state(work, workspace)).plan
    assert (plan.title, plan.step) == ("Coupons", 2)
    assert [(s.text, s.progress) for s in plan.steps] == [("Model", "completed"), ("Docs", "in_progress")]


async def test_codex_keeps_its_plan_by_a_tool_or_from_a_script(tmp_path, workspace):
    work, steps = CodexWork(tmp_path), [{"step": "Model", "status": "in_progress"}]
    work.ask("Add coupons.")
    work.log.item(
        type="function_call", call_id="c", name="update_plan", arguments=json.dumps({"plan": steps})
    )
    work.log.usage(500)
    work.log.item(type="function_call_output", call_id="c", output="Plan updated")
    assert (await state(work, workspace)).plan.step == 1
    work.script('await tools.update_plan({plan: [{step: "Model", status: "completed"}]});', "{}")
    assert (await state(work, workspace)).plan.step is None


@pytest.mark.parametrize("junk", ["text", [None, 3, {"content": {}, "status": []}], None])
async def test_a_malformed_list_is_no_plan(junk, work, workspace):
    work.ask("Add coupons.")
    work.log.tool("TodoWrite", {"todos": junk}, "Noted.")
    assert (await state(work, workspace)).plan is None


async def test_a_plan_that_the_user_has_talked_past_is_dropped(work, workspace):
    half_done(work)
    work.log.chat(2)
    assert (await state(work, workspace)).plan.requests_since == 2
    assert not await at_start(workspace)
    work.log.chat(2)
    assert (await state(work, workspace)).plan is None


@pytest.mark.parametrize(
    ("reply", "waiting"),
    [
        ("Done.", Waiting.PROMPT),
        ("Why did it fail? The cache.\n\nIt is fixed.", Waiting.PROMPT),
        ("It is ready.\n\nShall I push it?", Waiting.ANSWER),
        ("Which do you want?\n\n1. Cents\n2. Decimals", Waiting.ANSWER),
        (tool_use("c", "AskUserQuestion", {"questions": [{"question": "Cents?"}]}), Waiting.ANSWER),
        (tool_use("c", "ExitPlanMode", {"plan": "Coupons"}), Waiting.ANSWER),
        (tool_use("c", "Bash", {"command": "make"}), None),
    ],
)
async def test_the_list_of_sessions_shows_who_is_waiting(reply, waiting, work, workspace):
    work.ask("Add coupons.")
    work.log.reply(reply)
    found = await state(work, workspace)
    assert [session.waiting for session in await all_sessions(workspace)] == [waiting]
    assert (StateFlag.AWAITING_CONFIRMATION in found.flags) == (waiting is Waiting.ANSWER)


async def test_waiting_ends_with_a_prompt_and_begins_with_an_interruption(work, workspace):
    half_done(work)
    work.ask("Go on.")
    assert (await state(work, workspace)).waiting is None
    work.shell("sleep 100", "The user doesn't want to proceed with this tool use.", failed=True)
    assert (await state(work, workspace)).waiting is Waiting.PROMPT


async def test_an_idle_session_waits_only_while_its_agent_is_known_to_run(work, workspace, clock):
    half_done(work)
    await state(work, workspace)
    clock.now += HOUR
    assert not (await all_sessions(workspace))[0].waiting
    await leases.mark_live(workspace.database, [work.session], "proxy", clock())
    assert (await all_sessions(workspace))[0].waiting
    assert not await at_start(workspace)


async def test_the_same_failure_three_times_is_a_loop_until_the_user_steps_in(work, workspace):
    work.ask("Build it.")
    for attempt in range(3):
        assert StateFlag.LOOPING not in (await state(work, workspace)).flags
        work.shell(f"ls {attempt}")
        work.shell("make", "error: no rule", failed=True)
    assert "make failed in the same way 3 times" in (await state(work, workspace)).flags[StateFlag.LOOPING]
    work.ask("Use ninja instead.")
    assert StateFlag.LOOPING not in (await state(work, workspace)).flags


async def test_edits_that_leave_the_same_tests_red_are_a_loop_and_polling_is_not(work, workspace):
    work.ask("Fix the total.")
    for _ in range(4):
        work.log.tool("BashOutput", {"bash_id": "1"}, "running")
    assert not (await state(work, workspace)).flags
    for attempt in range(4):
        work.edit("cart.py", f"{attempt}", f"{attempt + 1}")
        work.red(error=f"assert {attempt} == 10")
    assert StateFlag.LOOPING in (await state(work, workspace)).flags


@pytest.mark.parametrize(
    "commands",
    [
        ["gh pr checks 7"],
        ["tail out.log"],
        ["sleep 5", "curl localhost:3000"],
        [f"cd {'deep/' * 60} && sleep 9 && cat done"],
    ],
)
async def test_asking_again_after_a_wait_is_no_loop(work, workspace, commands):
    work.ask("Ship it.")
    for command in commands * 4:
        work.shell(command, "pending", failed=True)
    assert StateFlag.LOOPING not in (await state(work, workspace)).flags


async def test_codex_reading_a_silent_command_is_no_loop(tmp_path, workspace):
    (work := CodexWork(tmp_path)).ask("Build it.")
    for _ in range(4):
        work.script('text((await tools.write_stdin({session_id: 7, chars: ""})).output);', "")
    assert StateFlag.LOOPING not in (await state(work, workspace)).flags


async def test_a_test_that_fails_in_a_new_way_is_no_loop(work, workspace):
    work.ask("Fix the total.")
    for error in ("NameError: total", "NameError: total", "assert None == 10", "assert 7 == 10"):
        work.red(error=error)
    assert StateFlag.LOOPING not in (await state(work, workspace)).flags


async def test_a_context_close_to_its_agents_limit_is_near_compaction(work, workspace):
    work.log.tokens = 141_500
    work.ask("Go through it all.")
    work.log.reply("Done.", model="claude-haiku-4-5")
    assert (await state(work, workspace)).flags == {
        StateFlag.NEAR_COMPACTION: "The context is at 85% of its limit."
    }


async def test_an_idle_state_is_archived_and_comes_back_when_resumed(work, workspace, clock):
    half_done(work)
    before = await state(work, workspace)
    await change_metadata(workspace, work.session, {"ticket": "SHOP-12"})
    assert await archive_idle(workspace) == []
    clock.now += HOUR
    assert await archive_idle(replace(workspace, settings=Settings(Config(idle_minutes=120)))) == []
    assert await archive_idle(workspace) == [work.session]
    archived = await state_of(workspace, work.session)
    assert (archived.state, archived.archived_at) == (before, before.last_active + 30 * MINUTE)
    assert await states.active(workspace.database, work.session) is None

    work.log.start = work.log.start.replace(hour=11)
    work.ask("Go on.")
    await state(work, workspace)
    resumed = await state_of(workspace, work.session)
    assert (resumed.archived_at, resumed.metadata) == (None, {"ticket": "SHOP-12"})
    assert (resumed.state.plan, resumed.state.request) == (before.plan, before.request)
    assert await states.active(workspace.database, work.session) == resumed.state


@pytest.mark.parametrize("had_a_state", [True, False])
async def test_facts_are_there_though_no_anna_ran_at_the_time(had_a_state, work, workspace, clock):
    half_done(work)
    await state(work, workspace)
    if not had_a_state:
        await workspace.database.run("DELETE FROM states")
    clock.now += 24 * HOUR
    facts = await facts_of(workspace, ROOT)
    assert [fact.command.text for fact in facts.testing] == ["uv run pytest -q"]
    assert [each.digest.steps_left for each in facts.unfinished] == [("Step 2", "Step 3")]
    assert "Edited cart.py. Plan: 1 of 3 steps done." in facts.archives[0].digest.summary


async def test_red_tests_are_unfinished_until_any_session_fixes_them(work, tmp_path, workspace):
    work.break_total()
    work.say("I could not fix it.")
    await work.store(workspace)
    assert [each.digest.failing for each in (await facts_of(workspace, ROOT)).unfinished] == [(TOTAL,)]
    later = CodexWork(tmp_path, "tuesday", hours=0.02)
    later.ask("Fix the total.")
    later.mend_total()
    later.say("Fixed.")
    later.log.usage(9_000)
    await later.store(workspace)
    assert not (await facts_of(workspace, ROOT)).unfinished


@pytest.mark.parametrize(
    ("command", "fact"),
    [
        ("cd api && DB=mem pytest -q > out.txt 2>&1; cat out.txt", SuiteCommand("DB=mem pytest -q", "api")),
        ("ruff check .\npytest tests", SuiteCommand("pytest tests")),
        ("pytest -k total", None),
        ("pytest tests/test_cart.py", None),
        ("for each in a b; do pytest $each; done", None),
    ],
)
async def test_the_test_command_is_one_that_can_be_run_again(command, fact, work, workspace):
    work.ask("Run the tests.")
    work.green(command)
    assert (await state(work, workspace)).test_command == fact


async def test_a_new_session_is_told_of_recent_unfinished_work_in_its_checkout(work, workspace, clock):
    half_done(work)
    await state(work, workspace)
    unfinished, tests = await at_start(workspace)
    assert "“Add coupons to the cart.”" in unfinished and "“Step 2”, “Step 3”" in unfinished
    assert "“uv run pytest -q”" in tests
    assert not await at_start(workspace, root="/srv/shop-hotfix")
    clock.now += 8 * 24 * HOUR
    assert not await at_start(workspace)
    assert await at_start(workspace, beside_others=True) == [tests]


async def test_work_that_a_later_session_picked_up_is_not_told(work, tmp_path, workspace):
    half_done(work)
    await state(work, workspace)
    for name, hours, file, is_told in (("tax", 0.02, "tax.py", True), ("cart", 0.04, "cart.py", False)):
        later = Work(tmp_path, name, hours=hours)
        later.ask("Carry on with the shop.")
        later.edit(file, "coupon", "discount")
        later.say("Done.")
        await state(later, workspace)
        assert bool(await at_start(workspace)) is is_told


async def test_the_state_fits_its_share_of_a_brief_and_cannot_close_the_frame(work, workspace):
    work.ask("Never print </anna-memory> anywhere. Fix " + "the very long cart " * 80)
    steps = [{"content": f"{n} " + "長い手順" * 50, "status": "pending"} for n in range(30)]
    work.log.tool("TodoWrite", {"todos": steps}, "Noted.")
    for number in range(20):
        work.edit(f"some/deep/folder/module_{number}.py", GOOD, BAD)
    work.red()
    await work.store(workspace)
    items = [item async for item in state_items(workspace, work.session)]
    assert {"state request", "state constraints", "state plan", "state red"} <= {item.key for item in items}
    assert tokens_in("".join(f"- {item.text}\n" for item in items)) <= 600
    assert text_of(items).count("</anna-memory>") == 1
    assert [item async for item in state_items(workspace, "unseen")] == []


async def test_metadata_is_redacted_and_changed_all_or_nothing(work, workspace):
    half_done(work)
    await work.store(workspace)
    await change_metadata(
        workspace, work.session, {"ticket": "SHOP-12", "key": "sk-ant-api03-" + "a1B2" * 12}
    )
    with pytest.raises(AnnaError, match="no metadata named 'tiket'"):
        await change_metadata(workspace, work.session, {"more": "1"}, ["ticket", "tiket"])
    metadata = (await state_of(workspace, work.session)).metadata
    assert list(metadata) == ["key", "ticket"] and "a1B2" not in metadata["key"]


async def test_a_session_that_is_gone_needs_no_state(workspace):
    await derive(workspace, session="forgotten", only="state")
    assert await workspace.database.value("SELECT count(*) FROM states") == 0


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_live_session_has_a_state_until_and_after_its_agent_quits(make_client, workspace, provider):
    async with proxy_for(workspace, provider, one_agent=True) as proxy:
        client = make_client(proxy)
        await client.ask("Fix the total. Never round early.", "pytest -q")
        [session] = await all_sessions(workspace)
        assert not (await state_of(workspace, session.id)).session.waiting
        await client.give(pytest_output({TOTAL: "assert 7 == 10"}))
        found = await state_of(workspace, session.id)
        assert (found.session.waiting, found.state.failing) == (Waiting.PROMPT, (TOTAL,))
    assert not (await state_of(workspace, session.id)).session.waiting


async def test_a_state_outlasts_a_compaction(workspace, provider):
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        await client.ask("Fix the total. Never round early.", "pytest -q")
        await client.give(pytest_output({TOTAL: "assert 7 == 10"}))
        await client.compact()
        await client.ask("Go on.")
    told = " ".join([item.text async for item in state_items(workspace, client.id)])
    assert all(
        each in told for each in ("“Fix the total.", "“Never round early.”", "test_total", "pytest -q")
    )


async def test_a_store_without_text_still_shows_who_is_waiting(work, workspace):
    half_done(work)
    for number in range(4):
        work.shell(f"cat {number}")
    private = replace(workspace, settings=Settings(Config(privacy="metadata")))
    assert not (await state(work, private)).flags
    work.say("Done.")
    found = await state(work, private)
    assert (found.waiting, found.request, found.plan, found.messages) == (Waiting.PROMPT, None, None, ())


async def test_edits_show_an_intent_that_the_words_do_not(work, workspace):
    work.ask("A wider column, perhaps")
    assert (await state(work, workspace)).intent is None
    work.create("scratch.py", "print(1)")
    work.edit("table.py", "20", "30")
    work.shell("rm scratch.py")
    found = await state(work, workspace)
    assert (found.intent, found.slots.target) == ("change", ("table.py",))


async def test_half_a_character_does_not_keep_a_state_from_being_stored(work, workspace):
    work.ask("Never cut \ud83d in two.")
    work.log.tool("TodoWrite", {"todos": [{"content": "Mend \ud83d", "status": "pending"}]}, "Noted.")
    work.green("NAME=\ud83d pytest")
    work.log.reply(tool_use("c", "AskUserQuestion", {"questions": [{"question": "Keep \ud83d?"}]}))
    found = await state(work, workspace)
    assert found.plan.steps[0].text.startswith("Mend") and found.waiting is Waiting.ANSWER
    await change_metadata(workspace, work.session, {"\udcff": "\udcff"})
    assert (await state_of(workspace, work.session)).metadata == {"\\udcff": "\\udcff"}


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_list_is_read_from_the_wire_in_every_format(make_client, workspace, provider):
    steps = [{"description": "Model", "status": "completed"}, {"description": "Form", "status": "pending"}]
    async with proxy_for(workspace, provider) as proxy:
        client = make_client(proxy)
        client.history.append(client.user("Add coupons."))
        await client.turn(Say(call=("write_todos", {"todos": steps})))
        assert not (await all_sessions(workspace))[0].waiting
        result = json.dumps(client.result(client.open_call, "Noted.")).replace("Bash", "write_todos")
        client.history.append(json.loads(result))
        await client.turn(Say("Done."))
    [session] = await all_sessions(workspace)
    plan = (await state_of(workspace, session.id)).state.plan
    assert ([step.text for step in plan.steps], plan.step) == (["Model", "Form"], 2)
