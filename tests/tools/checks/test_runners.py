"""Each file in outputs/ is a command, then what the real runner printed for a small project in /srv/shop."""

import random
from pathlib import Path

import pytest

from anna_tui.model.checks import RunStatus
from anna_tui.tools.checks.registry import runners
from anna_tui.tools.checks.report import report_of, runs_tests
from anna_tui.tools.checks.scope import shows_passing
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import commands_in

ROOT = "/srv/shop"
OUTPUTS = Path(__file__).with_name("outputs")
CASES = sorted(f"{file.parent.name}/{file.stem}" for file in OUTPUTS.glob("*/*.txt"))
ARROW = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
FAILED = {
    "bun": {"cart > adds two items"},
    "cargo": {"tests::adds_two_items"},
    "deno": {"cart ... adds two items"},
    "dotnet": {"Shop.Tests.CartTests.AddsTwoItems"},
    "exunit": {"test adds two items (CartTest)"},
    "go": {"TestTotal", "TestTotal/two_items"},
    "go/panic": {"TestFirst"},
    "go/timeout": {"TestFirst"},
    "gradle": {"shop.CartTest > addsTwoItems"},
    "jest": {f"cart {ARROW} adds two items"},
    "maven": {"CartTest.addsTwoItems"},
    "minitest": {"CartTest#test_adds_two_items"},
    "mocha": {"cart adds two items"},
    "nextest": {"tests::adds_two_items"},
    "node": {"adds two items"},
    "playwright": {"tests/cart.spec.js > cart > adds two items".replace(">", ARROW)},
    "pytest": {"tests/test_cart.py::TestCart::test_total[two - items]"},
    "rspec": {"Cart adds two items"},
    "unittest": {"test_total (tests.test_cart.CartTest.test_total)"},
    "vitest": {"test/cart.test.js > cart > adds two items"},
}


def recorded(case):
    command, _, output = (OUTPUTS / f"{case}.txt").read_text().partition("\n")
    return command.removeprefix("$ "), output


def read(command, output, **result):
    return report_of(commands_in(command, ROOT), ToolResult(output, **result), ROOT)


def expected(case):
    if case.endswith("passed"):
        return RunStatus.PASSED, set()
    if case.endswith(("error", "setup", "vet", "conftest", "missing")):
        return RunStatus.ERROR, set()
    return RunStatus.FAILED, FAILED.get(case) or FAILED[case.partition("/")[0]]


def test_every_runner_has_real_output():
    assert set(runners()) == {case.partition("/")[0] for case in CASES}


@pytest.mark.parametrize("case", CASES)
def test_output_decides_whatever_starts_the_runner_and_however_it_exits(case):
    command, output = recorded(case)
    for spelling in (command, f"{command} 2>&1 | tail -200", "make test", "just test", "mise run test"):
        report = read(spelling, output, exit_code=0)
        assert (report.status, set(report.failed)) == expected(case), spelling
    assert read(command, output).runner == case.partition("/")[0]
    assert read(command, output.replace("\n", "\r\n")) == read(command, output)


@pytest.mark.parametrize("runner", list(runners()))
def test_a_green_run_shows_the_red_ones_test_passing(runner):
    red, green = read(*recorded(f"{runner}/failed")), read(*recorded(f"{runner}/passed"))
    assert any(failure.text for failure in red.failures)
    for failure in red.failures:
        assert shows_passing(green, failure, red) and not shows_passing(red, failure, red)


@pytest.mark.parametrize("case", [case for case in CASES if expected(case)[0] is not RunStatus.PASSED])
def test_a_red_run_that_is_cut_off_never_reads_as_green(case):
    command, output = recorded(case)
    lines = output.split("\n")
    cuts = [(f"head -{kept}", lines[:kept]) for kept in range(len(lines))]
    cuts += [(f"tail -{kept}", lines[-kept - 1 :]) for kept in range(1, len(lines))]
    for cut, part in cuts:
        assert read(f"{command} 2>&1 | {cut}", "\n".join(part), exit_code=0).status is not RunStatus.PASSED, (
            cut
        )


@pytest.mark.parametrize(
    ("runner", "summary"),
    [
        ("jest", "Test Suites: {0} failed, {0} total\nTests:       2 failed, 2 total"),
        ("vitest", " Test Files  {0} failed ({0})\n      Tests  2 failed (2)"),
    ],
)
def test_another_files_failing_tests_do_not_show_that_a_file_loads_again(runner, summary):
    red = read(*recorded(f"{runner}/error"))
    [unloaded] = red.failures
    assert not shows_passing(read(f"{runner} 2>&1 | tail -2", summary.format(2)), unloaded, red)
    assert shows_passing(read(f"{runner} {unloaded.file} 2>&1 | tail -2", summary.format(1)), unloaded, red)


@pytest.mark.parametrize("case", CASES)
def test_garbled_output_is_unknown(case):
    (command, output), chance = recorded(case), random.Random(case)
    assert read(command, "".join(chance.sample(output, len(output)))).status is RunStatus.UNKNOWN
    for _ in range(20):
        assert read(command, "".join(character for character in output if chance.random() > 0.03))


@pytest.mark.parametrize(
    "label",
    ["@shop/core test: ", "core test: ", "web:test:e2e: ", "[@shop/core]: ", "[0] ", "#9 1.20 ", "   7\t"],
)
def test_a_label_before_each_line_changes_nothing(label):
    for runner in runners():
        command, output = recorded(f"{runner}/failed")
        labelled = "\n".join(label + line for line in output.split("\n"))
        assert read(command, labelled).failed == read(command, output).failed, runner


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        (
            "cargo test -- --nocapture",
            "thread 'adds' (7) panicked at src/a.rs:9:5:\nwrong total\ntest adds ... FAILED",
            "wrong total",
        ),
        (
            "go test -v | tail -2",
            "    a_test.go:5: total is 1\n--- FAIL: TestA (0.00s)",
            "a_test.go:5: total is 1",
        ),
        ("go test ./a", "dial tcp: no such host\nFAIL\tshop/a\t0.1s", "dial tcp: no such host"),
        ("pytest | grep '^E '", "E       NameError: x", "E       NameError: x"),
        ("go test", "Go test: 1 passed, 1 failed in 1 packages\n\n  [FAIL] TestA\n     got 1", "got 1"),
    ],
)
def test_the_error_is_kept_wherever_it_stands(command, output, error):
    report = read(command, output)
    assert report.status is RunStatus.FAILED
    assert [*(failure.text for failure in report.failures), report.complaint][0].startswith(error)


def test_a_playwright_test_that_passes_when_tried_again_is_no_failure():
    command, output = recorded("playwright/line")
    assert read(command, output.replace("1 failed", "1 flaky")).status is RunStatus.PASSED


@pytest.mark.parametrize(
    "command",
    [
        "uv run --with hypothesis pytest -x",
        "cd web && npm test -- cart",
        "pnpm --filter shop test:unit",
        "timeout 60 env CI=1 ./gradlew :app:test",
        "bundle exec rspec spec/cart_spec.rb:5",
        "docker compose run app python -m unittest",
        "bash -c 'cargo +nightly test'",
    ],
)
def test_commands_that_run_tests(command):
    assert runs_tests(commands_in(command, ROOT))


@pytest.mark.parametrize(
    "command",
    [
        "pip install pytest",
        "grep -rn 'go test' Makefile",
        "pytest --collect-only",
        "npm install jest",
        "git commit -m 'cargo test'",
        "mvn package -DskipTests",
        "pnpm prettier --write src/auth.unit.test.ts",
        "yarn eslint tests",
        "deno fmt tests",
    ],
)
def test_commands_that_only_mention_them(command):
    assert not runs_tests(commands_in(command, ROOT))


def test_a_run_of_other_tests_says_nothing_of_this_one():
    red, (_, output) = read(*recorded("pytest/failed")), recorded("pytest/passed")
    summary = output.strip().rpartition("\n")[2]
    for command in ("pytest tests/test_mail.py", "pytest -k mail", "cd ../blog && pytest"):
        assert not shows_passing(read(command, summary), red.failures[0], red), command


@pytest.mark.parametrize(
    ("command", "output", "status"),
    [
        ("go test ./... | grep -n FAIL", "3:--- FAIL: TestA (0.00s)\n9:FAIL\tshop/cart\t0.1s", "failed"),
        ("go test ./... | tail -1", "FAIL", "failed"),
        ("go test -v | grep -E '^(=== RUN|--- )'", "=== RUN   TestA\n--- PASS: TestA (0.00s)", "passed"),
        ("go test -v | grep -e '--- PASS'", "--- PASS: TestA (0.00s)", "unknown"),
        ("go test -v | grep -v FAIL", "--- PASS: TestA (0.00s)", "unknown"),
        ("go test -v | grep -E 'PASS|FAIL' | head -1", "--- PASS: TestA (0.00s)", "unknown"),
        ("pytest -v | grep -E 'PASSED|FAILED'", "tests/a.py::test_a PASSED [100%]", "passed"),
        ("pytest -qq | tail -2", "......   [ 50%]\n......   [100%]", "passed"),
        ("node --test | grep -E '^# (pass|fail)'", "# pass 5\n# fail 0", "passed"),
        ("bun test 2>&1 | grep -E 'pass|fail'", " 5 pass\n 0 fail", "passed"),
        ("npx jest | grep -E 'FAIL|PASS'", "FAIL src/a.test.ts\nPASS src/b.test.ts", "failed"),
        ("node node_modules/vitest/vitest.mjs run", "      Tests  5 passed (5)", "passed"),
        ("npx jest 2>&1 | grep Tests:", "Tests:       5 passed, 5 total", "unknown"),
        ("npx jest 2>&1 | grep -E 'Tests:|FAIL'", "Tests:       5 passed, 5 total", "passed"),
        ("npx jest 2>&1 | grep ^Test", "Test Suites: 1 passed, 1 total\nTests: 5 passed, 5 total", "passed"),
        ("npx vitest | tail -2", " Test Files  1 passed (1)\n      Tests  5 passed (5)", "passed"),
        ("bun test | tail -2", " 0 fail\nRan 5 tests across 1 file. [9.00ms]", "passed"),
        ('out=$(pytest -q 2>&1); echo "$out" | tail -1', "3 passed in 0.10s", "passed"),
        ("go test ./... > log; head -1 log", "ok  \tshop/cart\t0.1s", "unknown"),
        ("go test ./... > /dev/null && echo fine", "fine", "passed"),
        ("go test ./... > /dev/null; echo done", "done", "unknown"),
        ("cargo test", "cargo test: 12 passed (2 suites, 0.10s)", "passed"),
        ("npx vitest run", "PASS (2) FAIL (1)", "failed"),
        ("pytest | grep x", "/home/dev/.bashrc: line 3: nvm: command not found", "unknown"),
        ("cargo test 2>&1 | head -1", "error[E0425]: cannot find value `x` in this scope", "error"),
        ("mix test | tail -1", "** (CompileError) lib/a.ex: cannot compile module A", "error"),
        ("mix test --warnings-as-errors", "Compilation failed due to warnings while using it", "error"),
    ],
)
def test_what_a_pipe_leaves_of_the_output(command, output, status):
    assert read(command, output).status == status


@pytest.mark.parametrize(
    ("command", "targets"),
    [("go test $(go list ./... | grep -v e2e)", ("...",)), ("pytest --asyncio-mode auto", ())],
)
def test_words_that_are_no_paths_do_not_narrow_a_run(command, targets):
    assert read(command, "").targets == targets
