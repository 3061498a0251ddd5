"""`cargo test`, which runs one binary after another and stops at the first that fails."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.regexes import Regex
from anna_tui.tools.checks import rust
from anna_tui.tools.checks.lines import counts_in, matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOutput

_BINARY = Regex(r" ++Running .*deps[/\\](\w++)-\w++| ++Doc-tests ")
_TEST = Regex(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b")
_OUTPUT = Regex(r"---- (.+) stdout ----$")
_PANIC = Regex(r"(?:test \S++ \.\.\. )?thread '([^']++)'.{0,20} panicked at ")
_PANIC_END = Regex(r"$|note: |stack backtrace:|test |FAILED$")
_LIST = Regex(r"failures:$")
_BLANK = Regex(r"$")
_END = Regex(r"failures:$|successes:$|test result: ")
_RESULT = Regex(r"test result: (?:ok|FAILED)\. (.*)")
_GAVE_UP = Regex(r"error: (?:doc)?test failed, to rerun")
_WENT_ON = Regex(r"error: \d++ targets? failed")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    starts = [index for index, line in enumerate(lines) if _BINARY.match(line)]
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        _read_binary(lines[start:end], found)
    results = [counts_in(result[1]) for result in matches(_RESULT, lines)]
    found.finished = bool(results)
    found.fails = sum(counts["failed"] for counts in results)
    # `tail` often leaves only the last binary, which has no tests, but is reached only if the others pass.
    is_unfiltered = not any(counts["filtered"] or counts["ignored"] for counts in results)
    found.passes = sum(counts["passed"] for counts in results) or is_unfiltered
    if any(map(_GAVE_UP.match, lines)):
        found.fails = max(found.fails, 1)
        found.stopped = not any(map(_WENT_ON.match, lines))
    if not found.failures and not found.fails:
        found.failures = rust.build_failures(lines)
    return found


def _read_binary(lines: Sequence[str], found: RunnerOutput) -> None:
    binary = (running[1] or "") if lines and (running := _BINARY.match(lines[0])) else ""
    outputs = {heading[1]: body for heading, body in sections(lines, _OUTPUT, _END)}
    failed = list(outputs)
    for panic, body in sections(lines, _PANIC, _PANIC_END):  # with --nocapture, it has no heading
        outputs.setdefault(panic[1], [panic.string, *body])
    for test in matches(_TEST, lines):
        {"ok": found.passed, "ignored": found.skipped, "FAILED": failed}[test[2]].append(test[1])
    for _, listed in sections(lines, _LIST, _BLANK):
        failed += [line.strip() for line in listed if line.startswith("    ")]
    found.failures += [rust.failure_of(name, outputs.get(name, []), binary) for name in dict.fromkeys(failed)]


_USAGE = replace(rust.USAGE, commands=("cargo test", "cargo t", "cargo insta test"))
RUNNER = Runner("cargo", "rust", _USAGE, _read, sums_up=False)
