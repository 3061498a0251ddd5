"""Finds the commands that start tests, directly or through a task, and what they ask for."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.regexes import Regex
from anna_tui.tools.checks.registry import runners
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, spellings
from anna_tui.tools.options import arguments_of
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command, commands_behind, commands_in
from anna_tui.tools.wrappers import TASK_RUNNERS, Runs, program_of

OPERAND = "name"
"""Stands for the option in a filter that was given as a bare word."""

_OWN_VERBS = Regex(
    r"add|i|install|remove|rm|uninstall|update|upgrade|up|why|ls|list|info|view|show|init|create|logs|which"
)
_TASK_USAGE = RunnerOptions(
    subsets="--filter= -F= --workspace= -w= --scope= --project=",
    folders="-C= --directory= --prefix= --dir= --cwd= --cd=",
    dry="--dry-run --help",
    others="-f= --file= --justfile=",
)
_TEST_TASK = Regex(r"(?s)(?:.*[:_/.-])?(?:tests?|spec|e2e|pytest|vitest|jest|unittests?)(?:[:_.-].*)?|t")
_CHORE = Regex(r"build|compile|lint|clean|setup|install|type|gen|fmt|format|list")
_FILE = Regex(r".*\.(?:[cm]?[jt]sx?|py|rb|go|rs|json|md|ya?ml)$")
_TEST_FILE = Regex(r"(?:.*/)?(?:test_\w++|\w+_(?:test|spec))\.\w++$")
_ONE_TASK_RUNNERS = ("npm", "pnpm", "yarn", "bun", "deno")
_OTHER_WORK = Regex(r"\w*lint|prettier|biome|tsc|fmt|format|build|check")
_BROAD_TASK = Regex(r"check|\bci\b|verify|validate|\ball\b|cov|commit|unit|integration|test|qa")
_TEST_SCRIPT = Regex(r"(?s)(?:.*[_.-])?(?:(?:run)?tests?|spec|check|ci|verify)(?:[_.-].*)?|.*\.test")
_ECHO = Regex(r"(?:[>$+] |\S+: commands\S*> )?([a-zA-Z.].*)")
_BUNDLE = Regex(r"-[vqsx]{2,}")
_MANIFESTS = (".toml", ".xml", ".sln", ".slnx", ".csproj", ".fsproj")


class CheckCommand(Struct, frozen=True):
    """What a command asks a test runner to do."""

    folder: str
    runner: Runner | None = None
    """None if only the output can tell."""
    task: str = ""
    arguments: tuple[str, ...] = ()
    """What a task passes on to its runner."""
    targets: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    bails: bool = False
    certain: bool = True
    """It is a test run whatever it prints."""


def check_in(command: Command) -> CheckCommand | None:
    """The test run that the command asks for, if it may be one."""
    candidates = [command, *commands_behind(command, Runs.PERHAPS, Runs.IN_CONTAINER), *_shown_by(command)]
    for each in candidates:
        arguments = each.words[1:]
        for runner, verbs, certain in _commands_by_program().get(each.program, ()):
            if check := _direct(runner, verbs, arguments, each.folder):
                is_test = certain or any(map(_TEST_FILE.match, check.targets))
                return None if _is_dry(runner.usage, arguments) else replace(check, certain=is_test)
    return next(filter(None, map(_task, candidates)), None)


def _shown_by(command: Command) -> list[Command]:
    """The commands whose output it prints from a variable, as in `out=$(pytest); echo "$out"`."""
    texts = command.words[1:] if command.program in ("echo", "printf") else [command.stdin or ""]
    scripts = [text.strip()[2:-1] for text in texts if text.startswith("$(")]
    return [each for script in scripts for each in commands_in(script, command.folder)]


def as_run_by(runner: Runner, check: CheckCommand, lines: Sequence[str]) -> CheckCommand:
    """A task's command, completed now that its runner is known. Most task runners echo what they run."""
    if check.runner:
        return check
    echoes = [echo for echo in _echoes(lines, check.folder) if echo.runner is runner]
    if len(echoes) == 1:
        inner = echoes[0]
    else:
        inner = replace(_parsed(runner.usage, check.arguments, check.folder), task=check.task)
    return replace(inner, runner=runner, filters=check.filters + inner.filters)


def echoed_runner(lines: Sequence[str]) -> Runner | None:
    return next((echo.runner for echo in _echoes(lines, "") if echo.runner), None)


def _echoes(lines: Sequence[str], folder: str) -> list[CheckCommand]:
    scripts = [echo[1] for echo in map(_ECHO.match, lines[:40]) if echo and not echo[1].endswith("…")]
    commands = [command for script in scripts for command in commands_in(script, folder)]
    return list(filter(None, map(check_in, commands)))


@cache
def _commands_by_program() -> dict[str, list[tuple[Runner, list[str], bool]]]:
    found: dict[str, list[tuple[Runner, list[str], bool]]] = {}
    for runner in runners().values():
        for command in runner.usage.commands + runner.usage.builds:
            program, *verbs = command.split()
            found.setdefault(program, []).append((runner, verbs, command in runner.usage.commands))
    return found


def _is_dry(usage: RunnerOptions, arguments: Sequence[str]) -> bool:
    dry = spellings(usage.dry) | {"--help", "-h", "--version"}
    return any(word in dry or word.partition("=")[0] in dry for word in arguments)


def _direct(runner: Runner, verbs: list[str], arguments: list[str], folder: str) -> CheckCommand | None:
    operands, options = _split(runner.usage, arguments) if verbs else ([], [])
    if runner.usage.operands is Operands.GOALS:
        goals = [goal for goal in operands if fnmatchcase(goal, verbs[0])]
        check = replace(_parsed(runner.usage, arguments, folder), runner=runner, task=" ".join(goals))
        return check if goals else None
    if operands[: len(verbs)] != verbs and not (verbs[0].startswith("-") and (verbs[0], "") in options):
        return None
    rest = list(arguments)
    for verb in verbs:
        if verb in rest:
            rest.remove(verb)
    return replace(_parsed(runner.usage, rest, folder), runner=runner)


def _task(command: Command) -> CheckCommand | None:
    """A task or a script whose name suggests tests."""
    if not (words := command.words):
        return None
    program, task_words = command.program, command.task_words
    if program in ("tox", "nox"):
        passed_on = words[words.index("--") + 1 :] if "--" in words else []
        return CheckCommand(command.folder, task="test", arguments=tuple(passed_on), certain=False)
    if program_of(task_words[0]) in TASK_RUNNERS and (check := _named_task(task_words, command.folder)):
        return check
    is_file = "/" in words[0] or "." in program
    if is_file and (_TEST_SCRIPT.fullmatch(program[:100]) or words[1:2] == ["test"]):
        return CheckCommand(command.folder, task=program, arguments=tuple(words[1:]), certain=False)
    return None


def _named_task(words: list[str], folder: str) -> CheckCommand | None:
    own = words[1 : words.index("--")] if "--" in words else words[1:]
    operands, _ = _split(_TASK_USAGE, own)
    names = [name for name in operands[:4] if "=" not in name and len(name) < 100 and not _FILE.match(name)]
    tests = [name for name in names if _TEST_TASK.fullmatch(name) and not _CHORE.search(name)]
    task = next(iter(tests or filter(_BROAD_TASK.search, names)), "")
    verbs = names[: names.index(task)] if task else names  # as in `npm install jest`, `mise task info test`
    if _is_dry(_TASK_USAGE, own) or any(map(_OWN_VERBS.fullmatch, verbs)):
        return None
    if words[0] in _ONE_TASK_RUNNERS and "workspace" not in verbs and any(map(_OTHER_WORK.match, verbs)):
        return None  # what follows is its operand, as in `pnpm eslint tests`
    if not task and (any("=" not in each for each in operands) or words[0] not in ("make", "just")):
        return None
    check = _parsed(_TASK_USAGE, own, folder)
    # A variable or a workspace may narrow the run, in a way that only the task knows.
    choices = [operand for operand in operands if "=" in operand]
    choices += [f"--workspace={name}" for name in names[1:2] if names[0] == "workspace"]
    after = words[words.index(task) + 1 :] if task else []
    taken = {part for choice in (*choices, *check.filters) for part in (choice, *choice.split("=", 1))}
    passed_on = () if words[0].endswith("make") else tuple(word for word in after if word not in taken)
    return CheckCommand(
        check.folder, None, task or "all", passed_on, (), (*check.filters, *choices), certain=bool(tests)
    )


def _parsed(usage: RunnerOptions, arguments: Sequence[str], folder: str) -> CheckCommand:
    operands, options = _split(usage, arguments)
    choosing = spellings(f"{usage.names} {usage.skips} {usage.subsets} {usage.reruns} {usage.extras}")
    filters = [f"{option}={value}" for option, value in options if option in choosing]
    for option, value in options:
        if option in spellings(usage.folders):
            folder = _place(value, folder)
    if usage.operands is Operands.NAMES:
        filters += [f"{OPERAND}={operand}" for operand in operands]
    paths = [] if usage.operands in (Operands.NAMES, Operands.GOALS) else operands
    return CheckCommand(
        folder,
        targets=tuple(_place(path, folder) for path in paths),
        filters=tuple(filters),
        bails=any(option in spellings(usage.bails) for option, _ in options),
    )


def _place(path: str, folder: str) -> str:
    """An operand as a path. A project's manifest stands for its folder."""
    path = absolute("./..." if path.startswith("$(go list ./...") else path, folder)
    return (posixpath.dirname(path) or ".") if path.endswith(_MANIFESTS) else path


def _split(usage: RunnerOptions, arguments: Sequence[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """The operands, and each option with its value. A number is some option's, and `+nightly` is cargo's."""
    given = arguments_of(arguments, usage.valued, whole=True)
    bundled = [
        (f"-{letter}", "") for name, _ in given.options if _BUNDLE.fullmatch(name) for letter in name[1:]
    ]
    operands = [word for word in given.operands if not word.isdigit() and not word.startswith(("+", "-"))]
    return operands, given.options + bundled
