import pytest

from anna_tui.model.decisions import Enforcement
from anna_tui.service.decisions.rules import rules_of
from tests.support.work import ROOT, Work

pytestmark = pytest.mark.slow


@pytest.fixture
async def enforced(workspace, project):
    (work := Work(project)).ask("Never edit the files under migrations/.")
    work.shell("rm migrations/1.sql", "")
    work.say("It is gone.")
    await work.store(workspace)

    async def enforcements():
        return [rule.enforced for rule in await rules_of(workspace, ROOT)]

    return enforcements


async def test_a_proposal_offers_its_enforcement_which_is_previewed_and_can_be_ended(enforced, screen):
    async with screen("monday") as driver:
        await driver.press("m", "5", "c", "enter")
        assert "change migrations/1.sql" in driver.text("#preview") and await enforced() == []
        await driver.press("enter")
        assert await enforced() == [Enforcement(protect=("migrations/",))]
        await driver.press("g", "V", *"stop", "enter")
    assert await enforced() == [None]


async def test_a_new_rule_forbids_a_command(enforced, screen):
    async with screen("monday") as driver:
        await driver.press("m", "R", *"No deleting", "enter", *"forbid", "enter", *"rm", "enter")
        assert "refused 1 of 1 call" in driver.text("#preview")
        await driver.press("enter")
    assert await enforced() == [Enforcement(forbid=("rm",))]
