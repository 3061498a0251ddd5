"""Briefs keep to open work, and to words that explain."""

import pytest

from anna_tui.memory.text.explanations import why_in
from anna_tui.model.briefs import BriefTrigger, Occasion, ToolUse
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.workspace import open_workspace
from tests.support.transcripts import START
from tests.support.work import ROOT, Work


@pytest.fixture
async def workspace(clock):
    clock.now = START.timestamp() + 24 * 3600
    async with open_workspace(clock=clock) as opened:
        yield opened


@pytest.fixture
def work(tmp_path):
    return Work(tmp_path)


async def told(workspace, occasion, prompt="", use=None, session="today"):
    brief = await brief_for(workspace, BriefTrigger(occasion, session, "claude-code", ROOT, prompt, use))
    return brief.text if brief else ""


def todos(work, *statuses):
    steps = [{"content": f"Step {n}", "status": status} for n, status in enumerate(statuses, 1)]
    work.log.tool("TodoWrite", {"todos": steps}, "Noted.")


@pytest.mark.parametrize(
    ("said", "why"),
    [
        ("Now the parser.", ""),
        ("The bug is confirmed.", ""),
        ("Stage 3: rewrite it so that it streams.", ""),
        ("Taking it out so that it gets its own commit.", ""),
        ("Good. The server rejects empty bodies. Let me edit it:", "The server rejects empty bodies."),
    ],
)
def test_only_a_constraint_or_a_consequence_is_a_reason(said, why):
    assert why_in(said) == why


async def test_a_compaction_brings_back_open_work_and_not_finished_work(work, workspace):
    work.ask("Add coupons to the cart.")
    work.say("I will put them in cart.py.")
    work.ask("not on main")
    work.edit("cart.py", "total", "total - coupon")
    await work.store(workspace)
    text = await told(workspace, Occasion.COMPACTION, session=work.session)
    assert "been asked “Add coupons to the cart.”" in text and "“not on main”" in text
    work.say("Coupons are in.")
    await work.store(workspace)
    assert not await told(workspace, Occasion.COMPACTION, session=work.session)


async def test_work_that_was_committed_is_not_unfinished(work, workspace):
    work.ask("Add coupons to the cart.")
    todos(work, "in_progress", "pending")
    work.edit("cart.py", "total", "total - coupon")
    await work.store(workspace)
    assert "left unfinished" in await told(workspace, Occasion.START)
    work.shell("git add cart.py && git commit -m Coupons")
    await work.store(workspace)
    assert not await told(workspace, Occasion.START)


async def test_a_last_step_that_was_never_ticked_off_is_not_unfinished(work, workspace):
    work.ask("Add coupons to the cart.")
    todos(work, "completed", "in_progress")
    work.edit("cart.py", "total", "total - coupon")
    work.say("All done.")
    await work.store(workspace)
    assert not await told(workspace, Occasion.START)


async def test_a_check_that_the_user_keeps_reporting_comes_with_its_command(tmp_path, workspace):
    for hours in range(2):
        assert not await told(workspace, Occasion.START)
        work = Work(tmp_path, f"session-{hours}", hours=hours)
        work.ask("lint is failing")
        work.shell("uv run ruff check .", "All checks passed!")
        work.say("It passes now.")
        await work.store(workspace)
    text = await told(workspace, Occasion.START)
    assert "red by the user in 2 sessions" in text and "“uv run ruff check .”" in text
    assert "“uv run ruff check .”" in await told(workspace, Occasion.PROMPT, "the linter is red again")


@pytest.mark.parametrize(
    ("said", "is_told"),
    [("Taking this out for a separate commit.", False), ("The bank rejects a third retry.", True)],
)
async def test_a_revert_is_a_lesson_only_if_it_names_a_fault(said, is_told, work, workspace):
    old, new = "attempts = retry_limit(bank)", "attempts = retry_limit(bank) + extra_attempts"
    work.ask("Retry payments more often.")
    work.edit("pay.py", old, new)
    work.edit("pay.py", new, old, said)
    await work.store(workspace)
    again = ToolUse("Edit", {"file_path": f"{ROOT}/pay.py", "old_string": old, "new_string": new}, "Updated.")
    assert bool(await told(workspace, Occasion.TOOL, use=again)) is is_told


async def test_a_number_that_was_given_up_is_recalled(work, workspace):
    work.ask("Reports are cut off.")
    work.edit("jobs.py", "timeout=120_000", "timeout=300_000", "A timeout of 120s is too tight for reports.")
    await work.store(workspace)
    assert "too tight" in await told(workspace, Occasion.PROMPT, "Lower the nightly export timeout to 120s")
    assert not await told(workspace, Occasion.PROMPT, "Raise the nightly export timeout to 600s")


async def test_a_regression_is_recalled_by_a_name_in_its_edits(work, workspace):
    good, bad = "return line_total(price * count)", "return line_total(price + count)"
    work.ask("Speed up the cart.")
    work.green()
    work.edit("cart.py", good, bad, "Now the total.")
    work.red()
    work.edit("cart.py", bad, good)
    work.green()
    await work.store(workspace)
    text = await told(workspace, Occasion.PROMPT, "Inline line_total")
    assert "test_total was broken" in text and "Now the total" not in text
    assert not await told(workspace, Occasion.PROMPT, "Inline line_totals")
    assert not await told(workspace, Occasion.PROMPT, "Add type hints to cart.py")
