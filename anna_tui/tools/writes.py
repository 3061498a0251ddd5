"""Whether a tool call may change files. One that is not known to be harmless may."""

from typing import Any

from msgspec import Struct

from anna_tui.model.tools import ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall, invocations_in, read_call
from anna_tui.tools.catalog import HARMLESS
from anna_tui.tools.edits.patches import codex_patch
from anna_tui.tools.options import arguments_of
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command

_EDITORS = (ToolKind.EDIT, ToolKind.WRITE, ToolKind.EDIT_NOTEBOOK)
_WRITERS = (*_EDITORS, ToolKind.PATCH, ToolKind.SHELL, ToolKind.OTHER)
_OTHER_READERS = Regex(
    r"web_?(?:fetch|search)|google_web_search|tool_?search|(?:activate_)?skill|read_many_files|todoread|lsp"
    r"|task(?:get|stop)|kill(?:shell|bash)|send_?(?:message|input)|close_agent|complete_task|enter_?plan_?mode"
    r"|(?:list|read)_?mcp_?resource\w*+|(?:mcp_{1,2})?anna[-_]\w++"
)
_READERS = frozenset(
    "[ [[ basename cat cd cmp column cut date df diff dirname du echo egrep false fgrep file grep"  # noqa: SIM905
    " head hexdump id jq ls md5sum nl od popd printenv printf ps pushd pwd readlink realpath sha1sum"
    " sha256sum sleep stat tac tail test tr true type uname wc which whoami".split()
)
_READERS_UNLESS = {
    "fd": Regex(r"-[a-zA-Z]*[xX]|--exec"),
    "find": Regex(r"-(?:delete|exec|ok|fprint|fls)"),
    "rg": Regex(r"--pre"),
    "sort": Regex(r"-[a-zA-Z]*o|--output|--compress"),
    "tree": Regex(r"-[a-zA-Z]*o"),
}
"""Programs that only read, unless an argument starts like this."""
_GIT_READERS = frozenset(
    "blame branch cat-file describe diff grep log ls-files ls-tree merge-base reflog remote"  # noqa: SIM905
    " rev-list rev-parse shortlog show status".split()
)
_PLAIN_WRAPPERS = {"command", "env", "nice", "timeout", "xargs"}
_PRINTS_LINES = Regex(r"(?:[\d$,]{1,40}+p;? ?)++")
_HIDDEN_WRITE = Regex(r"`|\$\(|2>(?!&|\s{0,9}/dev/null)")  # which the shell's reader does not follow
_INNER_SHELL = Regex(r"sh\b")  # whose own redirections the reader leaves out
_REDIRECT = Regex(r">(?![&>]|\s{0,9}/dev/null)")
_DETACHED = Regex(r"(?<![&|>])&[ \t]{0,9}(?:$|[\n)]|(?:sleep|echo|disown)\b)")


class Reach(Struct, frozen=True):
    """What a call may change."""

    files: tuple[str, ...] | None = None
    """Absolute paths. None stands for any file."""
    detaches: bool = False
    """It starts a command in the background, which may outlast it."""


def reach_of(tool: str | None, arguments: Any, folder: str) -> Reach | None:
    """What a call that is made in this folder may change, or None if it only reads."""
    call = read_call(tool, arguments, folder)
    if call.kind not in _WRITERS or call.tool in HARMLESS or _OTHER_READERS.fullmatch(call.tool):
        return None
    if call.kind in _EDITORS and call.path:
        return Reach((absolute(call.path, folder),))
    if call.kind is ToolKind.PATCH:
        changes = (change for patch in call.patches for change in codex_patch(patch, folder))
        return Reach(tuple(change.file for change in changes) or None)
    if call.kind is ToolKind.SHELL and _only_reads(call, arguments):
        return None
    is_job = any(call.fields.get(name) is True for name in ("run_in_background", "is_background"))
    return Reach(detaches=is_job or bool(_DETACHED.search(call.script)))


def _only_reads(call: ToolCall, arguments: Any) -> bool:
    uses = invocations_in(call.tool, arguments)
    return (
        bool(call.commands)
        and all(
            use.kind is ToolKind.SHELL and (use.fields.get("cmd") or use.fields.get("command"))
            for use in uses
        )
        and not _HIDDEN_WRITE.search(call.script)
        and not (_INNER_SHELL.search(call.script) and _REDIRECT.search(call.script))
        and all(map(is_reader, call.commands))
    )


def is_reader(command: Command) -> bool:
    program, arguments = command.program, command.words[1:]
    if {*command.redirected_files} - {"/dev/null"} or {*command.wrappers} - _PLAIN_WRAPPERS:
        return False
    if "/" in command.words[0] if command.words else True:  # the project's own `./test` is not the shell's
        return False
    if program == "git":
        verbs = arguments_of(arguments, "-C", leading=True).operands[:1]
        return bool(_GIT_READERS.intersection(verbs)) and not any("--output" in each for each in arguments)
    if program == "sed":
        given = arguments_of(arguments)
        is_quiet = given.options == [("-n", "")]
        return is_quiet and bool(given.operands and _PRINTS_LINES.fullmatch(given.operands[0]))
    if program == "uniq":  # its second operand is its output
        return len(arguments_of(arguments).operands) < 2
    if writing_option := _READERS_UNLESS.get(program):
        return not any(map(writing_option.match, arguments))
    return program in _READERS
