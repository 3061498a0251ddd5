"""Blame in the situations of everyday work, in several languages."""

import pytest

from anna_tui.errors import AnnaError
from anna_tui.memory.text import phrases
from anna_tui.render import memory
from anna_tui.render.memory_overview import still_open
from anna_tui.service.memory.queries import chain_of, tried_before
from anna_tui.service.memory.why import edits_behind
from tests.support import outputs
from tests.support.outputs import GO_GREEN, VITEST_GREEN, go_red, go_unbuilt, mix_red, vitest_red
from tests.support.work import BAD, GOOD, TOTAL, Work, culprits, pytest_output

GO, VITEST = "go test ./... 2>&1 | tail -30", "npx vitest run 2>&1 | tail -30"


@pytest.fixture
def work(project):
    return Work(project)


@pytest.fixture
def judged(workspace, work):
    """Each breakage's verdict, first suspect and ending."""

    async def judge():
        found = await work.breakages(workspace)
        return [(each.verdict, next(iter(culprits(each)), None), each.ending) for each in found]

    return judge


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("lock();\nread();", "read();\nlock();"),
        ('names.join(", ")', 'names.join(",")'),
        ("#count = 0", "#count = 1"),
    ],
)
async def test_a_change_that_only_looks_cosmetic_breaks_and_mends(work, judged, old, new):
    work.shell(VITEST, VITEST_GREEN)
    culprit = work.edit("src/cart.ts", old, new)
    work.shell(VITEST, vitest_red("adds", "AssertionError: expected 1 to be 2"))
    work.edit("src/cart.ts", new, old)
    work.shell(VITEST, VITEST_GREEN)
    [(verdict, suspect, _)] = await judged()
    assert (verdict, suspect) == ("broke", culprit)


async def test_rewriting_a_new_line_is_no_revert(workspace, work, judged):
    work.green()
    work.edit("cart.py", "def total():", "def total():\n    price = round(price)")
    culprit = work.edit("cart.py", "price = round(price)", "price = floor(price)")
    work.red()
    assert await judged() == [("broke", culprit, None)]
    assert not any(outcome.reverted for outcome in await work.outcomes(workspace))


async def test_a_patch_that_undoes_one_thing_can_break_another(work, judged):
    work.green()
    work.edit("cart.py", "limit = 5", "limit = 9")
    culprit = work.edit("cart.py", f"limit = 9\n{GOOD}", f"limit = 5\n{BAD}")
    work.red()
    assert await judged() == [("broke", culprit, None)]


async def test_a_new_signature_is_blamed_and_not_the_callers_that_followed_it(work, judged):
    work.shell(GO, GO_GREEN)
    culprit = work.edit(
        "cart/sum.go", "func Total(items []Item) int {", "func Total(items []Item, tax int) int {"
    )
    work.edit("cart/cart.go", "due := Total(items)", "due := Total(items, 0)")
    work.shell(GO, go_unbuilt("cart/cart_test.go:9:14: not enough arguments in call to Total"))
    assert await judged() == [("broke", culprit, None)]


async def test_a_new_signature_is_blamed_without_a_green_run(work, judged):
    culprit = work.edit("shop/pricing.py", "def price(item):", "def price(item, tax):")
    work.edit("shop/orders.py", "due = price(item)", "due = price(item, tax)")
    work.red(error="TypeError: price() missing 1 required positional argument: 'tax'")
    assert await judged() == [("broke", culprit, None)]


@pytest.mark.parametrize(("old", "new"), [("30", "60"), ("'pending'", "'queued'")])
async def test_a_value_that_outdates_an_expectation(work, judged, old, new):
    culprit = work.edit("shop/settings.py", f"DEFAULT = {old}", f"DEFAULT = {new}")
    work.edit("shop/mail.py", "retries = 1", "retries = 2")
    work.red(error=f"assert {new} == {old}")
    work.edit("tests/test_cart.py", f"assert fresh() == {old}", f"assert fresh() == {new}")
    work.green()
    assert await judged() == [("broke", culprit, "test-rewritten")]


@pytest.mark.parametrize(
    ("file", "added", "command", "output"),
    [
        (
            "test/cart_test.exs",
            'test "sums the prices" do',
            "mix test",
            mix_red("total/1 sums the prices", "no"),
        ),
        ("cart/cart_test.go", '{name: "no items", want: 0},', GO, go_red("TestTotal/no_items", "got 1")),
        (
            "src/cart.test.ts",
            "it.each([1, 2])('rounds up %s', (n) => {",
            VITEST,
            vitest_red("rounds up 2", "no"),
        ),
        (
            "src/lib.rs",
            "#[test]\nfn refunds() {\n    assert_eq!(refund_of(1), -1);\n}",
            "cargo test",
            outputs.cargo_unbuilt(
                "error[E0425]: cannot find function `refund_of` in this scope", "src/lib.rs"
            ),
        ),
        (
            "tests/test_tax.py",
            "from shop.tax import rate\ndef test_rate():\n    assert rate()",
            "pytest",
            outputs.pytest_unloaded("tests/test_tax.py", "ModuleNotFoundError: No module named 'shop.tax'"),
        ),
        (
            "src/tax.test.ts",
            "import { rate } from '../src/tax'\nit('has a rate', () => {})",
            VITEST,
            vitest_red("", "Error: Cannot find module '../src/tax'", "src/tax.test.ts"),
        ),
        (
            "tests/test_cart.py",
            "def test_total():\n    main(flag)",
            "pytest",
            pytest_output({TOTAL: "shop: error: unrecognized arguments: --json"}),
        ),
    ],
    ids=["describe", "table row", "template", "inline", "python module", "typescript module", "usage error"],
)
async def test_a_test_that_is_written_first_is_new(work, judged, file, added, command, output):
    author = work.edit(file, "// end", f"{added}\n// end")
    work.shell(command, output)
    assert await judged() == [("new-test", author, None)]


async def test_a_new_test_whose_import_came_in_another_edit(work, judged):
    author = work.edit("tests/test_cart.py", "# end", "def test_refund():\n    assert refund_of(1)\n# end")
    work.edit("tests/test_cart.py", "from cart import total", "from cart import refund_of, total")
    error = "ImportError: cannot import name 'refund_of' from 'cart'\nE   from cart import refund_of, total"
    work.shell("pytest", outputs.pytest_unloaded("tests/test_cart.py", error))
    assert await judged() == [("new-test", author, None)]


async def test_a_namesake_in_another_file_does_not_make_a_test_new(work, judged):
    work.green()
    culprit = work.edit("cart.py", GOOD, BAD)
    work.create("tests/test_mail.py", "def test_total():\n    assert sent() == 1")
    work.red()
    assert await judged() == [("broke", culprit, None)]


async def test_a_test_added_beside_a_failing_one_is_not_its_cause(work, judged):
    work.edit("tests/test_cart.py", "# end", "def test_refund():\n    assert make_cart()\n# end")
    work.red(error="assert make_cart() == 10")
    assert await judged() == [("unknown", None, None)]


async def test_a_module_that_was_moved_is_no_missing_dependency(work, judged):
    work.green()
    culprit = work.shell("git mv shop/tax.py shop/duty.py")
    error = "ModuleNotFoundError: No module named 'shop.tax'"
    work.shell("pytest", outputs.pytest_unloaded("tests/test_cart.py", error))
    assert await judged() == [("broke", culprit, None)]


async def test_a_trace_through_compiled_files_points_to_their_source(work, judged):
    culprit = work.edit("src/money/round.ts", "return a", "return a.b")
    work.shell(
        VITEST, vitest_red("adds", "TypeError: no\n    at run (out/money/round.js:3:9)", "test/cart.test.ts")
    )
    assert await judged() == [("broke", culprit, None)]


async def test_new_snapshots_are_no_sign_of_a_flaky_test(work, judged):
    work.shell(VITEST, VITEST_GREEN)
    culprit = work.edit("src/cart.ts", "<b>", "<i>")
    work.shell(VITEST, vitest_red("renders", "Error: Snapshot `cart > renders 1` mismatched"))
    work.shell("npx vitest run -u", VITEST_GREEN)
    assert await judged() == [("broke", culprit, "test-rewritten")]


@pytest.mark.parametrize(
    ("tool", "ending"), [("goimports -w cart/cart.go", "fixed"), ("./regenerate", "unchanged")]
)
async def test_a_compile_error_that_a_tool_mends_is_still_the_edits(work, judged, tool, ending):
    culprit = work.edit("cart/cart.go", "return name", "return strings.ToLower(name)")
    work.shell(GO, go_unbuilt("cart/cart.go:9:9: undefined: strings"))
    work.shell(tool)
    work.shell(GO, GO_GREEN)
    assert await judged() == [("broke", culprit, ending)]


async def test_a_failure_without_a_name_is_not_cleared_by_other_tests(work, judged):
    work.green()
    culprit = work.edit("cart.py", GOOD, BAD)
    work.shell("pytest -q | tail -1", "1 failed, 4 passed in 0.12s")
    work.green("pytest tests/test_mail.py")
    assert await judged() == [("broke", culprit, None)]
    work.red()
    work.edit("cart.py", BAD, GOOD)
    work.green(f"pytest {TOTAL}")
    assert await judged() == [("broke", culprit, "reverted")]


async def test_a_rerun_names_the_new_test_that_tail_cut_off(work, judged):
    author = work.edit("tests/test_cart.py", "# end", "def test_total():\n    assert total()\n# end")
    work.edit("cart.py", "def total(a):", "def total(a, b):")
    work.shell("pytest -q | tail -1", "1 failed, 4 passed in 0.12s")
    work.red(error="TypeError: total() missing 2 arguments")
    assert await judged() == [("new-test", author, None)]


@pytest.mark.parametrize(
    ("red", "green"),
    [
        (("pytest", pytest_output({TOTAL: "assert 0"})), ("pytest --lf", pytest_output())),
        (("mix test", mix_red("adds", "no")), ("mix test --failed", outputs.MIX_GREEN)),
        (
            (
                "mix test",
                mix_red("adds", "no", "\nResult: 2/3 passed (1/1 doctest, 1/2 tests)\nFailed: 1 test"),
            ),
            ("mix test | tail -1", "Result: 3 passed (1 doctest, 2 tests)"),
        ),
    ],
    ids=["--lf", "--failed", "Elixir 1.20"],
)
async def test_runs_that_show_a_failure_gone(work, judged, red, green):
    work.shell(*red)
    work.edit("lib/cart.ex", "a - b", "a + b")
    work.shell(*green)
    assert await judged() == [("already-failing", None, "fixed")]


@pytest.mark.parametrize("in_pieces", [False, True])
async def test_passing_with_the_changes_stashed_shows_that_they_broke_it(work, judged, in_pieces):
    culprit = work.edit("mail/send.py", "retries = 1", "retries = 2")
    work.red()
    if in_pieces:
        assert await judged() == [("unknown", None, None)]
    work.green("git stash && pytest -q; git stash pop")
    assert await judged() == [("broke", culprit, None)]


async def test_a_stash_does_not_clear_what_was_committed(work, judged):
    work.green()
    culprit = work.edit("cart.py", GOOD, BAD)
    work.shell("git commit -am cheaper", "[main 1a2b3c4] cheaper")
    work.red()
    work.red(command="git stash && pytest -q; git stash pop")
    assert await judged() == [("broke", culprit, None)]


async def test_a_baseline_with_the_changes_stashed_counts(work, judged):
    work.edit("cart.py", "limit = 5", "limit = 9")
    work.red(command="git stash && pytest -q; git stash pop")
    work.red()
    assert await judged() == [("already-failing", None, None)]


async def test_a_plan_written_first_changes_no_code(workspace, work, judged):
    work.create("PLAN.md", "Mend the totals.")
    work.red()
    assert await judged() == [("already-failing", None, None)]
    label, cause = still_open(await work.breakages(workspace))
    assert label.text.startswith("ALREADY FAILING") and cause.text.startswith("  It failed before")


@pytest.mark.parametrize(("had_passed", "verdict"), [(True, "broke"), (False, "unknown")])
async def test_a_sub_agent_runs_the_tests_for_the_one_that_edited(
    workspace, project, work, had_passed, verdict
):
    if had_passed:
        work.green()
    work.edit("mail/send.py", "retries = 1", "retries = 2")
    runner = Work(project, "runner", hours=0.1)
    runner.red()
    await runner.store(workspace)
    assert [each.verdict for each in await work.breakages(workspace)] == [verdict]


async def test_a_message_that_leads_up_to_its_values_is_quoted_with_them(workspace, work):
    work.shell(
        VITEST,
        vitest_red("adds", "AssertionError: Expected values to be equal:\n+ actual - expected\n+ 7\n- 10"),
    )
    [breakage] = await work.breakages(workspace)
    assert phrases.symptom(breakage) == "AssertionError: Expected values to be equal: + 7 - 10"


async def test_a_comment_in_the_fix_tells_what_outdated_the_test(work, judged):
    for place in ("forms", "menus", "labels", "icons", "help"):
        work.edit(f"shop/{place}.py", "pass", "show(gift_wrap)")
    culprit = work.edit("shop/fees.py", "FEES = [", "FEES = [\n    gift_wrap,")
    work.edit("shop/mail.py", "retries = 1", "retries = 2")
    work.red(error="assert 3 == 2")
    work.edit("tests/test_cart.py", "assert count == 2", "assert count == 3  # with gift_wrap")
    work.green()
    assert await judged() == [("broke", culprit, "test-rewritten")]


async def test_shared_words_alone_accuse_no_edit(work, judged):
    work.edit("mail/send.py", "pass", "log(created, values)")
    work.red(error="the values were not created")
    assert await judged() == [("unknown", None, None)]


async def test_an_edit_that_uncovers_the_next_compile_error_did_not_fail(workspace, work):
    work.edit("cart/sum.go", "func ToCents(", "func Cents(")
    work.shell(GO, go_unbuilt("cart/cart.go:9:2: undefined: ToCents"))
    useless = work.edit("cart/cart.go", "import (", 'import (\n"money"')
    work.shell(GO, go_unbuilt("cart/cart.go:10:2: undefined: ToCents"))
    first = work.edit("cart/cart.go", "ToCents(x)", "Cents(x)")
    work.shell(GO, go_unbuilt("cart/cart_test.go:4:2: undefined: ToCents"))
    second = work.edit("cart/cart_test.go", "ToCents(y)", "Cents(y)")
    work.shell(GO, GO_GREEN)
    [breakage] = await work.breakages(workspace)
    assert [edit.origin.call_id for each in breakage.repair.attempts for edit in each.edits] == [useless]
    assert [fix.origin.call_id for fix in breakage.repair.fixes] == [first, second]


async def test_a_chain_quotes_once_the_error_that_several_tests_share(workspace, work):
    work.shell("pytest -rf --tb=no", f"FAILED {TOTAL} - no cart\nFAILED {TOTAL}s - no cart\n2 failed in 0.1s")
    [breakage] = await work.breakages(workspace)
    lines = [line.text.strip() for line in memory.chain(await chain_of(workspace, breakage))]
    assert lines.count("no cart") == 1


async def test_what_was_tried_shows_the_code_before_its_documents(workspace, work):
    work.ask("Add gift wrap.")
    for file in ("cart.py", "tests/test_cart.py", "README.md", "CHANGELOG.md"):
        work.edit(file, "nothing", "gift wrap")
    await work.breakages(workspace)
    [match] = await tried_before(workspace, work.root, "gift wrap", 5)
    assert [outcome.edit.file for outcome in match.outcomes][:2] == ["cart.py", "tests/test_cart.py"]


async def test_why_needs_a_file(workspace, work):
    with pytest.raises(AnnaError, match="Name a file"):
        await edits_behind(workspace, work.root, "", 5)
