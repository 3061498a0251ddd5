import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_tui.steering.compress import compress

# For each runner: a line of routine, a failure with its details, and the summary.
LOGS = {
    "pytest": (
        "tests/test_errors.py::test_error_{} PASSED",
        "=== FAILURES ===\n___ test_total ___\n\n    def test_total():\n"
        ">       assert total() == 3\nE       assert 4 == 3",
        "=== 1 failed, 400 passed in 2.1s ===",
    ),
    "go": (
        "--- PASS: TestCase{} (0.00s)",
        "    got 4\n    want 3\n    in cart\n    of user\n--- FAIL: TestTotal (0.01s)",
        "FAIL\tshop/cart\t0.3s",
    ),
    "cargo": (
        "   Compiling crate{} v1.0.0",
        "error[E0308]: mismatched types\n --> src/cart.rs:4:5\n  |\n4 |     3.0\n  |     ^^^ expected `u32`",
        "test result: FAILED. 0 passed; 1 failed",
    ),
    "jest": (
        "  ✓ adds item {} (2 ms)",
        "  ● cart > totals\n\n    Expected: 3\n    Received: 4\n\n      at cart.test.js:9:5",
        "Tests:       1 failed, 400 passed, 401 total",
    ),
    "prefixed": (
        "[test] ok  \tshop/p{}\t0.1s",
        "[lint:go] cart_test.go:4:2: undefined: errors",
        "Process exited with code 1",
    ),
    "eslint": ("Checking file{}.js", "/srv/cart.js\n  4:7  error  'x' is unused  no-unused-vars", "1 error"),
    "testify": (
        "--- PASS: Test{} (0.00s)",
        "--- FAIL: TestA\n--- Expected\n+++ Actual\n@@ -1 +1 @@\n-3\n+4",
        "FAIL",
    ),
    "crash": ("[ 10%] Building object {}", "./cart: line 4: Segmentation fault", "make: *** [all] Error 139"),
    "traceback": (
        "test_case_{} (shop.Cart) ... ok",
        'Traceback (most recent call last):\n  File "cart.py", line 4\n    total()\nValueError: '
        + "long " * 200,
        "Ran 401 tests in 0.2s",
    ),
}


@pytest.mark.parametrize("runner", LOGS)
def test_a_log_keeps_every_failure_and_its_summary_word_for_word(runner):
    routine, failure, summary = LOGS[runner]
    half = [routine.format(number) for number in range(200)]
    log = "\n".join([*half, failure, *half, failure.replace("4", "5"), summary])
    shorter = compress(log)
    assert failure in shorter and failure.replace("4", "5") in shorter and shorter.endswith(summary)
    assert routine.format(100) not in shorter and len(shorter) < len(log) / 4


def test_a_log_inside_codexs_json_is_unwrapped():
    routine, failure, summary = LOGS["cargo"]
    output = "\n".join([*map(routine.format, range(200)), failure, summary])
    shorter = compress("Script completed\n" + json.dumps({"exit_code": 1, "output": output}))
    assert failure in shorter and '"exit_code":1' in shorter and "crate100" not in shorter


def test_source_keeps_its_outline_and_its_line_numbers():
    body = ["        total += price(item, with_tax=True)"] * 10
    source = ["import tax", "class Cart:", "    def total(self):", *body, "    async def save(self):", *body]
    shorter = compress(
        "\n".join(f"{n}\t{line}" for n, line in enumerate(source, 1)), "cart.py", numbered=True
    )
    assert shorter.splitlines()[2:] == [
        "3\t    def total(self):",
        "[… 10 lines omitted]",
        "14\t    async def save(self):",
        "[… 10 lines omitted]",
    ]


def test_json_keeps_its_shape_and_a_sample():
    value = {
        "total": 90,
        "items": [{"id": n, "error": None} for n in range(90)],
        "index": {f"k{n}": n for n in range(50)},
    }
    sketch = json.loads(compress(json.dumps(value, indent=1)))
    assert sketch["items"] == [*value["items"][:3], "[… 87 items omitted]"]
    assert (sketch["total"], sketch["index"]["[…]"]) == (90, "47 keys omitted")


def test_a_listing_keeps_a_line_of_each_folder_and_a_diff_its_headers():
    shorter = compress("\n".join(f"src/{folder}/file{n}.py" for folder in "abcd" for n in range(50)))
    assert all(f"src/{folder}/file0.py" in shorter for folder in "abcd") and "file25" not in shorter
    diff = ["diff --git a/a b/a", "--- a/a", "+++ b/a", "@@ -1 +1,20 @@", *["+raise ValueError: no"] * 20]
    assert compress("\n".join(diff)).splitlines() == [*diff[:4], "[… 20 lines omitted]"]


@given(
    st.lists(
        st.sampled_from(
            ["ok a", "FAILED b", "def c():", "  d", "", "e/f.py:1: g", "1 passed", "plain words here"]
        ),
        max_size=120,
    )
)
def test_nothing_is_reworded_and_every_omission_is_counted(lines):
    remaining = lines or [""]
    for line in compress("\n".join(lines)).split("\n"):
        if omitted := re.fullmatch(r"\[… (\d+) lines? omitted\]", line):
            assert "FAILED b" not in remaining[: int(omitted[1])]
            remaining = remaining[int(omitted[1]) :]
        else:
            assert line == remaining[0]
            remaining = remaining[1:]
    assert remaining == []


def test_a_json_report_keeps_its_failures():
    tests = [{"name": f"case {n}", "status": "passed"} for n in range(90)]
    tests[70] = {"name": "totals", "status": "failed", "message": "expected 3 " * 50}
    assert json.loads(compress(json.dumps({"tests": tests})))["tests"][3:] == [
        tests[70],
        "[… 86 items omitted]",
    ]
