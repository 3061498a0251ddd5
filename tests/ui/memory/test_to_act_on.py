"""The memory screen's first pane, and its keys."""

import pytest

from anna_tui.model.decisions import DecisionState, DecisionType
from anna_tui.service.decisions.queries import query
from anna_tui.service.memory.pitfalls import pitfalls_of
from tests.support.work import ROOT, Work

pytestmark = pytest.mark.slow

PROMPTS = (
    "Add coupons, and make small commits.",
    "Split it into logical commits.",
    "Keep commits small please",
)


@pytest.fixture
async def troubles(workspace, project):
    """An open type check, a pitfall and an instruction that was given three times."""
    for hours, prompt in enumerate(PROMPTS):
        (work := Work(project, f"at{hours}", hours=hours)).ask(prompt)
        work.shell("python count.py", "zsh:1: command not found: python", failed=True)
        work.shell("python3 count.py", "12")
        if prompt is PROMPTS[-1]:
            work.shell("mypy .", "Success: no issues found in 3 source files")
            work.edit("cart.py", "count = 0", "count = ''")
            error = "cart.py:3: error: Incompatible types in assignment  [assignment]"
            work.shell("mypy .", f"{error}\nFound 1 error in 1 file (checked 3 source files)", failed=True)
        await work.store(workspace)


async def move_to(driver, words):
    await driver.press("g")
    await driver.press_until("j", lambda: words in driver.app.overlay.line.text)


async def rules_that_are(workspace, state):
    return [rule.text for rule in await query(workspace, ROOT, type=DecisionType.RULE, states=[state])]


async def test_it_leads_with_what_is_open_then_pitfalls_then_rules(troubles, screen):
    async with screen("at2") as driver:
        glance = " ".join(driver.text("#memory").split())
        assert "BROKE the type check (mypy)" in glance and "1 pitfall, 1 rule to confirm" in glance
        await driver.press("m")
        shown = driver.text("#to-act-on")
        in_order = (
            "the type check",
            "Incompatible types",
            "`python` is missing",
            "Rules to",
            "logical commits",
        )
        assert sorted(in_order, key=shown.index) == list(in_order)
        assert "2 repeats, and no agent told yet" in " ".join(driver.text("#rates").split())
        await driver.press("C")
        assert "failed  types" in driver.text("#reader")


async def test_a_pitfall_is_copied_dismissed_brought_back_and_opened(workspace, troubles, screen):
    async with screen("at0") as driver:
        await driver.press("m")
        await move_to(driver, "Worked instead")
        await driver.press("y")
        assert driver.app.clipboard == "- `python` is missing: command not found. Worked: `python3`."
        await driver.press("d")
        assert "python" not in driver.text("#to-act-on") and not await pitfalls_of(workspace, ROOT)
        await driver.press("a")
        await move_to(driver, "Dismissed: `python`")
        await driver.press("d")
        assert await pitfalls_of(workspace, ROOT)
        await driver.press("enter")
        assert (driver.app.screen, driver.app.context.view.session.id) == (driver.app.context, "at2")


@pytest.mark.parametrize(("key", "state"), [("c", DecisionState.ACTIVE), ("d", DecisionState.WITHDRAWN)])
async def test_a_rule_is_copied_and_answered_from_any_of_its_quotes(workspace, troubles, screen, key, state):
    async with screen("at2") as driver:
        await driver.press("m", "c")
        assert "Move to a proposed rule" in driver.toasts[-1]
        await move_to(driver, "logical commits")
        await driver.press("y", key)
        assert driver.app.clipboard == "- Keep commits small."
        assert "Rules to confirm" not in driver.text("#to-act-on")
    assert await rules_that_are(workspace, state) == ["Keep commits small."]


@pytest.mark.parametrize("width", [80, 120])
async def test_no_pane_reaches_beyond_the_screen(troubles, screen, width):
    async with screen("at2", (width, 24)) as driver:
        for key in "m2345":
            await driver.press(key)
            assert driver.app.overlay.pane.region.right <= width


async def test_red_ci_is_listed_for_the_session_that_saw_it_and_counted_for_others(
    workspace, project, screen
):
    seer, other = Work(project, "seer"), Work(project, "other", hours=1)
    for work, command, printed in (
        (seer, "gh pr checks 3", "nightly\tfail\t51s\thttps://example.com/1\t"),
        (other, "ls", "cart.py"),
    ):
        work.ask("Look around.")
        work.shell(command, printed)
        await work.store(workspace)
    async with screen("seer") as driver:
        assert "CI (nightly)" in driver.text("#memory")
    async with screen("other") as driver:
        assert "Other sessions last saw 1 CI run red." in driver.text("#memory")
        await driver.press("m")
        assert "nightly" not in driver.text("#to-act-on")
        await driver.press("a")
        assert "CI (nightly)" in driver.text("#to-act-on")
