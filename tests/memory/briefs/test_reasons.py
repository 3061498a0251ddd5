"""What is recalled about the code that a prompt names, and about work that is like a description."""

import pytest

from anna_tui.model.briefs import BriefTrigger, Occasion
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.memory.queries import tried_before
from tests.support.work import ROOT, Work

WHY = "The warehouse rejects more than 50 rows at once, so I'll send 40."


@pytest.fixture(autouse=True)
async def history(workspace, tmp_path):
    work = Work(tmp_path)
    work.ask("Uploads hang.")
    work.edit("stock.py", "MAX_UPLOAD_BATCH_ROWS = 500", "MAX_UPLOAD_BATCH_ROWS = 40", WHY)
    work.ask("Tidy up.")
    work.edit("tax.go", "func taxRate() {", "func taxRateFor() {\nswitch region {", "Now the helper.")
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
    ],
)
async def test_a_prompt_that_names_code_gets_the_reason_for_it(workspace, prompt):
    assert WHY in await told(workspace, prompt)
    assert not await told(workspace, prompt, session="monday")


@pytest.mark.parametrize(
    "prompt",
    [
        "Rename taxRateFor",
        "Add a progress bar to the upload",
        "Add type hints to stock.py",
        "What is this?\n```\nMAX_UPLOAD_BATCH_ROWS\n```",
        'batch" OR (rows NEAR * ""',
    ],
)
async def test_a_prompt_gets_nothing_if_no_reason_bears_on_it(workspace, prompt):
    assert not await told(workspace, prompt)


async def test_a_score_counts_prose_above_code_and_keywords_not_at_all(workspace):
    async def scores(text):
        return [match.score for match in await tried_before(workspace, ROOT, text, 5)]

    assert await scores("warehouse uploads") == [1]
    assert await scores("region") == [0.6]
    assert await scores("switch") == await scores("warehouse in sqlite") == []
