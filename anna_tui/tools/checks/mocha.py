"""Mocha's spec and dot reporters. Its counts come before the explanations."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.javascript import Outline, explanation, outermost_file
from anna_tui.tools.checks.lines import matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_PASSING = Regex(r" *+(\d{1,9}) passing \(\d++m?[smh]\)$")
_FAILING = Regex(r" *+(\d{1,9}) failing$")
_NUMBERED = Regex(r"  \d++\) (.*)")
_TEST = Regex(r" ++(?:([✔✓√])|(-)|\d++\)) (.*?)(?: \(\d++ms\))?$")
_FRAME = Regex(r"\s++at .*(?:Context\.|\.[cm]?[jt]sx?:\d|node:internal)")
_DEEPEST = 10


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput(finished=any(map(_PASSING.match, lines)))
    found.passes = sum(int(count[1]) for count in matches(_PASSING, lines))
    found.fails = sum(int(count[1]) for count in matches(_FAILING, lines))
    summary = next((index for index, line in enumerate(lines) if _PASSING.match(line)), 0)
    for heading, body in sections(lines[summary:], _NUMBERED, _PASSING):
        if (failure := _failure([heading[1], *body])) and (found.fails or any(map(_FRAME.match, body))):
            found.failures.append(failure)
    outline, has_bad_news = Outline(), False
    for line in lines[:summary]:
        if line.startswith("  "):
            test = _TEST.match(line)
            name = " ".join(outline.path_to(line, test[3] if test else line.strip()))
            if test and (test[1] or test[2]):
                (found.passed if test[1] else found.skipped).append(name)
            elif test:
                has_bad_news = True
    if has_bad_news and not found.fails and "" not in lines[summary:-1]:  # cut between the counts
        found.finished = False
    return found


def _failure(block: Sequence[str]) -> Failure | None:
    """Read a numbered failure. Its name takes a line for each suite, and ends with a colon."""
    end = next((index for index, line in enumerate(block[:_DEEPEST]) if line.endswith(":")), None)
    if end is None or "" in block[:end]:
        return None
    titles = [line.strip() for line in block[:end]] + [block[end].strip().removesuffix(":")]
    last_frame = max((index for index, line in enumerate(block) if _FRAME.match(line)), default=end + 2)
    body = block[end + 1 : last_frame + 1]
    return Failure(" ".join(titles), explanation(body), titles[-1], outermost_file(body))


RUNNER = Runner(
    "mocha",
    "javascript",
    RunnerOptions(
        commands=("mocha", "_mocha", "ts-mocha", "vscode-test"),
        names="-g= --grep= -f= --fgrep=",
        skips="--ignore= --exclude=",
        subsets="--invert -i --config= --label=",
        bails="--bail -b",
        dry="--dry-run",
        others="-r= --require= -R= --reporter= -t= --timeout= -u= --ui= --extension= --loader= --import=",
    ),
    _read,
)
