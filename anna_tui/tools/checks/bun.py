"""`bun test`, which explains a failure before it names it."""

import re
from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.javascript import explanation, outermost_file
from anna_tui.tools.checks.lines import counts_in, matches
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, RunnerOutput

_FILE = Regex(r"(?:::group::)?(\S+[._](?:test|spec)\.[cm]?[jt]sx?):$")
_TEST = Regex(r"(\((?:pass|fail|skip|todo)\)|[✓✗»]) (.*?)(?: \[[\d.]++m?s\])?$")
_RECAP = Regex(r"\d++ tests? (?:failed|skipped|todo):$")
_COUNT = Regex(r" *+(\d{1,9}) (pass|fail|error)s?$")
_RAN = Regex(r"Ran (\d{1,9}) tests? across \d++ files?\.")
_MESSAGE = Regex(r"error: |\w*Error: ")
_UNHANDLED = "# Unhandled error between tests"


def _read(lines: Sequence[str]) -> RunnerOutput:
    tallies = matches(_COUNT, lines)
    is_all_tallies = len(list(filter(None, lines))) == len(tallies)
    is_bare = is_all_tallies and [each[2] for each in tallies] == ["pass", "fail"]
    found = RunnerOutput(finished=is_bare or any(map(_RAN.match, lines)))
    file, start = "", 0
    for index, line in enumerate(lines):
        if heading := _FILE.match(line):
            file, start = heading[1], index + 1
        elif _RECAP.match(line):
            file, start = "", index + 1
        elif line == _UNHANDLED:
            body = "\n".join(lines[index + 2 : index + 40]).partition("\n-----")[0].split("\n")
            found.failures.append(Failure(text=_text(body), file=file))
        elif (test := _TEST.match(line)) and (file or line.startswith("(")):
            _note(test, lines[start:index], file, found)
            start = index + 1
    counts = counts_in(" ".join(f"{each[1]} {each[2]}" for each in tallies if found.finished))
    found.passes, found.fails = counts["pass"], max(0, counts["fail"] - counts["error"])
    if "fail" in counts and "pass" not in counts:  # `tail` cut between the two
        found.passes = sum(int(ran[1]) for ran in matches(_RAN, lines)) - counts["fail"]
    if counts["error"] and not found.failures:
        found.failures.append(Failure(text=_text(lines)))
    return found


def _note(test: re.Match[str], body: Sequence[str], file: str, found: RunnerOutput) -> None:
    mark, name = test.groups()
    if mark not in ("(fail)", "✗"):
        (found.passed if mark in ("(pass)", "✓") else found.skipped).append(name)
    elif file or all(failure.name != name for failure in found.failures):
        title = name.rpartition(" > ")[2]
        found.failures.append(Failure(name, _text(body), title, file or outermost_file(body)))


def _text(body: Sequence[str]) -> str:
    start = next((index for index, line in enumerate(body) if _MESSAGE.match(line)), 0)
    return explanation([*body[start:], *body[max(0, start - 2) : start]])


RUNNER = Runner(
    "bun",
    "javascript",
    RunnerOptions(
        commands=("bun test",),
        operands=Operands.FRAGMENTS,
        names="-t= --test-name-pattern=",
        subsets="--only",
        folders="--cwd=",
        bails="--bail",
        others="--preload= --reporter= --reporter-outfile= --env-file= --filter=",
    ),
    _read,
    remnant=Regex(r"error: expect\(| [1-9]\d*+ fail$"),
)
