"""What a session is told of its own work after a compaction."""

import pytest
from msgspec.structs import replace

from anna_tui.agents.profile import Kept
from anna_tui.agents.registry import profile_of
from anna_tui.model.briefs import BriefTrigger, Occasion
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.derive.registry import derive
from anna_tui.service.state import queries
from anna_tui.service.workspace import open_workspace
from tests.service.state.test_states import state, todos
from tests.service.test_titles import COMMAND
from tests.support.transcripts import START
from tests.support.work import ROOT, CodexWork, Work

TASK = "Add coupons to the cart."
DECLINED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.fixture
async def workspace(clock):
    clock.now = START.timestamp() + 300
    async with open_workspace(clock=clock) as opened:
        yield opened


@pytest.fixture
def work(tmp_path):
    work = Work(tmp_path)
    work.ask(TASK)
    return work


@pytest.fixture(autouse=True)
def terse_summaries(monkeypatch):
    """The agent's summary is taken to lack the task, so that every line of the state shows."""

    def terse(agent):
        profile = profile_of(agent)
        if profile.compaction.keeps is not Kept.TASK_IN_SUMMARY:
            return profile
        return replace(profile, compaction=replace(profile.compaction, keeps=Kept.NOTHING))

    monkeypatch.setattr(queries, "profile_of", terse)


async def told(work, workspace):
    await work.store(workspace)
    await derive(workspace)
    brief = await brief_for(workspace, BriefTrigger(Occasion.COMPACTION, work.session, "claude-code", ROOT))
    return brief.text if brief else ""


async def test_an_interruption_starts_no_task(work, workspace):
    work.shell("ls")
    work.ask("Remove the scratch folder from the index")
    work.edit("cart.py", "total", "total - coupon")
    assert f"asked “{TASK}”" in await told(work, workspace)


@pytest.mark.parametrize(
    ("said", "is_task"), [("Amounts should be whole cents everywhere", False), ("Fix the login page.", True)]
)
async def test_after_a_question_only_an_order_starts_a_task(said, is_task, work, workspace):
    work.say("Cents or decimals?")
    work.ask(said)
    work.edit("cart.py", "total", "total - coupon")
    assert (await state(work, workspace)).request.text == (said if is_task else TASK)


async def test_the_task_of_an_open_plan_is_the_prompt_that_led_to_it(work, workspace):
    todos(work, "in_progress", "pending", "pending")
    work.say("The model is in.")
    work.ask("Remove the scratch folder from the index")
    todos(work, "completed", "in_progress", "pending")
    assert f"asked “{TASK}”" in await told(work, workspace)


async def test_a_request_that_the_talk_has_left_behind_is_not_told(work, workspace):
    for number in range(4):
        work.say("Very well.")
        work.ask(f"option {number}")
    assert TASK not in await told(work, workspace)


async def test_a_programs_prompt_is_no_request(tmp_path, workspace):
    work = Work(tmp_path, "tuesday")
    work.ask("--- TRANSCRIPT ---\nUser: fix the cart")
    assert (await state(work, workspace)).request is None


@pytest.mark.parametrize(("name", "task"), [("goal", "/goal add a cart"), ("model", None)])
async def test_a_goal_is_the_request_and_an_interruption_never_is(name, task, tmp_path, workspace):
    work = Work(tmp_path, "tuesday")
    work.ask(COMMAND.format(name, "add a cart"))
    work.shell("ls")
    work.ask("no need to look outside this folder")
    request = (await state(work, workspace)).request
    assert (request and request.text) == task


async def test_shipped_work_is_finished_despite_a_closing_offer(work, workspace):
    work.edit("cart.py", "total", "total - coupon")
    work.shell("git commit -am Coupons")
    work.say("Shall I open a pull request?")
    assert not await told(work, workspace)


@pytest.mark.parametrize(
    ("said", "is_kept"),
    [
        ("Never push to main.", True),
        ("We should not touch the default ssh config", True),
        ("Look at this:\n\n    Never store paths or keys.", False),
        ("Never includes: paths or keys.", False),
        ("always calls showUsage on the root command", False),
        ("don't remove the file.. i need that file", False),
        ("Don't push yet.", False),
    ],
)
async def test_only_the_users_own_standing_instructions_outlast_a_task(said, is_kept, work, workspace):
    for words in (said, "Now fix the login."):
        work.say("Very well.")
        work.ask(words)
    assert (await state(work, workspace)).slots.constraints == ((said,) if is_kept else ())


@pytest.mark.parametrize(
    ("reply", "is_left"),
    [("Implementation complete.", False), ("All done but for the docs.", True), ("Step 1 is done.", True)],
)
async def test_unticked_steps_go_once_the_work_is_reported_complete(reply, is_left, work, workspace):
    todos(work, "completed", "in_progress", "pending")
    work.say(reply)
    assert ("Not ticked off: “Step 2”" in await told(work, workspace)) is is_left


@pytest.mark.parametrize("heading", ["Item 1: Model", "Model"])
async def test_a_plans_steps_are_its_work_and_not_its_verification(heading, work, workspace):
    plan = f"# Coupons\n## Context\nNone.\n## {heading}\nA table.\n## Verification\n1. The build passes"
    work.log.tool("ExitPlanMode", {"plan": plan}, "Approved.")
    assert "Steps: “Model”." in await told(work, workspace)


async def test_a_declined_plan_is_not_the_plan(work, workspace):
    work.log.tool("ExitPlanMode", {"plan": "# Vouchers\n1. Model"}, DECLINED, failed=True)
    assert "Vouchers" not in await told(work, workspace)


async def test_the_last_test_command_counts_though_a_pipe_hid_its_result(work, workspace):
    work.green("pytest tests/test_tax.py")
    work.shell("go test ./... | grep -v ^ok | tail -10")
    assert "last run with “go test ./...”" in await told(work, workspace)


async def test_a_sandboxs_denial_is_no_red_test(work, workspace):
    work.red(error="PermissionError: [Errno 1] Operation not permitted")
    assert "Tests were red" not in await told(work, workspace)


async def test_a_failure_from_before_any_edit_is_given_no_cause(work, workspace):
    for _ in range(3):
        work.red()
    text = await told(work, workspace)
    assert "still open" in text and "Likely cause" not in text


async def test_polling_red_ci_makes_no_decision(work, workspace):
    for _ in range(3):
        work.shell("gh pr checks 3", "lint\tfail\t1m\t\n")
    assert "still open" not in await told(work, workspace)


async def test_a_crash_of_other_tests_is_not_a_failures_last_run(work, workspace):
    failed = "test cart::total ... FAILED\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored"
    work.shell("cargo test cart", f"Exit code 101\nrunning 1 test\n{failed}", failed=True)
    work.shell("cargo test tax", "Exit code 101\nerror: test failed, to rerun pass `--bin shop`", failed=True)
    named, nameless = sorted(await work.breakages(workspace), key=lambda each: not each.span.tests)
    assert (named.span.latest.command, nameless.span.red.command) == ("cargo test cart", "cargo test tax")


async def test_a_call_to_keep_going_is_no_task(work, workspace):
    work.say("The first half is in.")
    work.ask("just keep going until done")
    work.edit("cart.py", "total", "total - coupon")
    assert f"asked “{TASK}”" in await told(work, workspace)


async def test_a_question_that_was_answered_is_not_the_work_in_hand(tmp_path, workspace):
    work = Work(tmp_path, "tuesday")
    work.ask("Why are the coupon totals rounded?")
    work.say("For the receipts.")
    work.ask("commit and push")
    work.shell("git status")
    assert "totals rounded" not in await told(work, workspace)


async def test_a_restored_file_was_not_edited(work, workspace):
    work.edit("cart.py", "total", "total - coupon")
    work.shell("git checkout -- tax.py")
    assert "Files edited, latest first: cart.py." in await told(work, workspace)


@pytest.mark.parametrize(("said", "stands"), [("commit and push", False), ("btw I renamed the folder", True)])
async def test_a_request_is_over_once_its_reply_is_followed_by_another(said, stands, work, workspace):
    work.edit("cart.py", "total", "total - coupon")
    work.say("Coupons are in.")
    work.ask(said)
    work.shell("git status")
    text = await told(work, workspace)
    assert (TASK in text) is stands
    assert f"latest message was “{said}”" in text and "Coupons are in" not in text


async def test_a_request_that_has_shipped_is_over_though_the_agent_was_interrupted(work, workspace):
    work.edit("cart.py", "total", "total - coupon")
    work.shell("git commit -am Coupons && git push")
    for number in range(30):
        work.shell(f"gh pr checks {number}")
    work.ask("address the feedback")
    work.shell("gh pr view")
    text = await told(work, workspace)
    assert "address the feedback" in text and TASK not in text and "cart.py" not in text


async def test_an_untested_edit_is_told_and_the_agents_words_are_left_to_its_summary(work, workspace):
    work.green()
    work.edit("cart.py", "total", "total - coupon", "The model is in, and the total comes next.")
    text = await told(work, workspace)
    assert "the total comes next" not in text
    assert "last run with “pytest -q”, before the latest edit." in text


async def test_a_call_to_go_on_does_not_hide_the_message_before_it(work, workspace):
    for said in ("yes, and do meaningful commits", "keep going"):
        work.say("Very well.")
        work.ask(said)
    assert "telling it to go on, was “yes, and do meaningful commits”" in await told(work, workspace)


async def test_a_plan_is_doubted_after_an_edit_and_dropped_after_a_commit(work, workspace):
    todos(work, "in_progress", "pending")
    work.edit("cart.py", "total", "total - coupon")
    assert "1 edit ago, so some of its open steps may be done: “Step 1”" in await told(work, workspace)
    work.shell("git commit -am Coupons")
    work.edit("tax.py", "total", "total - coupon")
    text = await told(work, workspace)
    assert "Step 1" not in text and "latest first: tax.py." in text


async def test_a_folder_that_was_formatted_is_no_edited_file(work, workspace):
    work.edit("shop/cart.py", "total", "total - coupon")
    work.shell("ruff format shop", "1 file reformatted")
    assert "latest first: shop/cart.py." in await told(work, workspace)


@pytest.mark.parametrize(
    "words", ["One unrelated platform test fails on macOS.", "That failure is not from the coupons."]
)
async def test_a_failure_is_told_with_the_words_that_explained_it_away(words, work, workspace):
    work.red()
    work.say(words)
    await told(work, workspace)
    brief = await brief_for(workspace, BriefTrigger(Occasion.START, "new", "codex", ROOT))
    assert f"The agent said “{words}”" in brief.text


async def test_an_agent_that_keeps_the_users_messages_is_not_told_them(tmp_path, workspace):
    work = CodexWork(tmp_path, "tuesday")
    work.ask(TASK)
    work.edit("cart.py", "total", "total - coupon")
    work.ask("btw I renamed the folder")
    work.shell("ls")
    text = await told(work, workspace)
    assert "its state: Files edited" in text and TASK not in text and "renamed" not in text


@pytest.mark.parametrize("lines", [25, 90])
async def test_pasted_output_is_shortened_around_its_error(lines, tmp_path, workspace):
    work = Work(tmp_path, "tuesday")
    work.ask("Fix the import.\n" + "reading an order\n" * lines + "error: load order 12: not found")
    work.shell("ls")
    text = await told(work, workspace)
    assert "“Fix the import. reading" in text and "… error: load order 12: not found”" in text


async def test_a_task_that_the_summary_has_is_told_only_beside_some_news(work, workspace, monkeypatch):
    monkeypatch.setattr(queries, "profile_of", profile_of)
    todos(work, "in_progress", "pending")
    assert not await told(work, workspace)
    work.edit("cart.py", "total", "total - coupon")
    text = await told(work, workspace)
    assert TASK in text and "cart.py" in text
