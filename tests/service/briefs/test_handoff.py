"""What a hand-over tells, and who is told it."""

import pytest
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.memory.briefs.items import tokens_in
from anna_tui.model.briefs import BriefTrigger, Channel, Occasion
from anna_tui.model.directives import Position
from anna_tui.service.briefs.handoff import handoff_for_run, handoff_of
from anna_tui.service.briefs.select import brief_for, note_given
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.sessions import get_session
from anna_tui.service.state.queries import state_of
from anna_tui.service.steering import changes
from anna_tui.service.steering.pins import pin_text
from tests.support.work import ROOT, Work


@pytest.fixture
def work(project):
    return Work(project)


async def stored(workspace, work):
    await work.store(workspace)
    return await get_session(workspace, work.session)


async def told(workspace, work):
    return (await handoff_of(workspace, await stored(workspace, work))).text


async def test_it_tells_the_task_the_changes_what_is_red_and_the_question(workspace, work):
    work.break_total("Speed up the cart. Don't touch the billing folder.")
    work.say("The total is off. Should it round up or down?")
    await pin_text(workspace, await stored(workspace, work), "Prices are in cents.", Position.PRIMACY_BOTTOM)
    await changes.add_note(workspace, await stored(workspace, work), "The staging shop is down.")
    text = await told(workspace, work)
    assert "Its task was “Speed up the cart." in text
    assert "The user had said “Don't touch the billing folder.”" in text
    assert "“Prices are in cents.”" in text and "The staging shop is down.”" in text
    assert "It changed cart.py." in text and text.count("test_total") == 1
    assert "Its open question to the user: “Should it round up or down?”" in text


async def test_it_names_the_worktree_and_the_branch(workspace, work):
    work.ask("Speed up the cart.")
    session = await stored(workspace, work)
    linked = replace(session, root=f"{ROOT}/.worktrees/fix", branch="faster-cart")
    text = (await handoff_of(workspace, linked)).text
    assert f"- The work is in “{ROOT}/.worktrees/fix”, on the branch “faster-cart”.\n" in text
    assert (
        f"- The work is in “{ROOT}”.\n" in (await handoff_of(workspace, replace(session, branch=None))).text
    )


async def test_it_tells_what_was_ruled_out_and_not_what_is_green_again(workspace, work):
    work.break_total()
    work.mend_total()
    text = await told(workspace, work)
    [ruled_out] = [line for line in text.splitlines() if "test_total" in line]
    assert ruled_out.startswith("- Ruled out:") and "cart.py" in ruled_out
    assert "It had not finished its turn." in text


async def test_a_kept_plan_has_its_progress(workspace, work):
    work.ask("Add coupons to the cart.")
    statuses = {"Parse codes": "completed", "Apply them": "in_progress", "Describe them": "pending"}
    todos = [{"content": step, "status": status} for step, status in statuses.items()]
    work.log.tool("TodoWrite", {"todos": todos}, "Saved.")
    assert (
        "- Its plan, as last updated, had 1 of 3 steps done: “Parse codes”.\n"
        "- Step 2, in progress: “Apply them”\n- Step 3: “Describe them”\n"
    ) in await told(workspace, work)


@pytest.mark.parametrize("is_proposed", [False, True], ids=["in a reply", "for approval"])
async def test_a_written_plan_is_told_without_a_guess_at_its_progress(workspace, work, is_proposed):
    work.ask("Add coupons to the cart.")
    plan = "Plan:\n1. Parse codes\n2. Apply them"
    work.log.tool("ExitPlanMode", {"plan": plan}, "Approved.") if is_proposed else work.say(plan)
    work.create("coupons.py", "CODES = {}\n")
    assert "kept no list of what it had done.\n- Step 1: “Parse codes”" in await told(workspace, work)


@pytest.mark.parametrize("words", ["a long remark", "とても長いメモ"])
async def test_no_part_crowds_another_out(workspace, work, words):
    work.break_total(f"Speed up the cart. {f'{words} ' * 200}")
    work.say("Should it round up or down?")
    session = await stored(workspace, work)
    for number in range(30):
        await changes.add_note(workspace, session, f"{number} {f'{words} ' * 50}")
    text = await told(workspace, work)
    assert 1_500 < tokens_in(text) <= 2_000
    assert all(each in text for each in ("Speed up the cart", "test_total", "up or down", "did not fit"))


async def test_a_message_that_the_user_dropped_is_not_brought_back(workspace, work):
    work.break_total()
    work.ask("The customer behind this is Marchetti Holdings.")
    work.say("Understood.")
    assert "Marchetti" in await told(workspace, work)
    said = (await state_of(workspace, work.session)).state.messages[-1]
    proposal = await changes.propose_drop(workspace, await find_blocks(workspace, [said.block_id]))
    await changes.commit(workspace, proposal)
    assert "Marchetti" not in await told(workspace, work)


async def test_only_a_runs_first_session_is_told_and_nothing_twice(workspace, work):
    work.break_total()
    running = replace(workspace, handoff=await handoff_of(workspace, await stored(workspace, work)))
    first = await brief_for(running, BriefTrigger(Occasion.START, "first", "codex", ROOT))
    assert "hands over" in first.text and first.text.count("failed when last run") == 1
    await note_given(running, first, Channel.HOOK)
    second = await brief_for(running, BriefTrigger(Occasion.START, "second", "codex", ROOT))
    assert not second or "hands over" not in second.text


async def test_it_does_not_cross_projects(workspace, work, tmp_path):
    work.break_total()
    await work.store(workspace)
    with pytest.raises(AnnaError, match="Start the agent there"):
        await handoff_for_run(workspace, work.session, str(tmp_path))
