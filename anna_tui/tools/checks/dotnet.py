"""`dotnet test`, with VSTest's console logger or Microsoft.Testing.Platform."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, failures_by_file, first, matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_TEST = Regex(
    r"(?:  (?=[A-Z])|(?=[a-z]))([Ff]ailed|[Pp]assed|[Ss]kipped) (.+) [\[(](?:< )?\d++ ?m?[sm]\b[ \w]*+[\])]$"
)
_END = Regex(r"(?:Passed|Failed)! |Test [Rr]un |Total tests: |Results File: |\[xUnit|Test summary")
_SUMMARY = Regex(r"(?:Passed|Failed)! ++- |Test summary: |Total tests: \d|Test run summary: ")
_COUNT = Regex(r"(?i)\b(failed|passed|succeeded): ++(\d{1,9})")
_FRAME = Regex(r"\s++at (?>.* in )(.+):(?:line )?\d++$")
_NOISE = Regex(r"\s*+(?:Error Message:|Stack Trace:|at (?:System|Xunit|NUnit|Microsoft)\.)")
_ERROR = Regex(r"\s*+(?:(\S[^(]*+)\(\d++,\d++\)|\S++ ?): error (?!TS|TESTERROR)[A-Z]{2,6}+\d++: ")
_ABORTED = Regex(r"Test Run Aborted|The active test run was aborted")
_SUMMARY_LENGTH = 5  # lines


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput(stopped=any(map(_ABORTED.match, lines)))
    for test, body in sections(lines, _TEST, _END):
        outcome, name = test[1].lower(), test[2]
        if outcome == "failed":
            text = excerpt((line for line in body if not _NOISE.match(line)), _FRAME)
            title = name.partition("(")[0].strip().rpartition(".")[2]
            found.failures.append(Failure(name, text, title, first(_FRAME, reversed(body))))
        else:
            (found.passed if outcome == "passed" else found.skipped).append(name)
    for index, line in enumerate(lines):
        if _SUMMARY.match(line):
            found.finished = True
            whole = "\n".join(lines[index : index + _SUMMARY_LENGTH])
            summary = _COUNT.findall(line) or _COUNT.findall(whole)
            found.fails += sum(int(number) for word, number in summary if word.lower() == "failed")
            found.passes += sum(int(number) for word, number in summary if word.lower() != "failed")
    found.failures += failures_by_file(
        (error[1] or "", error.string.rpartition(" [")[0] or error.string) for error in matches(_ERROR, lines)
    )
    return found


RUNNER = Runner(
    "dotnet",
    "dotnet",
    RunnerOptions(
        commands=("dotnet test",),
        names="--filter=",
        dry="--list-tests -t",
        others="-c= --configuration= -f= --framework= -l= --logger= -v= --verbosity= --collect="
        " -s= --settings= --results-directory= -r= --runtime=",
    ),
    _read,
    sums_up=False,
)
