"""Splits a shell script into its simple commands. It runs nothing, and takes any text in linear time."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct, field

_TOKEN = re.compile(
    r"""(?:[ \t\r]++|\\\n|\#[^\n]*+)*+
    (?: (?P<redirect>\d?>&[\d-]|&>>?|\d?>[>|]?|<<<|<<-?|<)
      | (?P<end>&&|\|\||\|&?|;;?|[&\n)]|\((?!\([^()\n]*+\)\))|\Z)
      | (?P<word>\(\([^()\n]*+\)\)|(?:\$\((?:[^()]++|\([^()]*+\))*+\)?|'[^']*+'?|\\.?
                   |"(?:\$\(cat\ <<\W{0,3}(?P<tag>\w++).*?(?:\n(?P=tag)\n|\Z))?(?:[^"\\]++|\\.?)*+"?
                   |(?<=\[REDACTED)\ [\w ]{1,30}+\]  # a secret's placeholder has spaces, and is one word
                   |[^ \t\r\n'"\\<>|&;()$]++|\$'(?:[^'\\]++|\\.?)*+'?|\$)++))""",
    re.VERBOSE | re.DOTALL,
)
_VARIABLE = re.compile(r"\$(?:\w++|\{\w++\})")
_QUOTED = re.compile(
    r"""\$'((?:[^'\\]++|\\.?)*+)'?|'([^']*+)'?|"((?:[^"\\]++|\\.?)*+)"?|\\.?|""" + _VARIABLE.pattern,
    re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(r'\\["\\$`\n]|' + _VARIABLE.pattern)
_HERE = re.compile(r"\$(?:PWD\b|\{PWD\}|\(pwd\)|\(git rev-parse --show-toplevel\))")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}", "fi", "done"}
_WRAPPERS = {"env", "export", "time", "timeout", "gtimeout", "sudo", "nohup", "nice", "exec", "stdbuf"}
_WRAPPER_ARGUMENT = re.compile(r"-.*|[\d.]+[smh]?")
_SHELLS = {"sh", "bash", "zsh", "dash"}
_DEEPEST = 3
_LONGEST_PATH = 1024  # so that `cd a`, repeated, cannot fill the memory


class Command(Struct):
    folder: str
    """Where it runs, after any `cd` before it."""
    words: list[str] = field(default_factory=list)
    """Unquoted, and without the assignments and wrappers such as `env` or `timeout` in front."""
    stdin: str | None = None
    """The text of its here-document or here-string."""
    writes: list[tuple[str, bool]] = field(default_factory=list)
    """Each file that its output is redirected to, and whether it appends."""
    piped: bool = False
    """Its output goes to the next command."""
    guards: bool = False
    """The next command runs only if this one succeeds."""
    reads: str | None = None
    """The file that its input is redirected from."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    def path(self, word: str) -> str:
        return absolute(word, self.folder)


def absolute(path: str, folder: str) -> str:
    """With forward slashes. It stays relative if the folder is unknown."""
    path = path.replace("\\", "/")
    if here := _HERE.match(path):
        path = "." + path[here.end() :]
    is_rooted = path[1:3] == ":/" or path.startswith(("~", "$"))
    return posixpath.normpath(path if is_rooted else posixpath.join(folder.replace("\\", "/"), path))


def commands_in(script: str, folder: str, depth: int = 0) -> list[Command]:
    found: list[Command] = []
    variables: dict[str, str] = {}
    outer_folders: list[str] = []
    previous = folder
    for command, end in _split(script, variables):
        command.folder, command.piped = folder, end in ("|", "|&")
        command.guards = end == "&&"
        _unwrap(command, variables)
        if command.program in ("cd", "pushd", "popd"):
            folder, previous = _entered(command, previous), folder
        if command.program == "[[":
            command.writes.clear()  # its `>` compares
        if inner := depth < _DEEPEST and _inner_script(command):
            found += commands_in(inner, folder, depth + 1)
        elif command.words or command.writes:
            found.append(command)
        if end == "(":
            outer_folders.append(folder)
        elif end == ")" and outer_folders:
            folder = outer_folders.pop()
    return found


def _entered(command: Command, previous: str) -> str:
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
        if token["redirect"]:
            redirect = "" if "&" in token["redirect"][1:] else token["redirect"]
        elif token["word"]:
            word = _unquoted(token["word"], variables)
            if redirect in ("<<", "<<-"):
                waiting.append((command, word, redirect == "<<-"))
            elif redirect == "<<<":
                command.stdin = word + "\n"
            elif ">" in redirect and not redirect.startswith("2"):
                command.writes.append((word, ">>" in redirect))
            elif redirect == "<":
                command.reads = word
            elif not redirect:
                command.words.append(word)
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
    start, wrapped = 0, False
    for word in command.words:
        if _ASSIGNMENT.match(word):
            name, _, value = word.partition("=")
            variables[name] = value[:500]  # so that `a=$a$a`, repeated, cannot fill the memory
        elif word in _WRAPPERS:
            wrapped = True
        elif word not in _KEYWORDS and not (wrapped and _is_for_wrapper(word, command.words[start - 1])):
            break
        start += 1
    del command.words[:start]


def _is_for_wrapper(word: str, previous: str) -> bool:
    return previous in ("-u", "-s") or bool(_WRAPPER_ARGUMENT.fullmatch(word))


def _inner_script(command: Command) -> str | None:
    if command.program not in _SHELLS:
        return None
    options = command.words[1:-1]
    if options and options[-1].startswith("-") and options[-1].endswith("c"):
        return command.words[-1]
    return command.stdin
