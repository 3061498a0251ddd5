"""What Rust's runners have in common: cargo's options, the compiler's errors, and panics."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, failures_by_file, first, matches, sections
from anna_tui.tools.checks.runner import Operands, RunnerOptions

USAGE = RunnerOptions(
    operands=Operands.NAMES,
    skips="--skip=",
    subsets="-p= --package= --exclude= --test= --bin= --example= --lib --bins --doc --ignored -E=",
    extras="--features= -F= --all-features --ignored --include-ignored --run-ignored=",
    folders="--manifest-path=",
    dry="--no-run --list",
    others="--target= --target-dir= --profile= -P= --color= --message-format= --format= --config=",
)

_ERROR = Regex(r"error(?:\[E\d++\])?: (.*)")
_ERROR_END = Regex(r"$|warning")
_PLACE = Regex(r" *+--> ([^\s:]++):\d")
_SHORT_ERROR = Regex(r"([^\s:]+\.rs):\d++:\d++: error")
_CARGO_ERROR = Regex(
    r"could not compile|failed to (?:parse|load|select|get|run custom)|no (?:test|library) target"
    r"|linking with|could not find `Cargo|no matching package|package ID specification"
    r"|no such command|unexpected argument '"
)
_PANIC = Regex(r"\s*+(?:test \S++ \.\.\. )?thread '.*panicked at ")
_TRACE_NOISE = Regex(r"\s*+(?:note: |stack backtrace:|\d++: |at /rustc/)")


def build_failures(lines: Sequence[str]) -> list[Failure]:
    placed: list[tuple[str, str]] = []
    complaints: list[str] = []
    for error, body in sections(lines, _ERROR, _ERROR_END):
        if file := first(_PLACE, body[:2]):
            placed += [(file, line) for line in (error[0], *body) if line.strip(" |")]
        elif _CARGO_ERROR.match(error[1]) or error[0].startswith("error[E"):
            complaints += [error[0], *body]
    placed += [(short[1], short.string) for short in matches(_SHORT_ERROR, lines)]
    return failures_by_file(placed, _PLACE) or ([Failure(text=excerpt(complaints))] if complaints else [])


def failure_of(name: str, output: Sequence[str], binary: str) -> Failure:
    """A test's failure, with the panic's message first, then its place, then what the test printed."""
    start = next((index for index, line in enumerate(output) if _PANIC.match(line)), len(output))
    said = [*output[start + 1 : start + 4], *output[start : start + 1], *output[start + 4 :], *output[:start]]
    text = excerpt(line for line in said if not _TRACE_NOISE.match(line))
    return Failure(name, text, name.rpartition("::")[2], group=binary.replace("-", "_"))
