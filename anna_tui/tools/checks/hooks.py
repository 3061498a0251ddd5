"""Reads git hooks, whether a commit or a push ran them or they were run by hand."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.regexes import Regex
from anna_tui.tools.checks.commands import CheckCommand, check_in
from anna_tui.tools.checks.diagnostics import diagnostics_in, failures_in
from anna_tui.tools.checks.hook_steps import HookStep, steps_in
from anna_tui.tools.checks.incomplete import losses_of
from anna_tui.tools.checks.lines import complaints_in, excerpt, first, lines_of, matches
from anna_tui.tools.checks.pipes import pipeline_starts
from anna_tui.tools.checks.report import report_on
from anna_tui.tools.checks.script import Script
from anna_tui.tools.checks.shapes import Meaning
from anna_tui.tools.options import arguments_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.paths import absolute, from_root
from anna_tui.tools.shell import Command, commands_behind
from anna_tui.tools.wrappers import Runs

_MOST_COMMANDS = 100
_COMMIT, _PUSH = "pre-commit", "pre-push"
_HOOK_FILE = Regex(r".*(?:\.husky|hooks)/(pre-commit|pre-push|commit-msg)$")
_HUSKY_FAILED = Regex(r"husky (?:- |> )([\w-]++) (?:script failed|hook exited with code|hook failed)")
_COMMITTED = Regex(r"\[[^\]]{1,200} [0-9a-f]{7,40}\] ")
_PUSHED = Regex(r"To \S++$|Everything up-to-date")
_NOT_PUSHED = Regex(r"error: failed to push some refs")
_OWN_REFUSAL = Regex(
    r"fatal: |error: (?:src refspec|dst refspec|RPC failed|unable to|The destination)| ! \[|remote: "
    r"|nothing (?:added )?to commit|no changes added|Aborting commit|The following paths are ignored"
)
_OWN_ERROR = Regex(r"error: |hint: |usage: git|(?:\S{0,20}sh|\(eval\)|cd):")
_QUIET_VERBS = {"add", "rm", "mv", "commit", "push", "status", "checkout", "switch", "branch", "rev-parse"}


def hook_kind(command: Command) -> CheckKind | None:
    return CheckKind.HOOK if _stage(command) else None


def hook_reports(commands: Sequence[Command], result: ToolResult, root: str) -> Iterator[tuple[int, Report]]:
    """One report for all the hooks of the call, if they show themselves, and one for the tests they ran."""
    script = Script(commands[:_MOST_COMMANDS], result, lines_of(result.output), {})
    stages = {at: stage for at, command in enumerate(script.commands) if (stage := _stage(command))}
    if not stages or result.never_ran:
        return
    at, lines = min(stages), script.lines
    manager, steps = steps_in(lines)
    is_alone = all(map(_is_quiet, pipeline_starts(commands)))
    husky_stage = first(_HUSKY_FAILED, lines)
    tests = None
    if (is_alone or steps or husky_stage) and not any(map(check_in, commands)):
        check = CheckCommand(commands[at].folder, task=stages[at], certain=False)
        tests = report_on([(at, check)], commands, lines, result, root)
    if husky_stage or any(step.is_red for step in steps):
        status: RunStatus | None = RunStatus.FAILED
    elif commands[at].program != "git" or _git_verb(commands[at]) == "hook":
        status = _status_by_hand(script, at, steps)
    else:
        status = _status_under_git(script, at, tests, has_steps=bool(steps), is_alone=is_alone)
    if not status:
        return
    is_red = status is RunStatus.FAILED
    red_steps = [step for step in steps if step.is_red] or [HookStep("", True, lines)]
    asked = list(dict.fromkeys(stages.values()))
    refusing = husky_stage or (_PUSH if matches(_NOT_PUSHED, lines) else asked[0])
    report = Report(
        manager or ("husky" if husky_stage else ""),
        status,
        tuple(each for step in red_steps for each in _failures(step, root, tests)) if is_red else (),
        passed=tuple(dict.fromkeys(step.name for step in steps if not step.is_red)),
        task=refusing if is_red else " ".join(asked),
        kind=CheckKind.HOOK,
    )
    yield at, report
    if tests:
        yield at, tests


def _stage(command: Command) -> str:
    """The hook that the command may run."""
    for each in (command, *commands_behind(command, Runs.PERHAPS)):
        given = arguments_of(each.words[1:], "-C -c --config --hook-stage --stage -m -F", whole=True)
        if not each.words or given.has("--help", "-h", "--version", "--no-verify", "--dry-run"):
            continue
        match [each.program, *given.operands]:
            case ["git", "commit", *_] if not given.has("-n"):
                return _COMMIT
            case ["git", "push", *_]:
                return _PUSH
            case ["git", "hook", "run", stage, *_] | ["lefthook", "run", stage, *_]:
                return stage
            case ["pre-commit" | "pre_commit" | "prek", *verbs] if verbs[:1] in ([], ["run"]):
                return given.value("--hook-stage", "--stage") or _COMMIT
            case ["lint-staged", *_]:
                return _COMMIT
        if hook := _HOOK_FILE.match(each.words[0]):
            return hook[1]
    return ""


def _git_verb(command: Command) -> str:
    return next(iter(arguments_of(command.words[1:], "-C -c", leading=True).operands), "")


def _is_quiet(command: Command) -> bool:
    """Whether it prints nothing that could be taken for a hook's words."""
    if command.program == "git":
        return _git_verb(command) in _QUIET_VERBS or "--oneline" in command.words
    is_silent = command.program in ("cd", "echo", "sleep") or bool(command.writes)
    return is_silent or bool(_stage(command)) or command.words[:3] == ["gh", "pr", "create"]


def _status_by_hand(script: Script, at: int, steps: list[HookStep]) -> RunStatus:
    result = script.result
    if (succeeded := script.succeeded(at)) is not None:
        return RunStatus.PASSED if succeeded else RunStatus.FAILED
    losses = losses_of(script.commands, at, result, script.lines)
    if losses.end or result.stop:
        return RunStatus.UNKNOWN
    if script.is_only_suspect(at):
        return RunStatus.FAILED
    is_clean = (steps and not losses.middle) or (script.decides_exit(at) and not result.is_error)
    return RunStatus.PASSED if is_clean else RunStatus.UNKNOWN


def _status_under_git(
    script: Script, at: int, tests: Report | None, *, has_steps: bool, is_alone: bool
) -> RunStatus | None:
    """None if no hook shows itself. git says nothing of a plain hook, but goes on only if it passes."""
    result, lines = script.result, script.lines
    meanings = {diagnostic.meaning for diagnostic in diagnostics_in(lines)} if is_alone else set()
    is_refused = bool(matches(_OWN_REFUSAL, lines))
    if matches(_NOT_PUSHED, lines) and not is_refused and not matches(_PUSHED, lines):
        return RunStatus.FAILED
    if matches(_COMMITTED, lines) or matches(_PUSHED, lines) or script.succeeded(at):
        return RunStatus.PASSED if has_steps or tests or Meaning.PASSED in meanings else None
    is_stopped = result.exit_code == 1 and not (is_refused or matches(_OWN_ERROR, lines))
    if is_alone and is_stopped and any(lines) and script.commands[-1].program == "git":
        return RunStatus.FAILED
    if meanings & {Meaning.ERROR, Meaning.FAILED} or (tests and tests.is_red):
        return RunStatus.FAILED
    if not has_steps:
        return None
    is_quietly_done = script.decides_exit(at) and not (result.is_error or result.lacks_end)
    return RunStatus.PASSED if is_quietly_done else RunStatus.UNKNOWN


def _failures(step: HookStep, root: str, tests: Report | None) -> list[Failure]:
    """The step's first error in each file. A hook runs at the top of the checkout."""
    by_file: dict[str, Failure] = {}
    for failure in failures_in(step.lines):
        file = failure.file and from_root(absolute(failure.file, root), root)
        by_file.setdefault(file, replace(failure, name=step.name, file=file))
    if by_file:
        return list(by_file.values())
    if tests and tests.failures and not step.name:
        return [Failure(text=tests.failures[0].text or tests.failures[0].name)]
    said = [line for line in step.lines if not _HUSKY_FAILED.match(line)]
    return [Failure(step.name, excerpt(complaints_in(said) or said))]
