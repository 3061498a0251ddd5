"""What a call shows to work. A mistake's cause is gone once a call has that mistake's signature."""

from itertools import pairwise

import xxhash

from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall
from anna_tui.tools.mistakes.names import SOURCING, name_of, operands_of, options_of, start_of, starts_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command

_HIDES_FAILURE = Regex(r"\|\||2>\s?/dev/null|&>|/dev/null 2>&1|\b(?:if|while|until) ")
_PREPARES = Regex(r"(?:^|[\n;&(] ?)(?:source|\.|eval) |\bPATH=")
_IMPORT = Regex(r"""\b(?:import|from|require)[ ('"]{1,2}(@?[\w/-]{1,40})""")
_IMPORT_LIST = Regex(r"\bimport ((?:[\w.]{1,40}, ?){1,12}\w{1,40})")
_MOST_WORDS = 30


def signature(*words: str) -> int:
    return xxhash.xxh32_intdigest("\0".join(words).encode(errors="replace"))


def start_signature(start: str) -> int:
    """For a program that is not found. `python3` and `uv run python` show nothing about `python`."""
    return signature("", start)


def usage_signature(command: Command, agent: str) -> int:
    """For a rule, which goes by a command's name and options, and binds one agent."""
    return signature(agent, name_of(command), *sorted(options_of(command)))


def whole_signature(command: Command, agent: str) -> int:
    """For a failure that may turn on any word of the command, and on which agent runs it."""
    return signature(agent, *command.typed)


def module_signature(command: Command, module: str) -> int:
    """For a module that is not found. Node looks from its folder, so success elsewhere shows nothing."""
    return signature(interpreter_of(command), module, command.folder if command.program == "node" else "")


def added_signature(path: str) -> int:
    """For a path that git ignores. Only its end counts, since commands spell it from different folders."""
    return signature("git add", "", *path.strip("/").split("/")[-2:])


def changes_path(call: ToolCall) -> bool:
    """Whether the script first changes where programs are found, as by activating an environment."""
    return bool(_PREPARES.search(call.script))


def modules_of(command: Command) -> list[str]:
    """The modules that the command itself names: after `python -m`, or in a script that it spells out."""
    if command.wrappers[-1:] == ("python",):
        return [command.words[0].partition(".")[0]]
    script = " ".join([*command.words[1:], command.stdin or ""])
    listed = [name.strip() for names in _IMPORT_LIST.findall(script) for name in names.split(",")]
    return (_IMPORT.findall(script) + listed)[:_MOST_WORDS]


def interpreter_of(command: Command) -> str:
    return start_of(command).partition(" -m ")[0]


def succeeded(call: ToolCall, result: ToolResult) -> list[Command]:
    """The commands that ran without complaint, of a call in which no mistake was found."""
    if result.is_error or result.stop or result.lacks_end or _HIDES_FAILURE.search(_syntax_of(call)):
        return []
    has_status = not call.is_javascript or result.exit_code == 0
    commands = call.commands if has_status else call.commands[:1]  # an `&&` may have skipped the others
    return [each for each in commands if each.words and not (each.piped and _is_sieved(call, each))]


def signatures_of(call: ToolCall, commands: list[Command], agent: str) -> set[int]:
    """The signatures of a call's successful commands. Success by a way around a cause shows nothing."""
    if call.is_escalated:
        return set()
    if changes_path(call):  # only what it sourced is known to be there
        return {start_signature(each.words[-1]) for each in commands if each.program in SOURCING}
    found = set()
    for command in commands:
        name, options = name_of(command), options_of(command)
        words = options + [f"-{letter}" for each in options if each[1:2] != "-" for letter in each[1:4]]
        if "--json" in options:
            words += [field for each in operands_of(command) for field in each.split(",")]
        found |= {signature(name, word) for word in words[:_MOST_WORDS]}
        found |= {start_signature(start) for start in starts_of(command).values()}
        found |= {module_signature(command, module) for module in modules_of(command)}
        found |= {signature(name), usage_signature(command, agent), whole_signature(command, agent)}
        if name == "git add" and not {"-f", "--force"}.intersection(options):
            for parts in (path.split("/") for path in operands_of(command)[:_MOST_WORDS]):
                found |= set(map(added_signature, [*parts, *map("/".join, pairwise(parts))]))
    return found


def _syntax_of(call: ToolCall) -> str:
    """The script without its quotations, where an `if` or a `||` belongs to a message or another language."""
    script = call.script
    for command in call.commands[:_MOST_WORDS]:
        for text in (*(word for word in command.typed if word.startswith(("'", '"'))), command.stdin):
            script = script.replace(text, "", 1) if text else script
    return script


def _is_sieved(call: ToolCall, command: Command) -> bool:
    """Whether a search at the end of its pipe may have dropped its complaint."""
    following = call.commands[call.commands.index(command) + 1 :][:1]
    return "2>&1" in call.script and any(each.program not in ("head", "tail", "tee") for each in following)
