"""Splits a shell script into its simple commands. It runs nothing, and takes any text in linear time."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from msgspec import Struct, field

from anna_tui.regexes import Regex
from anna_tui.tools.paths import absolute
from anna_tui.tools.wrappers import SHELLS, TASK_RUNNERS, Runs, Wrapped, program_of, wrapped_in

_TOKEN = Regex(
    r"""(?:[ \t\r]++|\\\n|\#[^\n]*+)*+
    (?: (?P<descriptor>\d?[<>]&[ \t]*+(?P<quote>["']?)(?:\d++-?|-)(?P=quote)(?![^\s<>|&;()`]))  # not a file
      | (?P<redirect>(?:&>>?|\d?>>?&?)(?:\||!(?=[ \t]))?|\d?<[>&]|<<<|<<-?|<)
      | (?P<end>&&|\|\||\|&?|;;?|[&\n)]|\((?!\([^()\n]*+\)\))|\Z)
      | (?P<word>\(\([^()\n]*+\)\)|(?:\$\((?:[^()]++|\([^()]*+\))*+\)?|'[^']*+'?|\\.?
                   |"(?:\$\(cat\ <<\W{0,3}(?P<tag>\w++).*?(?:\n(?P=tag)\n|\Z))?(?:[^"\\]++|\\.?)*+"?
                   |(?<=\[REDACTED)\ [\w ]{1,30}+\]  # a secret's placeholder has spaces, and is one word
                   |[^ \t\r\n'"\\<>|&;()$]++|\$'(?:[^'\\]++|\\.?)*+'?|\$)++))""",
    re.VERBOSE | re.DOTALL,
)
_VARIABLE = Regex(r"\$(?:\w++|\{\w++\})")
_QUOTED = Regex(
    r"""\$'((?:[^'\\]++|\\.?)*+)'?|'([^']*+)'?|"((?:[^"\\]++|\\.?)*+)"?|\\.?|""" + _VARIABLE.pattern,
    re.DOTALL,
)
_IN_DOUBLE_QUOTES = Regex(r'\\["\\$`\n]|' + _VARIABLE.pattern)
ASSIGNMENT = Regex(r"[A-Za-z_]\w*=")
KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}", "fi", "done"}
_COMPUTED = Regex(r"\{\}|\$\{?[\w@]++\}?|\$\(.*\)|`.*", re.DOTALL)
_SUBSTITUTION = Regex(r"\\.|\$\((?P<new>(?:[^()]++|\([^()]*+\))*+)\)?|`(?P<old>[^`]*+)`?", re.DOTALL)
_SUBSTITUTION_OR_QUOTE = Regex(
    _SUBSTITUTION.pattern + r"""|'[^']*+'?|"(?P<quoted>(?:[^"\\]++|\\.?)*+)"?""", re.DOTALL
)
_OWN_VERBS = (["rm"], ["ls"], ["install"], ["link"], ["unlink"], ["patch"], ["env"])
"""Those of package managers that are also the names of programs: `pnpm rm` does not run `rm`."""
_DEEPEST = 3
_MOST_WRAPPERS = 8
_LONGEST_PATH = 1024  # so that `cd a`, repeated, cannot fill the memory


class Command(Struct):
    """One simple command of a script: a program with its arguments and redirections."""

    folder: str
    """Where it runs, after any `cd` before it and any wrapper's option that moves it."""
    words: list[str] = field(default_factory=list)
    """Unquoted, and without the assignments and wrappers such as `env` or `uv run` in front."""
    stdin: str | None = None
    """The text of its here-document or here-string."""
    writes: list[tuple[str, bool]] = field(default_factory=list)
    """Each file that its output is redirected to, and whether it appends."""
    also_writes: list[str] = field(default_factory=list)
    """The files of its other redirections: for errors, by `<>`, and of a shell that it runs in."""
    piped: bool = False
    """Its output goes to the next command."""
    guards: bool = False
    """The next command runs only if this one succeeds."""
    has_fallback: bool = False
    """The next command runs only if this one fails."""
    reads: str | None = None
    """The file that its input is redirected from."""
    wrappers: tuple[str, ...] = ()
    """Those that were taken off its front, the outermost first."""
    typed: list[str] = field(default_factory=list)
    """All its words as they stand in the script, with their quotes and variables."""
    shell_folder: str = ""
    """Where the agent's own shell is once it has run."""

    @property
    def redirected_files(self) -> list[str]:
        return [*(file for file, _ in self.writes), *self.also_writes]

    @property
    def program(self) -> str:
        return program_of(self.words[0]) if self.words else ""

    @property
    def task_words(self) -> list[str]:
        """Its words, behind the wrapper to which its program may be a task's name: `pixi run test`."""
        runner, _, verb = self.wrappers[-1].partition(" ") if self.wrappers else ("", "", "")
        return [runner, verb, *self.words] if runner in TASK_RUNNERS and verb == "run" else self.words

    def path(self, word: str) -> str:
        return absolute(word, self.folder)

    def files(self, operands: Sequence[str]) -> list[str]:
        """The operands as paths. Its folder stands for files that are only named when it runs."""
        return [self.path("." if _COMPUTED.fullmatch(word) else word) for word in operands or ["."] if word]


def commands_in(script: str, folder: str, depth: int = 0) -> list[Command]:
    """The script's commands in order, each with its folder and without its wrappers."""
    found: list[Command] = []
    variables: dict[str, str] = {}
    outer_folders: list[str] = []
    previous = folder
    for command, end in _split(script, variables):
        command.folder = command.shell_folder = folder
        command.piped, command.guards, command.has_fallback = end in ("|", "|&"), end == "&&", end == "||"
        _unwrap(command, variables)
        if command.program in ("cd", "pushd", "popd"):
            folder, previous = _folder_after(command, previous), folder
            command.shell_folder = folder
        if command.program == "[[":
            command.writes.clear()  # its `>` compares
        if command.words or command.writes or command.also_writes:
            found += _opened(command, depth)
        if end == "(":
            outer_folders.append(folder)
        elif end == ")" and outer_folders:
            folder = outer_folders.pop()
    return found


def typed_in(script: str, depth: int = 0) -> Iterator[list[str]]:
    """The words of each command as they stand in the script, also of those that only set variables."""
    for command, _ in _split(script, {}):
        _unwrap(command, {})
        if depth < _DEEPEST and (inner := _inner_script(command)):
            yield from typed_in(inner, depth + 1)
        else:
            yield command.typed


def words_of(text: str) -> list[str]:
    """The words of one simple command, with its wrappers. There are none if the text is anything more."""
    commands = [command for command, _ in _split(text, {}) if command.words]
    is_simple = len(commands) == 1 and not (commands[0].writes or commands[0].reads or commands[0].stdin)
    return _without_prefix(commands[0].words) if is_simple else []


def started_by(script: str, depth: int = 0) -> Iterator[list[str]]:
    """The words of every program that a script starts: wrappers, what they wrap, and what `$(…)` runs."""
    variables: dict[str, str] = {}
    for command, _ in _split(script, variables):
        layers = list(_layers(command.words))
        yield from layers
        _unwrap(command, variables)
        scripts = _hidden_scripts(command)
        for words in layers:
            if inner := _inner_script(Command("", words, command.stdin)):
                scripts.append(inner)
            elif (wrapped := wrapped_in(words, Runs.REMOTELY)) and wrapped.wrapper == "ssh":
                scripts.append(" ".join(wrapped.words))
        for each in scripts if depth < _DEEPEST else ():
            yield from started_by(each, depth + 1)


def hidden_commands(commands: Sequence[Command]) -> list[Command]:
    """The commands that these run by `$(…)`, backticks, `eval` or `trap`."""
    return [
        each
        for outer in commands
        for script in _hidden_scripts(outer)
        for each in commands_in(script, outer.folder)
    ]


def commands_behind(command: Command, *ways: Runs, depth: int = 0) -> list[Command]:
    """What the command starts in these ways, such as in a container, and what those start in turn."""
    if depth >= _DEEPEST or not command.words or not (wrapped := wrapped_in(command.words, *ways)):
        return []
    if wrapped.wrapper == "ssh":  # it gives its words to a shell
        started = commands_in(" ".join(wrapped.words), command.folder, _DEEPEST - 1)
    else:
        inner = Command(command.folder)
        _enter(inner, wrapped)
        _unwrap(inner, {})
        started = _opened(inner, _DEEPEST - 1)
    return started + [each for one in started for each in commands_behind(one, *ways, depth=depth + 1)]


def _layers(words: list[str]) -> Iterator[list[str]]:
    """A command, and then what is left as each wrapper is taken off."""
    for _ in range(_MOST_WRAPPERS):
        if not (words := _without_prefix(words)):
            return
        yield words
        if not (wrapped := wrapped_in(words, *Runs)):
            return
        if program_of(words[0]) in TASK_RUNNERS and wrapped.words[:1] in _OWN_VERBS and "--" not in words:
            return
        words = wrapped.words


def _without_prefix(words: list[str]) -> list[str]:
    return list(dropwhile(lambda word: word in KEYWORDS or ASSIGNMENT.match(word), words))


def _hidden_scripts(command: Command) -> list[str]:
    # A here-document within a word is a message, in which quotes and brackets need not be balanced.
    typed = " ".join(word for word in command.typed if "<<" not in word)
    scripts = [" ".join(command.words[1:])] if command.program == "eval" else []
    scripts += command.words[1:2] if command.program == "trap" else []
    for found in _SUBSTITUTION_OR_QUOTE.finditer(typed) if "$(" in typed or "`" in typed else ():
        inside = _SUBSTITUTION.finditer(found["quoted"]) if found["quoted"] else [found]
        scripts += [script for each in inside if (script := each["new"] or each["old"])]
    return scripts


def _opened(command: Command, depth: int) -> list[Command]:
    """The commands of the script that it gives to a shell, or else itself."""
    if depth >= _DEEPEST or not (script := _inner_script(command)):
        return [command]
    found = commands_in(script, command.folder, depth + 1)
    for each in found:
        each.shell_folder = command.shell_folder
    if found:
        last = found[-1]
        last.also_writes += map(command.path, command.redirected_files)
        last.piped, last.guards, last.has_fallback = command.piped, command.guards, command.has_fallback
    return found


def _folder_after(command: Command, previous: str) -> str:
    if command.program == "popd" or command.words[-1] == "-":
        return previous
    return command.path(command.words[-1])[:_LONGEST_PATH] if command.words[1:] else "~"


def _split(script: str, variables: dict[str, str]) -> Iterator[tuple[Command, str]]:
    """Each command, with the operator that ends it. Its here-document is filled in at the line's end."""
    command, redirect, position = Command(""), "", 0
    line: list[tuple[Command, str]] = []
    waiting: list[tuple[Command, str, bool]] = []
    while token := _TOKEN.match(script, position):
        position = token.end()
        if token["descriptor"] or token["redirect"]:
            redirect = token["redirect"] or ""
        elif token["word"]:
            word = _unquoted(token["word"], variables)
            if redirect in ("<<", "<<-"):
                waiting.append((command, word, redirect == "<<-"))
            elif redirect == "<<<":
                command.stdin = word + "\n"
            elif redirect.startswith("2>") or redirect.endswith("<>"):
                command.also_writes.append(word)
            elif ">" in redirect:
                command.writes.append((word, ">>" in redirect))
            elif redirect == "<":
                command.reads = word
            elif not redirect:
                command.words.append(word)
                command.typed.append(token["word"])
            redirect = ""
        else:
            line.append((command, token["end"]))
            command, redirect = Command(""), ""
            if token["end"] in ("\n", ""):
                for reader, delimiter, is_indented in waiting:
                    reader.stdin, position = _here_document(script, position, delimiter, is_indented)
                waiting = []
            if not waiting:
                yield from line
                line = []
            if not token["end"]:
                return


def _here_document(script: str, position: int, delimiter: str, is_indented: bool) -> tuple[str, int]:
    lines = []
    while position < len(script):
        start, position = position, script.find("\n", position) + 1 or len(script)
        line = script[start:position].lstrip("\t" if is_indented else "")
        if line.rstrip() == delimiter:
            break
        lines.append(line)
    return "".join(lines), position


def _unquoted(word: str, variables: dict[str, str]) -> str:
    def expanded(found: re.Match[str]) -> str:
        if found[0].startswith("\\"):
            return found[0][1:].replace("\n", "")
        return variables.get(found[0].strip("${}"), found[0])

    def without_quotes(found: re.Match[str]) -> str:
        escaped, single, double = found.groups()
        if escaped is not None:
            return escaped.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
        if double is not None:
            return _IN_DOUBLE_QUOTES.sub(expanded, double)
        return expanded(found) if single is None else single

    return _QUOTED.sub(without_quotes, word)


def _unwrap(command: Command, variables: dict[str, str]) -> None:
    """Take keywords, assignments and wrappers off the command's front, and note the assignments."""
    for _ in range(_MOST_WRAPPERS):
        start = 0
        for word in command.words:
            if ASSIGNMENT.match(word):
                name, value = word.split("=", 1)
                variables[name] = value[:500]  # so that `a=$a$a`, repeated, cannot fill the memory
            elif word not in KEYWORDS:
                break
            start += 1
        del command.words[:start]
        if not command.words or not (wrapped := wrapped_in(command.words, Runs.HERE)):
            return
        _enter(command, wrapped)


def _enter(command: Command, wrapped: Wrapped) -> None:
    command.words, command.wrappers = wrapped.words, (*command.wrappers, wrapped.wrapper)
    if wrapped.folder:  # the shell opens the redirected files before the wrapper moves
        command.writes = [(command.path(name), appends) for name, appends in command.writes]
        command.also_writes = [*map(command.path, command.also_writes)]
        command.folder = command.path(wrapped.folder)[:_LONGEST_PATH]


def _inner_script(command: Command) -> str | None:
    if command.program not in SHELLS:
        return None
    options = command.words[1:-1]
    if options and options[-1].startswith("-") and options[-1].endswith("c"):
        return command.words[-1]
    return command.stdin
