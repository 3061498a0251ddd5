"""Minitest's own reporter, and that of Rails."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import counts_in, excerpt, first, matches, sections, without_foreign_frames
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_HEADING = Regex(r"(?: *+\d++\) )?(Failure|Error|Skipped):$")
_TEST = Regex(r"([A-Z][^#]*+#test_.*?)(?: \[([^\s:\]]++):\d++\])?:$")
_END = Regex(r"\d++ (?:runs|tests), |Finished in |[.FES]++$")
_VERBOSE = Regex(r"([A-Z][^#]*+#test_.*?) = [\d.]++ s = ([.FES])$")
_SUMMARY = Regex(r"\d++ (?:runs|tests), \d++ assertions, \d++ failures, \d++ errors, \d++ skips")
_TEST_FILE = Regex(r"\s*+(?:(?:bin/)?rails test )?([^\s:]{0,300}(?:_test|_spec|test_\w{1,100}+)\.rb):\d")
_NOT_LOADED = Regex(r"(?:\S++ )?([^\s:]+\.rb):\d++:.*\((?:Load|Name|NoMethod|Syntax)Error\)$")
_PREFIX = Regex(r"^test_\d{4}_")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    for heading, body in sections(lines, _HEADING, _END):
        if not (body and (test := _TEST.match(body[0]))):
            continue
        if heading[1] == "Skipped":
            found.skipped.append(test[1])
        else:
            said = [*without_foreign_frames(body[1:]), *([body[0]] if test[2] else [])]
            found.failures.append(_failure(test[1], excerpt(said), first(_TEST_FILE, body[::-1]) or test[2]))
    explained = {failure.name for failure in found.failures}
    for name, mark in (test.groups() for test in matches(_VERBOSE, lines)):
        if mark in ".S":
            (found.passed if mark == "." else found.skipped).append(name)
        elif name not in explained:
            found.failures.append(_failure(name, "", None))
    for summary in matches(_SUMMARY, lines):
        counts = counts_in(summary.string)
        found.finished = True
        found.passes += max(0, counts["runs"] + counts["tests"] - counts["skips"])
        found.fails += counts["failures"] + counts["errors"]
    if not found.is_recognised and (errors := matches(_NOT_LOADED, lines)):
        said = without_foreign_frames(lines[lines.index(errors[0].string) :])
        found.failures.append(Failure(text=excerpt(said), file=first(_TEST_FILE, said)))
    return found


def _failure(name: str, text: str, file: str | None) -> Failure:
    """A spec's method is its title behind a number."""
    return Failure(name, text, _PREFIX.sub("", name.partition("#")[2]), file or "")


RUNNER = Runner(
    "minitest",
    "ruby",
    RunnerOptions(
        commands=("rails test", "rails t", "minitest"),
        builds=("ruby",),
        names="-n= --name= -i= --include=",
        skips="--exclude=",
        bails="-f --fail-fast",
        dry="-c",
        others="-I= -r= -e= -s= --seed=",
    ),
    _read,
)
