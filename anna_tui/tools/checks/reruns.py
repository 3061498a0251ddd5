"""Takes a check's command out of its script, so that it can run again without the rest."""

import shlex
from collections.abc import Container, Sequence
from itertools import dropwhile, takewhile

from anna_tui.errors import AnnaError
from anna_tui.model.checks import CheckKind, Failure, Report
from anna_tui.model.proofs import Rerun
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall
from anna_tui.tools.checks.commands import check_in
from anna_tui.tools.checks.selection import is_within
from anna_tui.tools.checks.static_commands import static_check_in
from anna_tui.tools.paths import from_root
from anna_tui.tools.shell import ASSIGNMENT, KEYWORDS, Command, commands_behind, commands_in, typed_in
from anna_tui.tools.wrappers import Runs

_SUBSTITUTION = Regex(r"`|\$\((?!(?:pwd|nproc|git rev-parse --show-toplevel|go list \./\.\.\.)\))")
_SINGLE_QUOTED = Regex(r"'[^']*+'")
_VARIABLE = Regex(r"\$\{?(\w++)")
_ACTIVATION = Regex(r"""[\w./~$"'-]{0,300}bin/activate["']?""")
_NOT_ALONE = {"sudo", "doas", "xargs", "find"}
_BY_NAME = {"pytest": "-k", "vitest": "-t", "jest": "-t", "go": "-run", "cargo": ""}
_PLAIN_TITLE = Regex(r"\w[\w ,'-]{0,200}")


def rerun_of(call: ToolCall, scope: Report, failure: Failure, root: str, dropped: Container[str]) -> Rerun:
    """The command that showed a failure, with the variables that its script set, less the `dropped` ones."""
    found = [command for command in call.commands if _is_of_kind(command, scope.kind)]
    if not found:
        raise AnnaError("anna cannot tell which command of that call ran the check.")
    command = max(found, key=lambda each: _likeness(each, scope, failure, root))
    if commands_behind(command, Runs.IN_CONTAINER, Runs.REMOTELY):
        raise AnnaError(
            "That check ran in a container or on another machine, which would not see a snapshot."
        )
    if wrapper := next((each for each in command.wrappers if each in _NOT_ALONE), None):
        raise AnnaError(f"That check ran under `{wrapper}`, and anna does not run it again that way.")
    words = _without(dropped, list(dropwhile(KEYWORDS.__contains__, command.typed)))
    if _runs_more(words) or command.stdin is not None or command.reads:
        raise AnnaError("That check takes its input or its arguments from the rest of its script.")
    earlier = takewhile(lambda typed: typed != command.typed, typed_in(call.script))
    lines = [*_preparations([_without(dropped, typed) for typed in earlier], words), " ".join(words)]
    if "[REDACTED" in (script := "; ".join(lines)):
        raise AnnaError("That check's command held a secret, which anna did not keep.")
    choice = _choice_of(command, failure)
    return Rerun(script, _start_of(command), choice and script + choice)


def _is_of_kind(command: Command, kind: CheckKind) -> bool:
    if kind is CheckKind.TEST:
        return bool(check_in(command))
    return bool(static_check_in(command))


def _likeness(command: Command, scope: Report, failure: Failure, root: str) -> tuple[bool, ...]:
    if scope.kind is CheckKind.TEST and (check := check_in(command)):
        tool, task, folder, targets = check.runner, check.task, check.folder, check.targets
        is_tool, is_kind = bool(tool and tool.name == scope.runner), check.certain
    elif static := static_check_in(command):
        task, folder, targets = static.task, static.folder, static.targets
        is_tool = bool(static.checker and static.checker.name == scope.runner)
        is_kind = scope.kind in static.kinds
    places = [from_root(each.partition("::")[0], root) for each in targets or (folder,)]
    has_file = any(place in (".", failure.file) or is_within(failure.file, place) for place in places)
    return is_tool, is_kind, has_file, task == scope.task, from_root(folder, root) == (scope.folder or ".")


def _start_of(command: Command) -> str:
    """Where it was started. A wrapper may have moved on from there, as `uv run --directory api` does."""
    moves = any(each.folder != "." for each in commands_in(" ".join(command.typed), "."))
    return command.shell_folder if moves else command.folder


def _preparations(earlier: Sequence[list[str]], words: Sequence[str]) -> list[str]:
    """The earlier commands that only export a variable, set one that is used, or activate an environment."""
    kept: list[str] = []
    used = set(_VARIABLE.findall(" ".join(words)))
    for typed in reversed(earlier):
        if not typed or _runs_more(typed):
            continue
        is_export = typed[0] == "export" and len(typed) > 1 and all(map(ASSIGNMENT.match, typed[1:]))
        is_used = all(map(ASSIGNMENT.match, typed)) and any(each.partition("=")[0] in used for each in typed)
        is_activation = typed[0] in ("source", ".") and _ACTIVATION.fullmatch(" ".join(typed[1:]))
        if is_export or is_used or is_activation:
            kept.insert(0, " ".join(typed))
            used.update(_VARIABLE.findall(kept[0]))
    return kept


def _without(names: Container[str], typed: list[str]) -> list[str]:
    return [word for word in typed if not (ASSIGNMENT.match(word) and word.partition("=")[0] in names)]


def _runs_more(typed: Sequence[str]) -> bool:
    return any(_SUBSTITUTION.search(word) for word in typed if not _SINGLE_QUOTED.fullmatch(word))


def _choice_of(command: Command, failure: Failure) -> str:
    """The words that choose the failing test by its name."""
    check = check_in(command)
    if not (check and check.runner and check.runner.name in _BY_NAME) or check.filters:
        return ""
    if not _PLAIN_TITLE.fullmatch(failure.title):
        return ""
    return " " + shlex.join(filter(None, (_BY_NAME[check.runner.name], failure.title)))
