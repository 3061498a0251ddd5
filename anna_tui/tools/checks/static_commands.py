"""Finds the commands that build, check types or lint, directly or through a task."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache

from msgspec import Struct

from anna_tui.model.checks import CheckKind
from anna_tui.regexes import Regex
from anna_tui.tools.checks.checkers import CHECKERS, Checker
from anna_tui.tools.options import Arguments, arguments_of
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command, commands_behind
from anna_tui.tools.wrappers import TASK_RUNNERS, Runs, program_of

_NO_CHECK = ("--help", "-h", "--version", "-V", "--watch", "--dry-run")
_CHOICES = "-p --package --project --filter -F --workspace --select --target --features --bin --test -pl"
_VALUED = (
    f"{_CHOICES} -o --output --outDir --config --ext --format --output-format --ignore --exclude"
    " --max-warnings --line-length --manifest-path --profile --message-format --color -tags -j"
)
_TASK_FOLDERS = "-C --directory --prefix --dir --cwd --cd"
_TASK_CHOICES = "--filter -F --workspace --scope --project"
_TASK_OPTIONS = "-e -s -t --target"  # these name the task for tox, nox and nx
_SEVERAL_TASKS = ("make", "gmake", "just", "task", "turbo")
_NAME_BREAK = Regex(r"[:_./#-]")
_CAMEL_HUMP = Regex(r"(?<=[a-z])(?=[A-Z])")
_CHORES = {"watch", "dev", "serve", "start", "clean", "install", "setup", "staged", "gen", "generate", "help"}
_TYPE_CHECKS = {"typecheck", "typechecks", "typing", "tsc", "tsgo", "mypy", "pyright"}
_LINTS = {"lint", "lints", "eslint", "oxlint", "stylelint", "clippy", "vet", "ruff", "biome", "fmtcheck"}
_FORMATS = {"fmt", "format", "formatting", "prettier", "style"}
_BROAD = {"check", "checks", "ci", "verify", "validate", "qa", "quality"}


class StaticCheck(Struct, frozen=True):
    """What a command asks to have built or checked, short of running it."""

    folder: str
    kinds: tuple[CheckKind, ...]
    """Empty for a task such as `check`, of which only the output can tell."""
    checker: Checker | None = None
    task: str = ""
    targets: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()


def static_check_in(command: Command) -> StaticCheck | None:
    """The build, type check or lint that the command asks for, if it may be one."""
    if not command.words or any(word in _NO_CHECK for word in command.words):
        return None
    candidates = [command, *commands_behind(command, Runs.PERHAPS, Runs.IN_CONTAINER)]
    for each in map(_without_go_launcher, candidates):
        for checker, verbs in _checkers_by_program().get(each.program, ()):
            if check := _direct(checker, verbs, each):
                return check
    return next(filter(None, map(_task, candidates)), None)


def _without_go_launcher(command: Command) -> Command:
    """The tool itself, for `go tool NAME` and `go run MODULE`."""
    is_launched = command.program == "go" and command.words[1:2] in (["tool"], ["run"])
    return Command(command.folder, command.words[2:]) if is_launched else command


@cache
def _checkers_by_program() -> dict[str, list[tuple[Checker, list[str]]]]:
    found: dict[str, list[tuple[Checker, list[str]]]] = {}
    for checker in CHECKERS:
        for command in (checker.commands or checker.name).split(", "):
            program, *verbs = command.split()
            found.setdefault(program, []).append((checker, verbs))
    return found


def _direct(checker: Checker, verbs: list[str], command: Command) -> StaticCheck | None:
    given = arguments_of(command.words[1:], f"{_VALUED} {checker.valued}", whole=True)
    operands = [word for word in given.operands if not word.startswith("+") and not word.isdigit()]
    if checker.has_goals:
        has_verbs = all(any(fnmatchcase(goal, verb) for goal in operands) for verb in verbs)
    else:
        has_verbs = operands[: len(verbs)] == verbs
    is_idle = any(word in command.words for word in checker.unless.split())
    if not has_verbs or is_idle or (checker.needs and not given.has(*checker.needs.split())):
        return None
    folder = command.path(given.value("-C") or posixpath.dirname(given.value("--manifest-path")) or ".")
    paths = [] if checker.has_goals else operands[len(verbs) :]
    targets = [absolute(path.removesuffix("...") or ".", folder) for path in paths]
    return StaticCheck(
        folder,
        (checker.kind,),
        checker,
        targets=() if folder in targets else tuple(targets),
        filters=_choices(given, _CHOICES),
    )


def _task(command: Command) -> StaticCheck | None:
    """A task or a script whose name suggests such a check."""
    if not (words := command.task_words):
        return None
    program = program_of(words[0])
    if program not in TASK_RUNNERS and program not in ("tox", "nox"):
        is_script = program.endswith(".sh") or ("script" in words[0] and "/" in words[0])
        return _named([program], command.folder) if is_script else None
    own = words[1 : words.index("--")] if "--" in words else words[1:]
    naming = _TASK_OPTIONS if program in ("tox", "nox", "nx") else ""
    valued = f"{_TASK_FOLDERS} {_TASK_CHOICES} {naming} -f --file" + (" -w" if program == "npm" else "")
    given = arguments_of(own, valued, whole=True)
    names = [word for word in given.operands if "=" not in word and not word.isdigit()]
    filters = _choices(given, f"{_TASK_CHOICES} -w")
    if names[:1] == ["workspace"] and names[1:]:
        filters, names = (f"--workspace={names[1]}",), names[2:]
    if names[:2] == ["workspaces", "foreach"]:
        del names[:2]
    if names[:1] in (["run"], ["run-script"], ["r"], ["task"]):
        del names[0]
    names = given.values(*naming.split()) or (names if program in _SEVERAL_TASKS else names[:1])
    folder = command.path(given.value(*_TASK_FOLDERS.split()) or ".")
    if given.has("-n", "--list", "--show", "--dry") or words[:2] == ["npm", "ci"]:
        return None
    if program.endswith("make") and names in ([], ["all"]):
        return StaticCheck(folder, (CheckKind.BUILD,), task="all")
    return _named(names, folder, filters)


def _named(names: Sequence[str], folder: str, filters: tuple[str, ...] = ()) -> StaticCheck | None:
    tasks = {name: set(_NAME_BREAK.split(_CAMEL_HUMP.sub("-", name).lower())) for name in names}
    tasks = {name: words for name, words in tasks.items() if not words & _CHORES}
    kinds = {name: kind for name, words in tasks.items() if (kind := _kind_of_task(words))}
    if not (chosen := list(kinds) or [name for name, words in tasks.items() if words & _BROAD]):
        return None
    return StaticCheck(folder, tuple(dict.fromkeys(kinds.values())), task=" ".join(chosen), filters=filters)


def _kind_of_task(words: set[str]) -> CheckKind | None:
    if words & {"build", "compile"}:
        return CheckKind.BUILD
    is_about_types = words & {"type", "types", "ts"} and words & {"check", "test"}
    if words & _TYPE_CHECKS or is_about_types or words in ({"types"}, {"lint", "types"}):
        return CheckKind.TYPES
    if words & _LINTS or (words & _FORMATS and "check" in words):
        return CheckKind.LINT
    return None


def _choices(given: Arguments, options: str) -> tuple[str, ...]:
    return tuple(f"{name}={value}" for name, value in given.options if name in options.split() and value)
