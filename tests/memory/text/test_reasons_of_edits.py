"""Which of an agent's words are the reason for an edit."""

from anna_tui.service.memory.queries import latest_edits
from tests.support.work import ROOT, Work

ASIDES = "I am leaving the other suggestions alone, since they would only move code around for no gain. " * 4


async def reasons(workspace, work):
    await work.store(workspace)
    return {each.edit.file: each.edit.reason for each in await latest_edits(workspace, ROOT)}


async def test_a_long_reply_gives_the_sentence_that_names_the_change(workspace, project):
    work = Work(project)
    work.say(f"Using round_half_even stops the drift in totals. {ASIDES}Let me apply that.")
    work.edit("cart.py", "return round(total)", "return round_half_even(total)")
    work.edit("orders.py", "limit = 5", "limit = 6")
    found = await reasons(workspace, work)
    assert found["cart.py"] == "Using round_half_even stops the drift in totals. … Let me apply that."
    assert "drift" not in found["orders.py"]
