"""RSpec's progress and documentation formats."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import counts_in, excerpt, first, matches, sections, without_foreign_frames
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_PART = Regex(r"(Pending|Failures):(?: \(Failures listed.*)?$")
_PART_END = Regex(r"Finished in |Failed examples:")
_NUMBERED = Regex(r"  \d++\) (.*)")
_UNINDENTED = Regex(r"\S")
_RERUN = Regex(r"rspec '?(?P<place>(?P<file>[^\s:\[]++)[:\[]\S*?)'? # (?P<name>.*)")
_FRAME = Regex(r"\s*+# (\S+\.rb):\d")
_SUMMARY = Regex(r"\d++ examples?, \d++ failures?")
_NOT_LOADED = Regex(
    r"(?:An error occurred while loading|While loading) (\S+?)\.?(?: a `|$)|An error occurred in "
)
_NOT_LOADED_END = Regex(r"No examples found|Finished in |Run options")
_LONGEST_TITLE = 4  # words


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    pending = [
        line for part, body in sections(lines, _PART, _PART_END) if part[1] == "Pending" for line in body
    ]
    found.skipped = [example[1] for example in matches(_NUMBERED, pending)]
    bodies = {
        heading[1]: body
        for heading, body in sections(lines, _NUMBERED, _UNINDENTED)
        if any("Failure/Error:" in line for line in body[:3]) and heading[1] not in found.skipped
    }
    reruns = {rerun["name"]: rerun for rerun in matches(_RERUN, lines)}
    for name in {**bodies, **reruns}:
        body, rerun = without_foreign_frames(bodies.get(name, [])), reruns.get(name)
        file = rerun["file"] if rerun else first(_FRAME, reversed(body))
        text = excerpt([*body, *([f"# {rerun['place']}"] if rerun else [])], _FRAME)
        found.failures.append(Failure(name, text, _title(name), file))
    for heading, body in sections(lines, _NOT_LOADED, _NOT_LOADED_END):
        text = excerpt(without_foreign_frames(body), _FRAME)
        found.failures.append(Failure(text=text, file=heading[1] or ""))
    for summary in matches(_SUMMARY, lines):
        counts = counts_in(summary.string)
        found.finished = True
        found.passes += max(0, counts["example"] + counts["examples"] - counts["pending"])
        found.fails += counts["failure"] + counts["failures"]
        if "outside of examples" in summary.string and not found.failures:
            found.failures.append(Failure(text=summary.string))
    return found


def _title(name: str) -> str:
    """The last words of an example's name, as its title: nothing marks where its groups' words end."""
    return " ".join(name.split()[1:][-_LONGEST_TITLE:]) or name


RUNNER = Runner(
    "rspec",
    "ruby",
    RunnerOptions(
        commands=("rspec", "parallel_rspec"),
        names="-e= --example= -E= --example-matches=",
        skips="--exclude-pattern=",
        subsets="-t= --tag= -P= --pattern= --next-failure",
        reruns="--only-failures",
        bails="--fail-fast --next-failure",
        dry="--dry-run --init",
        others="-f= --format= -r= --require= -I= -o= --out= --order=",
    ),
    _read,
)
