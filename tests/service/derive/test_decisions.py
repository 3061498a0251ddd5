"""The decisions that are made from an agent's traffic."""

import pytest

from anna_tui.config import Config
from anna_tui.memory.decisions.brief import item_of
from anna_tui.model.breakages import Verdict
from anna_tui.model.briefs import BriefTrigger, Channel, Occasion
from anna_tui.model.decisions import DAY, Decider, DecisionState
from anna_tui.service.briefs.select import brief_for, note_given
from anna_tui.service.decisions import manual, queries
from anna_tui.service.derive.registry import derive, rebuild
from anna_tui.service.memory import corrections
from anna_tui.service.memory.queries import what_broke
from anna_tui.service.workspace import open_workspace
from tests.support.answers import Say
from tests.support.clients import ClaudeCode
from tests.support.transcripts import START, ClaudeLog
from tests.support.work import BAD, GOOD, ROOT, CodexWork, Work

STEPS = ("Read cart.py", "Rewrite line_total", "Run the tests")


@pytest.fixture
async def workspace(clock):
    clock.now = START.timestamp() + 600
    async with open_workspace(clock=clock) as opened:
        yield opened


async def made(workspace, *works, **filters):
    """Oldest first."""
    for work in works:
        await work.store(workspace)
    await derive(workspace, project=ROOT)
    return (await queries.query(workspace, ROOT, **filters))[::-1]


async def links(workspace, decision):
    record = await queries.get_record(workspace, decision.id)
    return {link.seen_from(decision.id) for link in record.links}


def plan(work, steps=STEPS, done=0):
    todos = [{"content": s, "status": "completed" if n < done else "pending"} for n, s in enumerate(steps)]
    work.log.tool("TodoWrite", {"todos": todos}, "Noted.")


def whole_story(work):
    work.ask("Speed up cart.py. Never touch the migrations.")
    plan(work)
    work.green()
    work.edit("cart.py", GOOD, BAD, "Adding is cheaper than multiplying.")
    work.red()
    work.say("I replaced the product with a sum.")
    work.ask("Fix the total.")
    work.mend_total()
    work.say("The product is back in place.")
    return work


async def test_a_plan_holds_its_request_parts_alternatives_and_confidence(workspace, home):
    work = Work(home)
    work.ask("Fix the rounding in cart.py.")
    work.say("I'll change line_total rather than its callers. I'm 80% sure that this is the place.")
    plan(work)
    plan(work, done=1)
    [decision] = await made(workspace, work, states=DecisionState)
    details = decision.details
    assert (decision.type, decision.priority, decision.keep_until - decision.at) == (
        "routing",
        "high",
        30 * DAY,
    )
    assert (details.intent, details.choice, details.steps) == ("fix", "to-do list", STEPS)
    assert (details.files, details.parts, details.confidence) == (("cart.py",), ("line_total",), "80% sure")
    assert details.alternatives == ("I'll change line_total rather than its callers.",)

    plan(work, ("Use Decimal throughout", "Migrate the prices"))
    [new] = await made(workspace, work)
    assert new.details.steps[0] == "Use Decimal throughout"
    assert await links(workspace, new) == {("supersedes", decision.id)}


async def test_a_list_that_is_written_step_by_step_is_one_decision(workspace, home):
    work = Work(home)
    work.ask("Add coupons.")
    for step in STEPS:
        work.log.tool("TaskCreate", {"subject": step}, "Created.")
        assert await made(workspace, work) == []
    work.shell("ls")
    assert [each.details.steps for each in await made(workspace, work, states=DecisionState)] == [STEPS]


async def test_plans_in_prose_in_scripts_and_in_no_known_shape(workspace, home):
    claude, codex = Work(home), CodexWork(home, "tuesday", hours=0.1)
    claude.ask("Plan the coupons.")
    for tool in ("TodoWrite", "Task", "ExitPlanMode", "TaskCreate"):
        claude.log.tool(tool, {"todos": [1, None], "plan": 7, "prompt": []}, "Invalid input.", True)
    claude.log.tool("ExitPlanMode", {"plan": "# Coupons\n1. Add a table\n2. Apply them"}, "Approved.")
    codex.ask("Add coupons.")
    codex.script('await tools.update_plan({plan: [{step: "Add a table", status: "pending"}]});', "{}")
    found = await made(workspace, claude, codex, type="routing")
    assert [(each.details.choice, each.details.steps) for each in found] == [
        ("written plan", ("Add a table", "Apply them")),
        ("to-do list", ("Add a table",)),
    ]


@pytest.mark.parametrize("child_first", [False, True])
async def test_a_sub_agents_work_is_linked_to_the_call_that_started_it(workspace, home, child_first):
    parent, child, prompt = Work(home), Work(home), "Find every caller. Always quote the line."
    parent.ask("Explain how totals work.")
    parent.log.tool(
        "Agent", {"subagent_type": "Explore", "description": "Find callers", "prompt": prompt}, "Two."
    )
    child.log = ClaudeLog(home / "monday/subagents/agent-a1.jsonl", "monday", agentId="a1", isSidechain=True)
    child.ask(prompt)
    child.say("There are two callers of it.")
    await made(workspace, child if child_first else parent)
    found = {each.type: each for each in await made(workspace, parent, child)}
    assert found.keys() == {"routing", "task"} and found["routing"].details.choice == "sub-agent Explore"
    assert await links(workspace, found["task"]) == {("delegated-by", found["routing"].id)}


async def test_a_task_is_decided_once_its_work_ends_and_again_if_it_goes_on(workspace, home):
    work = Work(home)
    work.ask("What is a cart?")
    work.say("A list of things to buy.")
    work.ask("Add discounts.")
    work.create("tests/test_discount.py", "def test_half_off():\n    assert off(10) == 5\n")
    work.edit("cart.py", GOOD, f"{GOOD} - off", "Now the code:")
    assert await made(workspace, work) == []
    work.say("Done! Discounts are taken off each line.")
    [first] = await made(workspace, work)
    assert (first.type, first.priority, first.keep_until - first.at) == ("task", "medium", 7 * DAY)
    assert (first.details.approach, first.details.outcome) == (
        "Discounts are taken off each line.",
        "untested",
    )
    assert (first.details.files, first.details.tests_written) == (
        ("tests/test_discount.py", "cart.py"),
        ("test_half_off",),
    )
    work.ask("ok, go on")
    work.green()
    work.say("All of the tests pass.")
    [second] = await made(workspace, work)
    assert second.details.outcome == "passed" and await links(workspace, second) == {("supersedes", first.id)}
    assert await links(workspace, first) == {("superseded-by", second.id)}


async def test_work_that_is_simply_left_ends_when_the_session_has_been_idle(workspace, home, clock):
    work = Work(home)
    work.ask("Add discounts.")
    work.edit("cart.py", GOOD, BAD, "Each line gets its own.")
    assert await made(workspace, work) == []
    clock.now += 3_600
    [task] = await made(workspace)
    assert (task.details.outcome, task.details.approach) == ("interrupted", "Each line gets its own.")


@pytest.mark.parametrize("agent", [Work, CodexWork])
async def test_a_breakage_is_an_error_that_its_fix_supersedes(workspace, home, agent):
    work = agent(home)
    work.break_total()
    [red] = await made(workspace, work, type="error")
    assert (red.priority, red.keep_until - red.at, red.details.resolution) == ("critical", 90 * DAY, None)
    assert "assert 7 == 10" in red.details.error and "Adding is cheaper" in red.details.root_cause
    work.mend_total()
    [green] = await made(workspace, work, type="error")
    assert "revert" in green.details.resolution and "needs the product" in green.details.recovery_steps[-1]
    assert ("supersedes", red.id) in await links(workspace, green)


async def test_an_error_that_turns_out_to_be_none_is_withdrawn(workspace, home):
    work = Work(home)
    work.break_total()
    [error] = await made(workspace, work, type="error")
    [breakage] = await what_broke(workspace, ROOT)
    await corrections.correct(workspace, breakage.id, verdict=Verdict.FLAKY)
    assert await made(workspace, type="error") == []
    await corrections.correct(workspace, breakage.id, verdict=Verdict.BROKE)
    [again] = await made(workspace, type="error")
    assert again.id != error.id and (await queries.find_decision(workspace, error.id)).state == "withdrawn"


async def test_a_command_that_keeps_failing(workspace, home):
    work, said = Work(home), "Exit code 1\nBuilding\nerror: cannot find module left-pad\nStopped."
    work.ask("Ship it.")
    for ending in ("", " 2>&1 | tail -5"):
        work.shell(f"npm run deploy{ending}", said, failed=True)
        assert await made(workspace, work) == []
    work.shell("npm cache clean")
    work.shell("npm run deploy", said, failed=True)
    [error] = await made(workspace, work)
    assert "failed 3 times" in error.text and "cannot find module left-pad" in error.details.root_cause
    work.shell("npm install left-pad")
    work.shell("npm run deploy", "Built.")
    [ended] = await made(workspace, work)
    assert ended.details.resolution and ended.details.recovery_steps == (
        "trying again",
        "running “npm cache clean”",
        "running “npm install left-pad”",
    )


async def test_a_lineage_leads_from_a_fix_to_the_plan_that_it_all_began_with(workspace, home):
    work = whole_story(Work(home))
    last = (await made(workspace, work, type="task"))[-1]
    assert [(b.depth, b.relation, b.decision.type) for b in await queries.lineage(workspace, last)] == [
        (0, None, "routing"),
        (1, "implemented-by", "task"),
        (2, "caused", "error"),
        (3, "fixed-by", "task"),
    ]


async def test_reading_line_by_line_again_or_after_a_rebuild_gives_the_same(workspace, home, clock):
    work = whole_story(Work(home))
    at_once = await made(workspace, work, states=DecisionState)
    assert {each.type for each in at_once} == {"routing", "task", "error", "rule"}
    await rebuild(workspace, ROOT)
    assert await made(workspace, work, states=DecisionState) == at_once

    lines = work.log.path.read_text().splitlines(keepends=True)
    async with open_workspace(home / "other.db", clock=clock) as other:
        for count in range(2, len(lines) + 1):
            work.log.path.write_text("".join(lines[:count]))
            piecemeal = await made(other, work)
        assert {each.id for each in piecemeal} == {each.id for each in at_once}
        assert (await queries.lineage(other, at_once[-1]))[0].decision.type == "routing"


async def test_the_brief_after_a_compaction_carries_only_what_is_open(workspace, home):
    work = whole_story(Work(home))
    await work.store(workspace)
    compaction = BriefTrigger(Occasion.COMPACTION, work.session, "claude-code", ROOT)
    assert not [each for each in (await brief_for(workspace, compaction)).items if each.key.startswith("d-")]
    work.break_total()
    work.log.tool("ExitPlanMode", {"plan": "# Coupons\n\n1. Model\n2. Form"}, "Approved.")
    [error] = [each for each in await made(workspace, work, type="error") if not each.details.resolution]
    brief = await brief_for(workspace, compaction)
    assert brief.items[0] == item_of(error) and "Proposed the plan “Coupons”" in brief.items[1].text
    await note_given(workspace, brief, Channel.HOOK)
    assert (await queries.get_record(workspace, error.id)).trail[-1].act == "carried"


async def test_a_fork_repeats_no_decision(workspace, home):
    work, fork = whole_story(Work(home)), Work(home, "tuesday")
    text = work.log.path.read_text().replace("toolu_", "toolu_0123456789abcdef")
    work.log.path.write_text(text)
    before = await made(workspace, work, states=DecisionState)
    fork.log.path.write_text(text.replace('"sessionId": "monday"', '"sessionId": "tuesday"'))
    assert await made(workspace, fork, states=DecisionState) == before


async def test_live_traffic_makes_them_too(proxy):
    client = ClaudeCode(proxy)
    client.history.append(client.user("Review the cart. From now on, use tabs."))
    await client.turn(Say(call=("Task", {"description": "Read the cart", "prompt": "Read it."})))
    await client.give("It is fine.")
    found = await made(proxy.workspace)
    assert {each.type for each in found} == {"rule", "routing", "task"}
    assert {each.session_id for each in found} == {client.id}


@pytest.mark.parametrize(
    ("said", "proposed"),
    [
        ("Fix it. Never edit the migrations.", "Never edit the migrations."),
        ("ok, always run the linter before a commit", "ok, always run the linter before a commit"),
        ("Good. We should never log a token.", "We should never log a token."),
        ("In this repo we use tabs.", "In this repo we use tabs."),
        ("Rule: No new packages, e.g. for dates.", "Rule: No new packages, e.g. for dates."),
        ("Don't push without asking me.", "Don't push without asking me."),
        ("Please do not edit the schema by hand.", "Please do not edit the schema by hand."),
        ("Oh, we don't use mocks in this repo.", "Oh, we don't use mocks in this repo."),
        ("Don't touch the tests. Do not try that again. I don't see it anymore.", None),
        ("Don't worry about it anymore. We don't need that branch anymore.", None),
        ("Don't commit without asking this time.", None),
        ("Never mind, leave it be.", None),
        ("Always fails on the second run. I never saw that line.", None),
        ("Don't commit yet. Should we always retry?", None),
        ("Always skip the slow ones for now.", None),
        ("It prints this:\n```\nNever call this function directly.\n```", None),
    ],
)
async def test_rules_are_proposed_from_standing_instructions_alone(workspace, home, said, proposed):
    work = Work(home)
    work.ask(said)
    work.say("Very well.")
    found = await made(workspace, work)
    assert [(each.text, each.state) for each in found] == [(proposed, "proposed")] * bool(proposed)


async def test_what_the_user_turned_down_or_already_has_is_not_proposed(workspace, home):
    monday, tuesday = Work(home), Work(home, "tuesday")
    await manual.record(workspace, ROOT, "Always use tabs.", author=Decider.USER)
    monday.ask("Never edit the migrations. always use tabs")
    monday.say("Very well.")
    [proposal] = await made(workspace, monday, states=[DecisionState.PROPOSED])
    await manual.withdraw(workspace, proposal.id)
    tuesday.ask("never edit the migrations!")
    tuesday.say("Very well.")
    assert await made(workspace, tuesday, states=[DecisionState.PROPOSED]) == []


async def test_a_withdrawn_error_stays_withdrawn(workspace, home):
    work = Work(home)
    work.break_total()
    [error] = await made(workspace, work, type="error")
    await manual.withdraw(workspace, error.id)
    work.mend_total()
    assert await made(workspace, work, type="error") == []


async def test_without_text_nothing_is_made(home):
    work = whole_story(Work(home))
    for _ in range(3):
        work.shell("make", "Exit code 2", failed=True)
    async with open_workspace(config=Config(privacy="metadata")) as workspace:
        assert await made(workspace, work) == []


async def test_patterns_need_three_cases_and_count_a_request_once(workspace, home):
    work = Work(home)

    async def patterns_after(request, run):
        work.ask(request)
        for name in ("Look left", "Look right"):
            work.log.tool("Task", {"subagent_type": "Explore", "description": name}, "Seen.")
        work.edit(f"file{len(work.log.records)}.py", GOOD, BAD)
        run()
        work.say("That is all for it.")
        await made(workspace, work)
        return [
            (p.kind, p.text, p.tally.count, p.tally.chances)
            for p in await queries.routing_patterns(workspace, ROOT)
        ]

    for request, run in (
        ("Fix a.", work.green),
        ("Fix b.", work.green),
        ("Add c.", work.green),
        ("Fix d.", work.red),
    ):
        assert await patterns_after(request, run) == []
    assert await patterns_after("Fix e.", work.green) == [
        ("success", "For fix requests, a sub-agent Explore succeeds", 3, 4)
    ]
    assert await queries.routing_patterns(workspace, ROOT, "codex") == []
