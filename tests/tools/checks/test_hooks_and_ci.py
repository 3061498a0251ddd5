"""Git hooks and CI. The files hold real output; gh's was made against a mock of GitHub's API."""

import json
from pathlib import Path

import pytest

from anna_tui.model.checks import CheckKind, Failure, RunStatus
from anna_tui.tools.checks.readers import reports_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import commands_in

ROOT = "/srv/shop"
HOOKS = sorted(Path(__file__).with_name("hook_outputs").glob("*.txt"))
CI = sorted(Path(__file__).with_name("ci_outputs").glob("*.txt"))
PYTEST_RED = "FAILED tests/test_cart.py::test_total - assert 1 == 3\n1 failed, 2 passed in 0.10s"
NOT_PUSHED = "error: failed to push some refs to 'example.com:shop.git'"
PASSING = "test\tpass\t1s\thttps://example.com/1"


def stem(file):
    return file.stem


def recorded(file):
    command, *lines, end = file.read_text().rstrip("\n").split("\n")
    return command.removeprefix("$ "), "\n".join(lines), int(end.removeprefix("exit "))


def read(command, output, exit_code=0):
    return reports_of(commands_in(command, ROOT), ToolResult(output, exit_code), ROOT)


def statuses(command, output, exit_code=0):
    return [f"{each.kind} {each.status}" for each in read(command, output, exit_code)]


@pytest.mark.parametrize("file", [*HOOKS, *CI], ids=stem)
def test_the_status_is_read_with_or_without_the_exit_code(file):
    command, output, exit_code = recorded(file)
    expected = [f"{'hook' if file in HOOKS else 'ci'} {file.stem.rpartition('-')[2]}"]
    assert statuses(command, output, exit_code) == expected
    assert statuses(f"cd {ROOT} && {command} 2>&1 | tail -100", output.replace("\n", "\r\n")) == expected


@pytest.mark.parametrize("file", [each for each in HOOKS + CI if each.stem.endswith("failed")], ids=stem)
def test_red_output_that_is_cut_never_reads_as_green(file):
    command, output, _ = recorded(file)
    lines = output.split("\n")
    cuts = [(f"head -{kept}", lines[:kept]) for kept in range(1, len(lines))]
    cuts += [(f"tail -{kept}", lines[-kept:]) for kept in range(1, len(lines))]
    for cut, part in cuts:
        reports = read(f"{command} 2>&1 | {cut}", "\n".join(part))
        assert all(each.status is not RunStatus.PASSED for each in reports), cut


@pytest.mark.parametrize("file", [each for each in HOOKS if each.stem.endswith("failed")], ids=stem)
def test_a_red_hook_says_why(file):
    (report,) = read(*recorded(file))
    (failure,) = report.failures
    assert report.task == ("pre-push" if "push" in file.stem else "pre-commit")
    if "modified" in file.stem:
        assert (failure.name, report.passed) == ("ruff format", ("ruff check",))
        assert "files were modified" in failure.text
    else:
        assert failure.file == "cart.py" and failure.text.startswith("F401")


def test_the_first_major_version_of_lefthook():
    output = (
        "│ 🥊 lefthook v1.12.3  hook: pre-push │\n"
        "┃  docs \u276f\n\nno index\nexit status 1┃  lint \u276f\n\nfine\n"
        "  ────────────────\nsummary: (done in 0.99 seconds)\n✔️ lint (0.18 seconds)\n🥊 docs (0.34 seconds)"
    )
    (report,) = read("git push", output, 1)
    assert (report.runner, report.failed, report.passed) == ("lefthook", ["docs"], ("lint",))
    assert report.failures[0].text == "no index\nexit status 1"


def test_the_tests_that_a_hook_runs_are_a_run_too():
    hook, tests = read("git add . && git commit -m x", PYTEST_RED, 1)
    assert (hook.kind, hook.status) == (CheckKind.HOOK, RunStatus.FAILED)
    assert tests.failed == ["tests/test_cart.py::test_total"]


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("git commit -m x", "Subjects start with a ticket.", 1, ["hook failed"]),
        ("git -C web push", f"No pushes on Fridays.\n{NOT_PUSHED}", 1, ["hook failed"]),
        ("bash .husky/pre-commit", "", 0, ["hook passed"]),
        ("uv run pre-commit run -a", "no such revision", 3, ["hook failed"]),
        ("git commit -m x", "[main 5043e57] x\n 1 file changed", 0, []),
        ("git commit -m x", "On branch main\nnothing to commit, working tree clean", 1, []),
        ("git add a && git commit -m x", "The following paths are ignored by one of your", 1, []),
        ("git commit -m x a", "error: pathspec 'a' did not match any file(s) known to git", 1, []),
        ("git push", f"To example.com:shop.git\n ! [rejected] main -> main\n{NOT_PUSHED}", 1, []),
        ("git push origin -d a", f"error: unable to delete 'a': no such ref\n{NOT_PUSHED}", 1, []),
        ("git commit --no-verify -m x", "interrupted", 1, []),
        ("pytest && git commit -m x", PYTEST_RED, 1, ["test failed"]),
        ("cat old.log; git commit -qm x", PYTEST_RED, 0, []),
        ("pre-commit install", "pre-commit installed at .git/hooks/pre-commit", 0, []),
        ("cat .husky/pre-commit", "npm test", 0, []),
    ],
)
def test_what_is_a_hook_and_what_is_not(command, output, exit_code, expected):
    assert statuses(command, output, exit_code) == expected


@pytest.mark.parametrize("file", [each for each in CI if each.stem.endswith("failed")], ids=stem)
def test_red_ci_names_the_job_or_else_the_workflow(file):
    (report,) = read(*recorded(file))
    assert report.failed == (["CI"] if file.stem.startswith("list") else ["lint"])


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("gh pr checks 3", f"lint\tfail\t1s\t\ndocs\tpending\t0\t\n{PASSING}", ["ci failed"]),
        ("gh pr checks 3", f"docs\tskipping\t0\t\n{PASSING}", ["ci passed"]),
        ("gh pr checks 3 --watch", f"test\tpending\t0\t\n\n{PASSING}", ["ci passed"]),
        ("gh pr checks 3 | grep test", PASSING, ["ci unknown"]),
        ("gh pr checks", "no checks reported on the 'cart' branch", ["ci unknown"]),
        ("gh run watch 7", "Run CI (7) has already completed with 'cancelled'", ["ci unknown"]),
        ("gh run view 7", "X lint in 5s (ID 1)\nX Canceling since a higher priority request", ["ci unknown"]),
        ("gh run view 7", "X lint in 5s (ID 1)\nX The operation was canceled.", ["ci failed"]),
        ("gh pr checks 3", "a\tfail\t3m\t\nb\tfail\t0\thttps://x/actions/runs/7/job/2\t", ["ci unknown"]),
        ("gh run view 7 --json conclusion -q .conclusion", "failure", ["ci failed"]),
        ("gh run view 7 --json jobs", '{"jobs":[{"conclusion":"failure","name":"a"},{"con', ["ci failed"]),
        ("gh pr view 3", "X lint in 51s (ID 71)", []),
        ("gh run list --help", "completed\tfailure", []),
    ],
)
def test_what_gh_says_of_ci(command, output, expected):
    assert statuses(command, output) == expected


@pytest.mark.parametrize(("workflow", "expected"), [("test", "ci passed"), ("docs", "ci failed")])
def test_a_job_is_superseded_by_a_later_run_of_its_workflow(workflow, expected):
    jobs = [
        {"name": "lint", "conclusion": state, "workflowName": name, "detailsUrl": f"x/actions/runs/{run}"}
        for state, name, run in (("SUCCESS", workflow, 10), ("FAILURE", "test", 9))
    ]
    assert statuses("gh pr view 3 --json statusCheckRollup", json.dumps(jobs)) == [expected]


def test_json_that_a_comment_quotes_is_not_a_state():
    quoted = json.dumps({"name": "lint", "conclusion": "FAILURE"})
    answer = {"body": quoted, "statusCheckRollup": [{"context": "deploy", "state": "SUCCESS"}]}
    (report,) = read("gh pr view 3 --json body,statusCheckRollup", json.dumps(answer, indent=2))
    assert (report.status, report.passed, report.targets) == (RunStatus.PASSED, ("deploy",), ("3",))


def test_a_log_gives_the_error_but_no_verdict():
    said = [
        "error: a cache was not found",
        "##[group]Run ./release",
        '^[[36;1mecho "error: no release"^[[0m',
        "^[[31mcurl: (22) error 429^[[0m",
        "##[error]Process completed with exit code 1.",
    ]
    log = "\n".join(f"release\tUNKNOWN STEP\t2026-01-01T10:00:00.1Z {line}" for line in said)
    (report,) = read("gh run view 7 --log-failed", log)
    assert (report.status, report.failures) == (RunStatus.UNKNOWN, ())
    assert [each.failures for each in report.parts] == [(Failure("release", "curl: (22) error 429"),)]


@pytest.mark.parametrize(
    ("middle", "step"),
    [("Checking shop v1.0", "cargo clippy -- -D warnings"), ("Check…900 tokens truncated…ing", "")],
)
def test_a_log_from_the_api_names_the_step_unless_its_start_may_be_cut_out(middle, step):
    said = ["Complete job name: lint", "##[group]Run cargo clippy -- -D warnings", "##[endgroup]", middle]
    said += ["error: needless borrow", "##[error]Process completed with exit code 101."]
    log = "\n".join(f"2026-01-01T10:00:00.1Z {line}" for line in said)
    (report,) = read("gh api repos/dev/shop/actions/jobs/7/logs", log)
    assert [each.failures for each in report.parts] == [
        (Failure("lint", "error: needless borrow", step=step),)
    ]


def test_a_runs_view_names_the_failed_step_without_a_log():
    view = "X main CI · 7\n\nJOBS\nX lint in 9s (ID 8)\n  ✓ Run cargo fmt\n  X Run cargo clippy\n"
    (report,) = read("gh run view 7", view)
    assert [(each.name, each.step) for each in report.failures] == [("lint", "cargo clippy")]
