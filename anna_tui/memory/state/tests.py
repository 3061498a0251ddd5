"""What a session's latest test runs say: what is still red, and how the tests are run."""

import re
from collections.abc import Sequence

from anna_tui.memory.blame.environment import is_surely_environment
from anna_tui.memory.state.dialogue import Use
from anna_tui.model.blocks import StoredBlock
from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.model.memory import SuiteRun
from anna_tui.model.states import SuiteCommand
from anna_tui.regexes import Regex
from anna_tui.tools.call import read_call
from anna_tui.tools.checks.report import runs_tests
from anna_tui.tools.checks.scope import same_test, shows_passing, shows_skipped
from anna_tui.tools.checks.static_commands import static_check_in
from anna_tui.tools.shell import Command, commands_in

_MOST_FAILURES, _RUNS_COMPARED = 10, 12
_STUCK_AFTER = 4
_LONGEST_COMMAND = 200
_SIMPLE_COMMAND = Regex(r"""(?:'[^']*+'|"[^"]*+"|\\.|>&|[^'"\\;&|\n()])++""", re.DOTALL)
_NUMBER = Regex(r"[0-9a-f]{7,}+|\d++")  # lines, times, hashes and addresses differ from run to run
_ONE_FILE = Regex(r"\w\.[a-z]{1,4}(?:$|:)")
_NEEDS_ITS_SCRIPT = Regex(r"\$(?:[\w{]|$)|^(?:do|then|if) |\n")
_REDIRECT = Regex(r"(?<! ) ++\d?>[>&]? *+[^\s'\"]++$")


def decided(runs: Sequence[SuiteRun]) -> list[SuiteRun]:
    return [run for run in runs if run.report.status is not RunStatus.UNKNOWN and not run.stashed]


def of_the_code(runs: Sequence[SuiteRun]) -> list[SuiteRun]:
    """The decided runs, without those that the machine turned red, as a sandbox does by a denial."""

    def is_of_machine(report: Report) -> bool:
        said = [each for each in report.failures if each.text] or [Failure(text=report.complaint)]
        return report.is_red and all(map(is_surely_environment, said))

    return [run for run in decided(runs) if not is_of_machine(run.report)]


def still_red(runs: Sequence[SuiteRun]) -> list[Failure]:
    """The failures that no later run cleared, latest first. A green run of other tests clears nothing."""
    red: list[Failure] = []
    for index, run in reversed(list(enumerate(runs))[-_RUNS_COMPARED:]):
        later = [each.report for each in runs[index + 1 :]]
        for failure in run.report.failures[:_MOST_FAILURES]:
            if later and not failure.name:
                continue  # what kept tests from running is too often the command's own fault
            if is_surely_environment(failure):
                continue
            is_gone = any(shows_passing(r, failure, run.report) or shows_skipped(r, failure) for r in later)
            if not is_gone and not any(same_test(failure, other) for other in red):
                red.append(failure)
    return red[:_MOST_FAILURES]


def stuck_in(runs: Sequence[SuiteRun]) -> str | None:
    """Describes runs that keep failing alike. An error that changes is a sign of progress."""
    failed = [
        {(each.name, _NUMBER.sub("", each.text)) for each in run.report.failures if each.name}
        for run in runs[-_STUCK_AFTER:]
    ]
    if failed and failed[0] and failed == [failed[0]] * _STUCK_AFTER:
        return f"The last {_STUCK_AFTER} test runs failed in the same way."
    return None


def widest(runs: Sequence[SuiteRun]) -> SuiteRun | None:
    """The run likeliest to show how the project runs its tests: one that chose none by name."""

    def breadth(run: SuiteRun) -> tuple[bool, int, bool]:
        report = run.report
        depth = max((len(target.strip("./").split("/")) for target in report.targets), default=0)
        return not report.targets, -depth, report.status is RunStatus.PASSED

    ran = [run for run in runs if run.report.status is not RunStatus.ERROR and not _is_narrow(run.report)]
    return max(reversed(ran), key=breadth, default=None)


def _is_narrow(report: Report) -> bool:
    return bool(report.filters) or any(_ONE_FILE.search(target) for target in report.targets)


def command_of(run: SuiteRun, call: StoredBlock, *, must_place: bool = False) -> SuiteCommand | None:
    """A run's command as typed, without what came before and after it. None if it cannot stand alone.

    Where an earlier call left the shell is too unsure to tell, so only a folder in the call itself counts.
    """
    tool_call = read_call(call.tool, Use(call, None).arguments, "/unsaid")
    folder = run.report.folder
    shell_stays = all(each.shell_folder == "/unsaid" for each in tool_call.commands)
    if any(each.folder != each.shell_folder and _may_be(run.report, [each]) for each in tool_call.commands):
        if not shell_stays:
            return None
        folder = ""  # the command names its own, as in `uv run --directory web pytest`
    elif folder and (folder.startswith("/") or shell_stays):
        if must_place:
            return None
        folder = ""
    for piece in _SIMPLE_COMMAND.findall(tool_call.script.rpartition("\nEOF\n")[2][:4_000]):
        text = piece.replace("\\\n", " ").strip()
        if _may_be(run.report, commands_in(text, "")):
            text = _REDIRECT.sub("", _REDIRECT.sub("", text))
            is_whole = len(text) <= _LONGEST_COMMAND and not _NEEDS_ITS_SCRIPT.search(text)
            return SuiteCommand(text, folder) if is_whole else None
    return None


def _may_be(report: Report, commands: Sequence[Command]) -> bool:
    """Whether one of the commands asks for the check that was reported on."""
    if report.kind is CheckKind.TEST:
        return runs_tests(commands)
    return any(
        check.checker.name == report.runner if check.checker else check.task == report.task
        for check in filter(None, map(static_check_in, commands))
        if report.kind in check.kinds or not check.kinds
    )
