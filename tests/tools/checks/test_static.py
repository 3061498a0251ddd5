"""Each file in static_outputs/ is a command, what the real tool printed in /srv/shop, and its exit status."""

from itertools import permutations
from pathlib import Path

import pytest

from anna_tui.tools.checks.readers import reports_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import commands_in

ROOT = "/srv/shop"
OUTPUTS = Path(__file__).with_name("static_outputs")
CASES = sorted(f"{file.parent.name}/{file.stem}" for file in OUTPUTS.glob("*/*.txt"))
GREEN = [case for case in CASES if case.endswith(("passed", "warned"))]
RED = [case for case in CASES if case not in GREEN]
FAULTS = {
    "biome": ("lint", "src/cart.js", "lint/suspicious/noDebugger"),
    "cargo": ("build", "src/lib.rs", "E0425"),
    "cc": ("build", "cart.c", "error"),
    "clippy": ("lint", "src/lib.rs", "needless_return"),
    "clippy/short": ("lint", "src/lib.rs", "error"),
    "esbuild": ("build", "src/cart.js", "error"),
    "eslint": ("lint", "src/cart.js", "no-unused-vars"),
    "go": ("build", "cart.go", "error"),
    "go-vet": ("lint", "cart.go", "error"),
    "gofmt": ("lint", "cart.go", "format"),
    "golangci-lint": ("lint", "cart.go", "govet"),
    "javac": ("build", "Cart.java", "error"),
    "mypy": ("types", "cart.py", "assignment"),
    "mypy/pretty": ("types", "cart.py", "error"),
    "oxlint": ("lint", "src/cart.js", "eslint(no-unused-vars)"),
    "prettier": ("lint", "src/cart.js", "format"),
    "pyright": ("types", "cart.py", "reportAssignmentType"),
    "ruff": ("lint", "cart.py", "I001"),
    "ruff-format": ("lint", "cart.py", "format"),
    "rustfmt": ("lint", "src/lib.rs", "format"),
    "shellcheck": ("lint", "cart.sh", "shellcheck"),
    "shellcheck/gcc": ("lint", "cart.sh", "error"),
    "tsc": ("types", "src/cart.ts", "TS2322"),
    "vite": ("build", "src/cart.js", "error"),
    "workspace": ("types", "packages/core/src/cart.ts", "TS2362"),
}
WITHOUT_PLACES = ("biome/summary", "eslint/json", "pyright/json", "ruff/statistics")
TOGETHER = [
    ("tsc", "eslint", "prettier", "biome", "vite"),
    ("ruff", "ruff-format", "mypy", "pyright"),
    ("cargo", "clippy", "rustfmt"),
    ("go", "go-vet", "gofmt", "golangci-lint"),
]
PAIRS = [pair for tools in TOGETHER for pair in permutations(tools, 2)]
PAIRS.remove(("go-vet", "go"))  # vet cannot pass what does not build


def recorded(case):
    command, *lines, status = (OUTPUTS / f"{case}.txt").read_text().splitlines(keepends=True)
    return command.removeprefix("$ ").strip(), "".join(lines), int(status.strip("[exit ]\n"))


def read(command, output="", exit_code=0):
    return reports_of(commands_in(command, ROOT), ToolResult(output, exit_code), ROOT)


def statuses(*call):
    return [report.status for report in read(*call)]


@pytest.mark.parametrize("case", [case for case in RED if case not in WITHOUT_PLACES])
def test_a_red_check_names_its_file_and_rule_however_it_exits(case):
    command, output, code = recorded(case)
    for call in ((command, output, code), (f"{command} 2>&1 | tail -200", output.replace("\n", "\r\n"))):
        [report] = read(*call)
        failure = report.failures[0]
        assert report.status == "failed" and failure.text
        assert (report.kind, failure.file, failure.name) == FAULTS.get(case, FAULTS[case.partition("/")[0]])


@pytest.mark.parametrize("case", WITHOUT_PLACES)
def test_a_form_without_known_places_is_still_red(case):
    assert statuses(*recorded(case)) == ["failed"]


@pytest.mark.parametrize("case", GREEN)
def test_a_green_check_is_green_through_a_pipe(case):
    command, output, code = recorded(case)
    assert statuses(command, output, code) == statuses(f"{command} 2>&1 | tail -200", output) == ["passed"]


@pytest.mark.parametrize("case", [case for case in RED if case != "workspace/npm"])  # its last package passes
def test_a_red_check_that_is_cut_off_never_reads_as_green(case):
    command, output, _ = recorded(case)
    lines = output.splitlines(keepends=True)
    for count in (1, 3, 5):
        for program, kept in (("head", lines[:count]), ("tail", lines[-count:])):
            assert "passed" not in statuses(f"{command} 2>&1 | {program} -{count}", "".join(kept)), program


@pytest.mark.parametrize("tool", [tool for tools in TOGETHER for tool in tools])
def test_a_task_is_read_by_what_its_tool_prints(tool):
    kind, file, _ = FAULTS[tool]
    task = {"types": "typecheck"}.get(kind, kind)
    _, output, _ = recorded(f"{tool}/failed")
    for runner in ("make", "just", "mise run", "npm run", "pnpm"):
        [report] = read(f"{runner} {task}", output, 1)
        assert (report.kind, report.status, report.failures[0].file) == (kind, "failed", file)


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_each_check_of_a_chain_has_its_own_status(first, second):
    (one, green, _), (other, red, code) = recorded(f"{first}/passed"), recorded(f"{second}/failed")
    for script in (f"{one} && {other}", f"{one}; {other}"):
        assert statuses(script, green + red, code) == ["passed", "failed"]
    assert statuses(f"{other} 2>&1 | tail -50; {one}", red + green) == ["failed", "passed"]
    if code:
        assert statuses(f"{other} && {one}", red, code) == ["failed"]


@pytest.mark.parametrize(
    ("command", "output", "code", "expected"),
    [
        ("go vet ./... > /dev/null 2>&1; echo $?", "1\n", 0, ["failed"]),
        ('tsc --noEmit | tail -9; echo "exit ${PIPESTATUS[0]}"', "exit 0\n", 0, ["passed"]),
        ("tsc --noEmit | grep cart", "", 1, ["unknown"]),
        ("tsc --noEmit | wc -l", "4\n", 0, ["unknown"]),
        ("tsc --noEmit > log 2>&1; tail -20 log", "a.ts(1,1): error TS1005: ';'\n", 0, ["failed"]),
        ("tsc --noEmit > log 2>&1; ls", "log\n", 0, ["unknown"]),
        ("eslint . > /dev/null && echo clean || echo dirty", "dirty\n", 0, ["failed"]),
        ("eslint . > /dev/null && echo clean || echo dirty", "clean\n", 0, ["passed"]),
        ("which staticcheck && staticcheck ./... || echo absent", "absent\n", 0, []),
        ("pnpm lint || npx eslint .", "", 0, ["passed"]),
        ("git diff --quiet && pnpm build | tail -5", "", 1, []),
        ("rm dist/*.js && pnpm build", "zsh: no matches found: dist/*.js\n", 1, []),
        ("hk install && make lint", "zsh:1: command not found: hk\n", 127, []),
        ("mypy .", "bash: mypy: command not found\n", 127, ["error"]),
        ("npm run lint", 'npm error Missing script: "lint"\n', 1, ["error"]),
        ("go build ./...", "open /cache/go-build/a: operation not permitted\n", 1, ["error"]),
        ("timeout 60 cargo check", "    Checking shop v0.1.0\n", 124, ["unknown"]),
        ("go vet ./... | head -2 && go test ./...", "ok  \tshop\t0.1s\n" * 3, 0, ["passed", "passed"]),
        ("gofmt -l . && echo --- && ls", "---\nREADME.md\n", 0, ["passed"]),
    ],
)
def test_the_script_tells_what_the_output_does_not(command, output, code, expected):
    assert statuses(command, output, code) == expected


def test_a_lint_error_is_not_the_build_of_the_tests():
    tests = (OUTPUTS.with_name("outputs") / "cargo/passed.txt").read_text().partition("\n")[2]
    command, lint, code = recorded("clippy/failed")
    reports = read(f"cargo test && {command}", tests + lint, code)
    assert [(each.kind, each.status) for each in reports] == [("test", "passed"), ("lint", "failed")]
    assert [each.kind for each in read(f"{command} && cargo test", lint, code)] == ["lint"]


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("npx tsc -b", "build"),
        ("cargo test --no-run", "build"),
        ("gcc -w cart.c", "build"),
        ("yarn workspaces foreach run build", "build"),
        ("uv run python -m mypy .", "types"),
        ("pnpm run checkTypes", "types"),
        ("tox -e mypy", "types"),
        ("go tool golangci-lint run", "lint"),
        ("./gradlew spotlessCheck", "lint"),
        ("make fmt-check", "lint"),
    ],
)
def test_the_command_gives_the_kind(command, kind):
    assert [report.kind for report in read(command)] == [kind]


@pytest.mark.parametrize(
    "command",
    ["cargo fmt", "gofmt -l -w .", "prettier --write .", "tsc -w", "eslint --help", "cat lint.log", "npm ci"],
)
def test_rewriting_watching_and_reading_a_log_check_nothing(command):
    assert read(command, recorded("tsc/failed")[1]) == []
