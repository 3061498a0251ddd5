"""Red runs that no edit is to blame for, or not the nearest one."""

import pytest

from tests.support.outputs import GO_GREEN, go_red
from tests.support.work import BAD, GOOD, Work, culprits

LOADS = "config::user_config::tests::loads"
CARGO_END = "0 ignored; 0 measured; 0 filtered out; finished in 0.00s"
CARGO_GREEN = f"test result: ok. 4 passed; 0 failed; {CARGO_END}"
CARGO_RED = (
    f"running 1 test\ntest {LOADS} ... FAILED\n\nfailures:\n\n---- {LOADS} stdout ----\n"
    f"thread '{LOADS}' panicked at src/state.rs:9:5:\nthe state is poisoned\n\n"
    f"failures:\n    {LOADS}\n\ntest result: FAILED. 0 passed; 1 failed; {CARGO_END}"
)


@pytest.fixture
def work(project):
    return Work(project)


@pytest.fixture
def verdicts(workspace, work):
    async def judge():
        return [each.verdict for each in await work.breakages(workspace)]

    return judge


async def test_being_near_is_no_evidence(work, verdicts):
    work.edit("tests/helpers.py", "retries = 1", "retries = 2")
    work.red(error="TypeError: unsupported operand")
    assert await verdicts() == ["unknown"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cargo test load_config --lib", "error: no library targets found in package `shop`"),
        ("cargo test one load_config", "error: unexpected argument 'load_config' found\n\nUsage: cargo test"),
        ("cargo test --test load_config", "error: no test target named `load_config`"),
        ("pnpm exec vitest run", ' ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command "vitest" not found'),
    ],
)
async def test_a_wrong_command_accuses_nothing_and_is_not_listed(workspace, work, command, output):
    work.shell("cargo test", CARGO_GREEN)
    work.edit("src/http.rs", "let a = 1;", "let a = 2;\n#[test]\nfn load_config() {}")
    work.shell(command, output, failed=True)
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.is_routine) == ("environment", True)


async def test_a_merge_is_not_the_last_edit(work, verdicts):
    work.green()
    work.shell("git merge origin/main", "Merge made by the 'ort' strategy.")
    work.edit("orders.py", "limit = 5", "limit = 6")
    work.red(error="KeyError: 'sku'")
    assert await verdicts() == ["unknown"]


async def test_installing_a_tool_breaks_nothing(work, verdicts):
    work.green()
    work.shell("uv pip install git-filter-repo", "Installed 1 package")
    work.red()
    assert await verdicts() == ["unknown"]


async def test_a_stale_build_is_not_flakiness(work, verdicts):
    work.red()
    work.shell("make generate", "")
    work.green()
    assert await verdicts() == ["environment"]


async def test_a_failure_that_outlasts_a_stash_was_there_before(work, verdicts):
    work.break_total()
    work.red(command="git stash && pytest -q; git stash pop")
    assert await verdicts() == ["already-failing"]


async def test_taking_out_a_fix_to_see_the_test_fail_is_no_breakage(workspace, work):
    work.edit("cart.py", BAD, GOOD)
    work.green()
    work.edit("cart.py", GOOD, BAD)
    work.red()
    work.edit("cart.py", BAD, GOOD)
    work.green()
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.is_routine) == ("on-purpose", True)


async def test_old_code_swapped_in_for_one_run_is_not_flakiness(work, verdicts):
    work.green()
    work.red(command="cp /tmp/old.py cart.py && pytest -q; cp /tmp/new.py cart.py")
    work.green()
    assert await verdicts() == ["on-purpose"]


@pytest.mark.parametrize(
    ("green", "red"),
    [("mise --cd crates/other run test", "cargo test"), ("cargo test", "cargo test -- --ignored")],
)
async def test_a_run_that_left_the_test_out_is_not_its_last_green(work, verdicts, green, red):
    work.shell(green, CARGO_GREEN)
    work.edit("src/draw.rs", "draw();", "draw(); flush();")
    work.shell(red, CARGO_RED, failed=True)
    assert await verdicts() == ["unknown"]


async def test_the_module_in_a_tests_name_is_no_evidence(work, verdicts):
    work.edit("src/main.rs", "use config::system;", "use config::user_config;")
    work.shell("cargo test", CARGO_RED, failed=True)
    assert await verdicts() == ["unknown"]


async def test_a_panic_in_the_file_that_holds_the_test_is_only_nearness(work, verdicts):
    work.edit("src/config/user_config.rs", "draw();", "draw(); flush();")
    work.shell("cargo test", CARGO_RED.replace("src/state.rs", "src/config/user_config.rs"), failed=True)
    assert await verdicts() == ["unknown"]


@pytest.mark.parametrize(("changes", "verdict"), [(1, "broke"), (6, "unknown")])
async def test_an_output_that_says_nothing_accuses_only_one_of_few_changes(work, verdicts, changes, verdict):
    work.green()
    for number in range(changes):
        work.edit(f"part_{number}.py", "limit = 5", "limit = 6")
    work.shell("pytest -q | tail -1", "1 failed, 4 passed in 0.12s")
    assert await verdicts() == [verdict]


async def test_later_work_on_the_same_lines_is_no_evidence(project, workspace, work):
    work.edit("orders.py", "limit = 5", "limit = fetch(5)")
    work.red(error="TimeoutError")
    work.edit("orders.py", "limit = fetch(5)", "limit = fetch(6)")
    work.edit("tests/test_cart.py", "timeout = 1", "timeout = 9")
    await work.store(workspace)
    later = Work(project, "tuesday", hours=20)
    later.green()
    assert [each.verdict for each in await later.breakages(workspace)] == ["unknown"]


async def test_a_new_test_elsewhere_is_neither_the_cause_nor_the_fix(workspace, work):
    work.shell("go test ./...", GO_GREEN)
    culprit = work.edit("cart/cart.go", "return a * b", "return a + b")
    work.edit("web/page_test.go", "// end", 'func TestPage(t *testing.T) {\n\tt.Fatal("wrong total sum")\n}')
    work.shell("go test ./...", go_red("TestTotal", "wrong total sum"))
    assert culprits((await work.breakages(workspace))[0]) == [culprit]


async def test_an_unrelated_edit_is_no_failed_attempt(workspace, work):
    work.break_total()
    work.edit("web/banner.py", "colour = 'red'", "colour = 'blue'")
    work.red()
    assert (await work.breakages(workspace))[0].repair.attempts == ()


async def test_a_new_test_that_was_debugged_is_not_rewritten(workspace, work):
    work.create("tests/test_cart.py", "def test_total():\n    assert total(2, 5) == 7")
    work.red()
    work.edit("tests/test_cart.py", "total(2, 5) == 7", "total(2, 5) == 10")
    work.green()
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.ending, breakage.is_routine) == ("new-test", "fixed", True)


async def test_a_changed_assertion_beside_rust_code_is_not_a_fix(workspace, work):
    work.shell("cargo test", CARGO_GREEN)
    work.edit("src/state.rs", "versions.sort();", "versions.reverse();")
    work.shell("cargo test", CARGO_RED, failed=True)
    work.edit("src/state.rs", "assert_eq!(versions, [1, 2]);", "assert_eq!(versions.len(), 2);")
    work.shell("cargo test", CARGO_GREEN)
    assert [each.ending for each in await work.breakages(workspace)] == ["test-rewritten"]


@pytest.mark.parametrize(("function", "verdict"), [("add", "broke"), ("scale", "unknown")])
async def test_without_a_green_run_only_the_function_that_is_called_is_accused(
    workspace, project, function, verdict
):
    (work := Work(project)).ask("Tidy the sums.")
    work.edit(
        "calc.py", f"def {function}(a, b):\n    return a + b", f"def {function}(a, b):\n    return a - b"
    )
    work.red("test_calc.py::test_sums", "assert add(2, 3) == 5")
    assert [each.verdict for each in await work.breakages(workspace)] == [verdict]
