"""Breakages of builds, type checks and linters."""

import pytest

from tests.support.work import Work, culprits, hook_red

CLEAN = "Success: no issues found in 3 source files"


@pytest.fixture
def work(project):
    return Work(project)


def mypy_red(work, file="cart.py", error='Name "tax_rate" is not defined  [name-defined]'):
    output = f"{file}:4: error: {error}\nFound 1 error in 1 file (checked 3 source files)"
    work.shell("mypy .", output, failed=True)


def break_types(work):
    work.shell("mypy .", CLEAN)
    culprit = work.edit("cart.py", "return price", "return price * tax_rate")
    work.edit("orders.py", "limit = 5", "limit = 6")
    mypy_red(work)
    return culprit


async def test_each_kind_has_its_own_red_and_green(workspace, work):
    culprit = break_types(work)
    work.green()
    work.shell("ruff check .", "All checks passed!")
    [breakage] = await work.breakages(workspace)
    assert (breakage.kind, breakage.verdict, culprits(breakage)) == ("types", "broke", [culprit])
    assert (breakage.ending, breakage.is_routine) == (None, False)


@pytest.mark.parametrize(("tries", "is_routine"), [(1, True), (2, False)])
async def test_an_error_that_is_gone_by_the_next_run_is_routine(workspace, work, tries, is_routine):
    break_types(work)
    for _ in range(tries - 1):
        work.edit("cart.py", "import math", "import math, tax_rate_table")
        mypy_red(work)
    work.edit("cart.py", "def total(price):", "def total(price, tax_rate):")
    work.shell("mypy .", CLEAN)
    [breakage] = await work.breakages(workspace)
    assert (breakage.ending, breakage.is_routine) == ("fixed", is_routine)


async def test_an_error_in_a_file_that_nobody_touched_accuses_no_edit(workspace, work):
    work.edit("orders.py", "limit = 5", "limit = 6")
    mypy_red(work, "legacy.py")
    assert [each.verdict for each in await work.breakages(workspace)] == ["unknown"]


async def test_a_linter_that_passes_on_a_compilers_error_blames_the_new_signature(workspace, work):
    culprit = work.edit("cart/cart.go", "func SumItems(a int) int {", "func SumItems(a, b int) int {")
    work.edit("web/page_test.go", "x := 1", "x := SumItems(1, 2)")
    output = "# shop/cart\nvet: cart/cart_test.go:9:2: not enough arguments in call to SumItems"
    work.shell("go vet ./...", output, failed=True)
    assert culprits((await work.breakages(workspace))[0]) == [culprit]


async def test_the_formatter_is_the_fix_of_a_formatting_error(workspace, work):
    work.edit("cart.py", "x = 1", "x=2")
    work.shell("ruff format --check .", "Would reformat: cart.py\n1 file would be reformatted", failed=True)
    work.edit("cart.py", "limit = 5", "limit = 6")
    fix = work.shell("ruff format .", "1 file reformatted")
    work.shell("ruff format --check .", "3 files already formatted")
    [breakage] = await work.breakages(workspace)
    assert [each.origin.call_id for each in breakage.honest_fixes] == [fix]


async def test_a_hook_that_refuses_blames_the_edit_to_the_file_that_it_names(workspace, work):
    culprit = work.edit("cart.py", "return price", "return price * tax_rate")
    work.edit("orders.py", "limit = 5", "limit = 6")
    work.shell(
        "git commit -am Tax", hook_red("mypy", 'cart.py:4: error: Name "tax_rate" is not defined'), True
    )
    [breakage] = await work.breakages(workspace)
    assert (breakage.kind, breakage.verdict, culprits(breakage)) == ("hook", "broke", [culprit])


async def test_ci_cannot_have_seen_an_edit_that_was_not_committed(workspace, work):
    work.edit("cart.py", "return price", "return price * tax_rate")
    work.shell("gh pr checks 7", "lint\tfail\t9s\thttps://ci.example/1\t", failed=True)
    work.shell("ruff check .", "All checks passed!")
    [breakage] = await work.breakages(workspace)
    assert (breakage.kind, breakage.suspects, breakage.ending) == ("ci", (), None)
    work.shell("gh pr checks 7", "lint\tpass\t9s\thttps://ci.example/2\t")
    [breakage] = await work.breakages(workspace)
    assert breakage.ending and breakage.is_routine


async def test_a_build_of_several_tools_is_green_when_its_task_passes(workspace, work):
    work.edit("src/cart.ts", "return price", "return price * rate")
    work.shell("pnpm build", "> tsc\nsrc/cart.ts(4,2): error TS2304: Cannot find name 'rate'.", failed=True)
    work.edit("src/cart.ts", "total(price)", "total(price, rate)")
    work.shell("pnpm build", "> vite build\nvite v5.0.0 building for production...\n✓ built in 1.20s")
    assert [each.ending for each in await work.breakages(workspace)] == ["fixed"]


async def test_a_wrong_command_is_over_once_another_runs_the_check(workspace, work):
    work.shell("pytest tests/nowhere.py", "ERROR: file or directory not found: tests/nowhere.py", failed=True)
    work.shell("cd web && npx vitest run", " Test Files  1 passed (1)\n      Tests  2 passed (2)")
    [breakage] = await work.breakages(workspace)
    assert breakage.span.is_over
