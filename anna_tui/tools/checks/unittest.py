"""Python's unittest, which Django's runner also prints like."""

import re
from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, first, matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_TEST = r"(?P<name>(?P<title>[\w.]++) \((?P<path>[\w.]++)\))"
_FAILED = Regex(rf"(?:FAIL|ERROR): {_TEST}")
_END = Regex(r"={20}|Ran \d++ tests? in ")
_STARTED = Regex(_TEST)
_RAN = Regex(r"Ran (\d{1,9}) tests? in [\d.]++s$")
_VERDICT = Regex(r"(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$")
_COUNT = Regex(r"(?:\(|, )(failures|errors|skipped|unexpected successes)=(\d{1,9})")
_FRAME = Regex(r' *+File "((?![^"]*(?:/unittest/|site-packages/|<frozen))[^"]++)", line \d')


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput([_failure(heading, body) for heading, body in sections(lines, _FAILED, _END)])
    _read_progress(lines, found)
    for index, line in enumerate(lines):
        if (ran := _RAN.match(line)) and (verdicts := matches(_VERDICT, lines[index : index + 4])):
            counts = {name: int(number) for name, number in _COUNT.findall(verdicts[0][0])}
            found.finished = True
            found.passes += int(ran[1]) - counts.pop("skipped", 0)
            found.fails += sum(counts.values())
    found.fails = max(0, found.fails - sum(not failure.name for failure in found.failures))
    return found


def _read_progress(lines: Sequence[str], found: RunnerOutput) -> None:
    """Read the verbose list. A docstring or a test's output may come between a name and its outcome."""
    test, is_explained = None, bool(found.failures)
    for line in lines:
        test = _STARTED.match(line) or test
        outcome = line.rpartition(" ... ")[2]
        if not test:
            continue
        if outcome == "ok":
            found.passed.append(test["name"])
        elif outcome.startswith(("skipped ", "expected failure")):
            found.skipped.append(test["name"])
        elif outcome not in ("FAIL", "ERROR"):
            continue
        elif not is_explained:
            found.failures.append(_failure(test, []))
        test = None


def _failure(test: re.Match[str], body: Sequence[str]) -> Failure:
    last_frame = max((index for index, line in enumerate(body) if line.startswith('  File "')), default=0)
    message = [line for line in body[last_frame:] if not line.startswith(("  ", "-----"))]
    frames = [line for at, frame in enumerate(body) if _FRAME.match(frame) for line in body[at : at + 2]]
    text, file = excerpt(message + frames, _FRAME), first(_FRAME, body)
    if "unittest.loader." in test["path"]:
        return Failure(text=text, file=file)
    return Failure(test["name"], text, test["title"], file, test["path"].removesuffix(f".{test['title']}"))


RUNNER = Runner(
    "unittest",
    "python",
    RunnerOptions(
        commands=("unittest discover", "unittest", "manage.py test", "django-admin test"),
        names="-k=",
        subsets="-p= --pattern= --tag= --exclude-tag=",
        folders="-s= --start-directory=",
        bails="-f --failfast",
        others="-t= --settings=",
    ),
    _read,
)
