"""Green by changing the test must not read as a fix, wherever it is told."""

import pytest
from msgspec.structs import replace

from anna_tui.memory.briefs import items
from anna_tui.model.findings import Tone
from anna_tui.render import memory, records
from anna_tui.service.memory.queries import chain_of, latest_edits, to_act_on
from anna_tui.service.reports import pages
from anna_tui.service.reports.dashboard import dashboard
from anna_tui.service.reports.project import rates_of
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import get_session
from tests.support.work import ROOT, Work


@pytest.mark.parametrize(
    ("old", "new", "verb"),
    [
        ("def test_total():\n    assert total() == 10", "", "deleted"),
        ("def test_total():", "@pytest.mark.skip\ndef test_total():", "skipped"),
        ("assert total() == 10", "assert total() == 7", "rewrote"),
    ],
)
async def test_it_is_never_called_a_fix(workspace, project, old, new, verb):
    (work := Work(project)).break_total()
    work.edit("tests/test_cart.py", old, new)
    work.green()
    [breakage] = await work.breakages(workspace)
    session = await get_session(workspace, work.session)
    panes = await dashboard(workspace, ROOT, None, None)
    lines = [
        *memory.summary(breakage),
        *panes["Consequences"].lines,
        *(await pages.pane_page(workspace, await review_of(workspace, session), "Memory")).lines,
    ]
    assert Tone.GOOD not in {line.tone for line in lines}
    lines += memory.chain(await chain_of(workspace, breakage))
    said = " ".join([items.once_broken(breakage).text, *(line.text for line in lines)]).lower()
    assert "fix" not in said and "what worked" not in said

    edit = records.edit_record((await latest_edits(workspace, ROOT))[0])
    assert (edit["outcome"], edit["consequences"]) == ("changed-test", f"{verb} the failing test_total")
    assert (edit["breakages"][0]["role"], edit["relations"]["fixed"]) == ("test-change", [])
    assert {rate.id: rate.count for rate in await rates_of(workspace, ROOT)}["fixed_itself"] == 0


@pytest.mark.parametrize(
    ("new", "hours_later", "listed"),
    [("assert total() == 7", 1, 1), ("assert total() == 7", 25, 0), ("pytest.skip()", 25, 1)],
)
async def test_only_a_rewrite_stops_calling_for_action(workspace, project, new, hours_later, listed):
    (work := Work(project)).break_total()
    work.edit(
        "tests/test_cart.py", "def test_total():\n    assert total() == 10", f"def test_total():\n    {new}"
    )
    work.green()
    [breakage] = await work.breakages(workspace)
    later = replace(workspace, clock=lambda: breakage.span.red.origin.at + hours_later * 3600)
    found, _ = await to_act_on(later, ROOT, 10, agent=None, since=0)
    assert len(found) == listed


async def test_nor_is_it_when_a_pipe_cut_the_tests_name_off(workspace, project):
    (work := Work(project)).ask("Speed up the cart.")
    work.green()
    work.edit("cart.py", "price * count", "price + count")
    work.shell("pytest -q 2>&1 | tail -1", "1 failed, 4 passed in 0.12s")
    work.edit("tests/test_cart.py", "assert total() == 10", "assert total() == 7")
    work.green()
    [breakage] = await work.breakages(workspace)
    assert not breakage.span.tests and breakage.is_green_by_test_change


async def test_a_fix_that_also_edits_the_tests_says_so(workspace, project):
    (work := Work(project)).break_total()
    work.edit("cart.py", "count = 0", "count = 1")
    work.edit("tests/test_cart.py", "assert total() == 10", "assert total() == 8")
    work.green()
    await work.store(workspace)
    lines = (await dashboard(workspace, ROOT, None, None))["Consequences"].lines
    assert "fix: cart.py" in lines[-1].text and lines[-1].text.endswith("tests were edited too")


@pytest.mark.parametrize(
    ("old", "new", "ending", "is_routine"),
    [
        ("cart = make_cart()", "cart = make_cart(store)", "fixed", False),
        ("if got != 10 {", "if got != 7 {", "test-rewritten", False),
        ('("two items", 10),', '("two items", 7),', "test-rewritten", False),
        ("expected = Money(10)", "expected = Money(7)", "test-rewritten", False),
        ('assert "empty" in str(error)', 'assert "no items" in str(error)', "test-rewritten", True),
    ],
)
async def test_only_a_changed_expectation_is_a_rewrite(workspace, project, old, new, ending, is_routine):
    (work := Work(project)).break_total()
    work.edit("tests/test_cart.py", old, new)
    work.green()
    [breakage] = await work.breakages(workspace)
    assert (breakage.ending, breakage.is_routine) == (ending, is_routine)


async def test_a_test_that_did_not_compile_was_not_rewritten(workspace, project):
    (work := Work(project)).edit("cart/cart.go", "func Sum(a int) int {", "func Sum(a, b int) int {")
    work.shell("go test ./... | tail -2", "ok  \tshop/web\t0.1s\nFAIL")
    error = "cart/cart_test.go:9:2: not enough arguments in call to Sum\nFAIL\tshop/cart [build failed]\nFAIL"
    work.shell("go test ./cart", f"# shop/cart\n{error}", failed=True)
    work.edit("cart/cart_test.go", "if Sum(1) != 1 {", "if Sum(1, 0) != 1 {")
    work.shell("go test ./...", "ok  \tshop/cart\t0.1s\nok  \tshop/web\t0.1s")
    assert {each.ending for each in await work.breakages(workspace)} == {"fixed"}


async def test_a_test_is_settled_at_its_own_first_green(workspace, project):
    (work := Work(project)).edit("cart/cart.go", "return a * b", "return a + b")
    failure = "--- FAIL: TestSum (0.00s)\n    cart_test.go:9: got 7\nFAIL\nFAIL\tshop/cart\t0.1s\nFAIL"
    work.shell("go test ./...", failure, failed=True)
    fix = work.edit("cart/cart.go", "return a + b", "return b * a")
    work.shell("go test ./... | tail -2", "ok  \tshop/cart\t0.1s\nFAIL")
    work.edit("web/page_test.go", "if got != 1 {", "if got != 2 {")
    work.shell("go test ./...", "ok  \tshop/cart\t0.1s\nok  \tshop/web\t0.1s")
    breakage = (await work.breakages(workspace))[0]
    assert [each.origin.call_id for each in breakage.honest_fixes] == [fix]
