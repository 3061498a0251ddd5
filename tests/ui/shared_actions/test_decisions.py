import pytest

from anna_tui.model.decisions import DecisionState, DecisionType
from anna_tui.service.decisions.queries import query
from anna_tui.service.state.queries import state_of
from tests.support.work import ROOT, Work

pytestmark = pytest.mark.slow


async def test_a_key_on_a_block_records_a_rule_which_is_pinned(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("2", "R", *"Keep logins fast", "enter", "enter")
        assert "Keep logins fast" in driver.text("#primacy")
        await driver.press("4", ",")
        assert "RULE     Keep logins fast" in driver.text("#memory")
        await driver.press_until("j", lambda: "Keep logins" in driver.panes.memory.current.text)
        await driver.press("enter", "w")
        assert driver.panes.zone.row.lead.block.features.label == "Login is broken, please fix it."


async def test_a_proposed_rule_is_confirmed_superseded_and_withdrawn(workspace, project, screen):
    (work := Work(project)).break_total("Never edit the files under migrations/.")
    await work.store(workspace)
    async with screen("monday") as driver:
        await driver.press("m", "5")
        assert driver.text("#decisions").startswith(">PROPOSED Never edit")
        await driver.press("V", "enter", "g", "e", *"Ask before migrating", "enter", "g", "enter")
        assert driver.text("#reader").count("superseded-by") == 2
        await driver.press("V", "enter")
    rules = await query(workspace, ROOT, type=DecisionType.RULE, states=DecisionState)
    assert [rule.state for rule in rules] == [
        DecisionState.WITHDRAWN,
        DecisionState.SUPERSEDED,
        DecisionState.SUPERSEDED,
    ]


async def test_the_state_is_shown_and_takes_metadata(workspace, week, screen):
    async with screen("thursday") as driver:
        await driver.press(":", *"metadata", "enter", *"ticket=SHOP-12", "enter", "4", ".", "+")
        assert all(words in driver.text("#memory") for words in ("TESTS RED", "Speed up the cart."))
    assert (await state_of(workspace, "thursday")).metadata == {"ticket": "SHOP-12"}


async def test_briefs_are_previewed(week, screen):
    async with screen("thursday") as driver:
        await driver.press("m", "I", "enter")
        assert all(words in driver.text("#reader") for words in ("<anna-memory>", "After a compaction"))
