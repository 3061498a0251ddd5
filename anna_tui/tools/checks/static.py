"""Reads a call's builds, type checks and lints, each with its own share of the output and its own status."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.regexes import Regex
from anna_tui.tools.checks.checkers import Checker, checker_named
from anna_tui.tools.checks.commands import check_in
from anna_tui.tools.checks.diagnostics import Diagnostic, diagnostics_in, failures_from, without_label
from anna_tui.tools.checks.incomplete import Losses, losses_of, without_line_numbers
from anna_tui.tools.checks.lines import excerpt, lines_of, matches
from anna_tui.tools.checks.pipes import filters_of, logs_of
from anna_tui.tools.checks.script import Script
from anna_tui.tools.checks.shapes import Meaning
from anna_tui.tools.checks.static_commands import StaticCheck, static_check_in
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.paths import absolute, from_root
from anna_tui.tools.shell import Command, commands_in

_MOST_COMMANDS = 100
_TESTS = Checker("tests", CheckKind.TEST, prints="cargo, go, cc, javac, dotnet, maven, gradle, tsc, esbuild")
"""Stands for a test run in the same call, since it prints its compiler's errors too."""
_TROUBLE = Regex(
    r"(?i)(?!\W*+(?:npm )?warn)"
    r".*?(?:(?<!\b0 )(?<!no )(?<![\w/.-])(?:errors?|failed|fatal|panic)(?![\w/-]|\.\w)|[✖✗✘])"
)
_ECHO = Regex(r"(?:[>$+] )?([a-z.][^:]{0,40}(?: .*)?)$")
_JSON = Regex(r'\s*+(?:[\[{]$|\[?\{"|"\w++": )')
_KILLED = (124, 130, 137, 143)  # by `timeout` or a signal
_NOT_STARTED = (126, 127)
_LISTERS = {"ls", "find", "fd", "git", "grep", "rg", "cat"}


class _Run(Struct):
    """A check of the call, with what has been found to be its output."""

    at: int
    check: StaticCheck
    span: range
    diagnostics: list[Diagnostic] = []
    is_over: bool = False
    is_doubtful: bool = False
    """An error that it may have printed went to another check, or to none."""

    def of(self, *meanings: Meaning) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.meaning in meanings]

    @property
    def errors(self) -> list[Diagnostic]:
        checker = self.check.checker
        hints = [hint for hint in self.of(Meaning.HINT) if checker and checker.can_print(hint.tool)]
        return self.of(Meaning.ERROR) or hints

    @property
    def is_red(self) -> bool:
        return bool(self.errors or self.of(Meaning.FAILED, Meaning.UNUSABLE))

    @property
    def exits_well(self) -> bool:
        return bool(self.check.checker and self.check.checker.exits_well)

    @property
    def shows_itself(self) -> bool:
        return self.is_red or bool(self.of(Meaning.PASSED))


class StaticChecks:
    """The checks of one call that read code without running it."""

    def __init__(self, commands: Sequence[Command], result: ToolResult) -> None:
        checks = {
            at: check for at, each in enumerate(commands[:_MOST_COMMANDS]) if (check := _check_in(each))
        }
        self._lines = without_line_numbers(commands, lines_of(result.output))
        headers = {
            at: rf"> \S++ {re.escape(check.task)}(?: |$)" for at, check in checks.items() if check.task
        }
        self._script = Script(commands[:_MOST_COMMANDS], result, self._lines, headers)
        self._runs = [_Run(at, check, self._script.span(at)) for at, check in checks.items()]
        for diagnostic in diagnostics_in(self._lines):
            self._assign(diagnostic)

    def reports(self, root: str) -> Iterator[tuple[int, Report]]:
        """Each report, with the index of its command."""
        for run in self._runs:
            if run.check.checker is not _TESTS and self._has_started(run):
                yield from ((run.at, report) for report in self._reports(run, root))

    def is_prevented(self, at: int) -> bool:
        """Whether one of the checks failed, and so kept this command from running."""
        failed = (run for run in self._runs if run.is_red and not run.exits_well)
        return any(self._script.depends_on(at, run.at) for run in failed)

    def is_explained_by_tests(self, at: int, report: Report, tests_at: int) -> bool:
        """Whether red tests mean that the check never ran, or are why its task failed."""
        if at == tests_at:
            return report.status is not RunStatus.PASSED and not report.failed
        return self._script.depends_on(at, tests_at) and not report.failed

    def other_output(self) -> str:
        """The output without these checks' errors, which a test runner's reader would take for its own."""
        output = self._script.result.output.split("\n")
        for run in self._runs:
            for diagnostic in run.of(Meaning.ERROR, Meaning.FAILED):
                if not check_in(self._script.commands[run.at]):
                    output[diagnostic.at : diagnostic.at + len(diagnostic.lines)] = [""] * len(
                        diagnostic.lines
                    )
        return "\n".join(output)

    def _assign(self, diagnostic: Diagnostic) -> None:
        """Give the diagnostic to the first check that can have printed it and is not known to be over."""
        is_complaint = diagnostic.meaning not in (Meaning.PASSED, Meaning.WARNING)
        possible = [run for run in self._runs if not (is_complaint and self._has_succeeded(run))]
        near = [run for run in possible if diagnostic.at in run.span and not self.is_prevented(run.at)]
        fitting = [run for run in near if self._fits(run, diagnostic)]
        fitting = fitting or [run for run in near if self._may_print(run, diagnostic)]
        owner = min(fitting, key=lambda run: run.is_over, default=None)
        if diagnostic.meaning is Meaning.HINT and owner and self._is_beside_a_lister(owner):
            owner = None
        for run in possible:
            # Standard error may come out of order.
            is_stray = not owner and diagnostic.meaning is Meaning.ERROR
            is_rival = run is not owner and (diagnostic.at in run.span or is_stray) and not run.is_over
            if (
                is_rival
                and diagnostic.meaning in (Meaning.ERROR, Meaning.HINT)
                and self._fits(run, diagnostic)
            ):
                run.is_doubtful = True
        if owner:
            owner.diagnostics.append(diagnostic)
            owner.is_over = owner.is_over or diagnostic.meaning in (Meaning.PASSED, Meaning.FAILED)

    def _fits(self, run: _Run, diagnostic: Diagnostic) -> bool:
        checker, kinds = run.check.checker, run.check.kinds
        if diagnostic.meaning is Meaning.UNUSABLE and not diagnostic.tool:
            return _names(diagnostic, self._script.commands[run.at].words[:3])
        if not diagnostic.tool:  # a count of errors, which several tools print after their other lines
            begun = (each for each in self._runs if each.diagnostics)
            return run is max(begun, key=lambda each: each.diagnostics[-1].at, default=None)
        if checker:
            return checker.can_print(diagnostic.tool)
        if diagnostic.tool == "task":
            return not any(
                later.at > run.at and later.check.task and later.diagnostics for later in self._runs
            )
        known = checker_named(diagnostic.tool)
        is_compiler = diagnostic.tool == "tsc" and CheckKind.BUILD in kinds
        return bool(known and (not kinds or known.kind in kinds or is_compiler))

    def _may_print(self, run: _Run, diagnostic: Diagnostic) -> bool:
        """Whether a diagnostic that fits no check may still be this one's."""
        neighbours = self._script.neighbours(run.at)
        theirs = [word for each in neighbours for word in each.words if word == each.program or "*" in word]
        if diagnostic.meaning is Meaning.UNUSABLE and _names(diagnostic, theirs):
            return False
        return bool(run.check.task) or not neighbours

    def _is_beside_a_lister(self, run: _Run) -> bool:
        return any(command.program in _LISTERS for command in self._script.neighbours(run.at))

    def _has_succeeded(self, run: _Run) -> bool:
        later = (each for each in self._runs if each.shows_itself)
        has_sequel = any(self._script.depends_on(each.at, run.at) for each in later)
        return not run.exits_well and (has_sequel or bool(self._script.succeeded(run.at)))

    def _has_started(self, run: _Run) -> bool:
        if self._script.result.never_ran or self.is_prevented(run.at):
            return False
        return run.shows_itself or self._has_succeeded(run) or not self._script.may_be_skipped(run.at)

    def _status(self, run: _Run, losses: Losses) -> RunStatus:
        script = self._script
        if self._has_succeeded(run):
            return RunStatus.PASSED
        if run.of(Meaning.UNUSABLE) and not run.errors and not self._is_summed_up(run):
            return RunStatus.ERROR
        if run.errors or run.of(Meaning.FAILED) or script.succeeded(run.at) is False:
            return RunStatus.FAILED
        if run.check.checker and self._is_summed_up(run):
            return RunStatus.PASSED
        if losses.end or script.result.stop or script.result.exit_code in _KILLED or run.is_doubtful:
            return RunStatus.UNKNOWN
        if script.is_only_suspect(run.at):
            return RunStatus.ERROR if script.result.exit_code in _NOT_STARTED else RunStatus.FAILED
        if script.decides_exit(run.at) and not script.result.is_error:
            return RunStatus.PASSED
        if run.at == len(script.commands) - 1:
            return RunStatus.FAILED if self._trouble(run) else RunStatus.UNKNOWN
        return RunStatus.PASSED if self._looks_clean(run) else RunStatus.UNKNOWN

    def _is_summed_up(self, run: _Run) -> bool:
        """Whether it ends with a summary of success, and nothing says that it failed all the same."""
        return bool(run.of(Meaning.PASSED)) and not self._script.is_only_suspect(run.at)

    def _looks_clean(self, run: _Run) -> bool:
        """Whether a check whose exit status is hidden would have shown an error, and shows none."""
        if not run.of(Meaning.PASSED) and self._may_hide_errors(run):
            return False
        is_anothers = run.check.checker and self._script.neighbours(run.at)
        return bool(is_anothers) or not self._trouble(run)

    def _may_hide_errors(self, run: _Run) -> bool:
        """Whether its errors may have been filtered out, or printed in a form that is not known."""
        commands = self._script.commands
        filters = filters_of(commands, run.at)
        is_shown = not commands[run.at].writes or (logs_of(commands, run.at) and filters)
        if not is_shown or not all(map(_keeps_errors, filters)):
            return True
        if self._script.neighbours(run.at):
            return False
        shown = self._shown(run)
        is_cut = any(each.program == "tail" for each in filters) and self._losses(run).middle
        if run.check.checker:  # one without a summary prints next to nothing when all is well
            return is_cut or bool(run.of(Meaning.HINT) or matches(_JSON, shown))
        return is_cut and len(list(filter(None, shown))) < 2

    def _shown(self, run: _Run) -> Sequence[str]:
        """The lines that it may have printed, before any that is known to be a later check's."""
        start = max(0, run.span.start - 1) if run.check.task else run.span.start  # npm's empty first line
        later = [each.at for other in self._runs if other.at > run.at for each in other.diagnostics]
        end = min((at for at in later if at in run.span), default=run.span.stop)
        return self._lines[start:end] or [""]

    def _losses(self, run: _Run) -> Losses:
        return losses_of(self._script.commands, run.at, self._script.result, self._shown(run))

    def _trouble(self, run: _Run) -> list[str]:
        """The lines that speak of an error in no known shape."""
        known = {
            at
            for each in self._runs
            for found in each.diagnostics
            for at in range(found.at, found.at + len(found.lines))
        }
        return [
            found.string
            for found in matches(_TROUBLE, (self._lines[at] for at in run.span if at not in known))
        ]

    def _reports(self, run: _Run, root: str) -> Iterator[Report]:
        check, losses = run.check, self._losses(run)
        status = self._status(run, losses)
        is_red = status in (RunStatus.FAILED, RunStatus.ERROR)
        reasons = (
            (run.errors or run.of(Meaning.WARNING) or run.of(Meaning.HINT))
            if status is RunStatus.FAILED
            else []
        )
        folder = from_root(check.folder, root)
        for kind, tool in self._tools(run, reasons, is_red).items():
            own = [each for each in reasons if len(check.kinds) == 1 or _kind_of(each, check) is kind]
            failures = failures_from(
                replace(each, file=each.file and from_root(absolute(each.file, check.folder), root))
                for each in own
            )
            if is_red and not failures:
                said = [each.lines[0] for each in run.of(Meaning.UNUSABLE)] + self._trouble(run)
                failures = [Failure(text=excerpt(said + [each.lines[0] for each in run.of(Meaning.FAILED)]))]
            yield Report(
                tool,
                status,
                tuple(failures),
                folder="" if folder == "." else folder,
                targets=tuple(from_root(target, root) for target in check.targets),
                filters=check.filters,
                partial=status is not RunStatus.PASSED and (losses.end or losses.middle),
                task=check.task,
                kind=kind,
            )

    def _tools(self, run: _Run, reasons: list[Diagnostic], is_red: bool) -> dict[CheckKind, str]:
        """The tool for each kind of check that the command turns out to be."""
        check = run.check
        if check.checker:
            return {check.checker.kind: check.checker.name}
        telling = reasons or run.of(Meaning.FAILED if is_red else Meaning.PASSED)
        seen = {_kind_of(each, check): each.tool for each in reversed(telling) if checker_named(each.tool)}
        checkers = self._echoed(run)
        echoed = {each.kind: each.name for each in reversed(checkers)}
        if len(check.kinds) == 1:
            kind = check.kinds[0]
            return {kind: seen.get(kind) or echoed.get(kind) or next(iter(echoed.values()), "")}
        if is_red:
            return seen or ({check.kinds[0]: ""} if check.kinds else {})
        others = {kind: tool for kind, tool in seen.items() if not any(c.can_print(tool) for c in checkers)}
        return dict.fromkeys(check.kinds, "") | others | echoed

    def _echoed(self, run: _Run) -> list[Checker]:
        """The tools that a task says it runs."""
        echoes = matches(_ECHO, (without_label(self._lines[at]) for at in run.span[:100]))
        checks = (static_check_in(command) for echo in echoes for command in commands_in(echo[1], ""))
        return [check.checker for check in checks if check and check.checker]


def _check_in(command: Command) -> StaticCheck | None:
    tests = check_in(command)
    if tests and tests.certain and tests.runner:
        return StaticCheck(command.folder, (), _TESTS)
    return static_check_in(command) or (StaticCheck(command.folder, (), _TESTS) if tests else None)


def _kind_of(diagnostic: Diagnostic, check: StaticCheck) -> CheckKind:
    """The kind of check that a task's diagnostic comes from, among those that its name allows."""
    checker = checker_named(diagnostic.tool)
    kind = checker.kind if checker else CheckKind.LINT
    return kind if kind in check.kinds or not check.kinds else check.kinds[0]


def _names(diagnostic: Diagnostic, words: Sequence[str]) -> bool:
    said = re.split(r"[\s:'\"`]", diagnostic.lines[0])
    return any(word in said for word in words if word and word != "run")


def _keeps_errors(command: Command) -> bool:
    """Whether a filter lets an error through."""
    if command.program in ("grep", "egrep", "rg"):
        is_inverted = any(word.startswith("-v") for word in command.words)
        return "-c" not in command.words and is_inverted != ("error" in " ".join(command.words).lower())
    return command.program in ("head", "tail", "tee", "cat", "sed", "sort", "uniq", "cut")
