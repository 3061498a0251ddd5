"""What is recalled about the code that a prompt names, and about work that is like a description."""

import pytest

from anna_tui.model.briefs import BriefTrigger, Occasion
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.memory.queries import tried_before
from tests.support.work import ROOT, Work

WHY = "The warehouse rejects more than 50 rows at once, so I'll send 40."
FLAG = "With `--fast` the dump skips locked tables, so it must go."


@pytest.fixture(autouse=True)
async def history(workspace, tmp_path):
    work = Work(tmp_path)
    work.ask("Uploads hang.")
    work.edit("stock.py", "MAX_UPLOAD_BATCH_ROWS = 500", "MAX_UPLOAD_BATCH_ROWS = 40", WHY)
    work.ask("Tidy up.")
    work.edit("tax.go", "func taxRate() {", "func taxRateFor() {\nswitch region {", "Now the helper.")
    work.edit("tools/export.sh", "dump --fast", "dump", FLAG)
    work.edit("cart.py", "oldTotal = 1", "def cartTotal():", "Rewriting it, since the rest is redundant.")
    await work.store(workspace)


async def told(workspace, prompt, session="today"):
    brief = await brief_for(workspace, BriefTrigger(Occasion.PROMPT, session, "claude-code", ROOT, prompt))
    return brief.text if brief else ""


@pytest.mark.parametrize(
    "prompt",
    [
        "Set MAX_UPLOAD_BATCH_ROWS to 200",
        "Raise the max upload batch size to 200",
        "Send more rows from stock.py",
        "Send the warehouse more rows at once",
    ],
)
async def test_a_prompt_that_names_code_gets_the_reason_for_it(workspace, prompt):
    assert WHY in await told(workspace, prompt)
    assert not await told(workspace, prompt, session="monday")


@pytest.mark.parametrize(
    "prompt",
    [
        "Rename taxRateFor",
        "Rename cartTotal",
        "Review this. MAX_UPLOAD_BATCH_ROWS is fine. " + "The rest needs a closer look. " * 15,
        "Add a progress bar to the upload",
        "Add type hints to stock.py",
        "What is this?\n```\nMAX_UPLOAD_BATCH_ROWS\n```",
        'batch" OR (rows NEAR * ""',
    ],
)
async def test_a_prompt_gets_nothing_if_no_reason_bears_on_it(workspace, prompt):
    assert not await told(workspace, prompt)


async def test_a_flag_is_a_name(workspace):
    assert FLAG in await told(workspace, "Pass --fast to speed it up")
    assert not await told(workspace, "Pass --faster to speed it up")


async def test_a_chore_is_not_like_an_earlier_one_that_went_wrong(workspace, tmp_path):
    chore = "Fix the review comments and failing checks on both PRs"
    work = Work(tmp_path, "tuesday", hours=24)
    work.break_total(chore)
    await work.store(workspace)
    assert not await told(workspace, chore)


async def test_a_score_counts_prose_above_code_and_keywords_not_at_all(workspace):
    async def scores(text):
        return [match.score for match in await tried_before(workspace, ROOT, text, 5)]

    assert await scores("warehouse uploads") == [1]
    assert await scores("region") == [0.6]
    assert await scores("switch") == await scores("warehouse in sqlite") == []
