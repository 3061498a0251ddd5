"""Splits a shell script into its simple commands. It runs nothing, and takes any text in linear time."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct, field

_TOKEN = re.compile(
    r"""(?:[ \t\r]++|\\\n|\#[^\n]*+)*+
    (?: (?P<redirect>\d?>&[\d-]|&>>?|\d?>[>|]?|<<<|<<-?|<)
      | (?P<end>&&|\|\||\|&?|;;?|[&\n()]|\Z)
      | (?P<word>(?:\$\((?:[^()]++|\([^()]*+\))*+\)?|'[^']*+'?|\\.?
                   |"(?:\$\(cat\ <<\W{0,3}(?P<tag>\w++).*?(?:\n(?P=tag)\n|\Z))?(?:[^"\\]++|\\.?)*+"?
                   |[^ \t\r\n'"\\<>|&;()$]++|\$'(?:[^'\\]++|\\.?)*+'?|\$)++))""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""\$'((?:[^'\\]++|\\.?)*+)'?|'([^']*+)'?|"((?:[^"\\]++|\\.?)*+)"?|\\(.?)""", re.DOTALL)
_ESCAPED = re.compile(r'\\(["\\$`])|\\\n')
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}", "fi", "done"}
_WRAPPERS = {"env", "export", "time", "timeout", "gtimeout", "sudo", "nohup", "nice", "exec", "stdbuf"}
_WRAPPER_ARGUMENT = re.compile(r"-.*|[\d.]+[smh]?")
_SHELLS = {"sh", "bash", "zsh", "dash"}
_DEEPEST = 3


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

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    def path(self, word: str) -> str:
        return absolute(word, self.folder)


def absolute(path: str, folder: str) -> str:
    """With forward slashes. It stays relative if the folder is unknown."""
    path = path.replace("\\", "/")
    is_rooted = path[1:3] == ":/" or path.startswith(("~", "$"))
    return posixpath.normpath(path if is_rooted else posixpath.join(folder.replace("\\", "/"), path))


def commands_in(script: str, folder: str, depth: int = 0) -> list[Command]:
    found: list[Command] = []
    variables: dict[str, str] = {}
    outer_folders: list[str] = []
    for command, end in _split(script, variables):
        command.folder, command.piped = folder, end in ("|", "|&")
        _unwrap(command, variables)
        if command.program in ("cd", "pushd") and command.words[-1] not in ("-", "cd"):
            folder = command.path(command.words[-1])
        if inner := depth < _DEEPEST and _inner_script(command):
            found += commands_in(inner, folder, depth + 1)
        elif command.words or command.writes:
            found.append(command)
        if end == "(":
            outer_folders.append(folder)
        elif end == ")" and outer_folders:
            folder = outer_folders.pop()
    return found


def _split(script: str, variables: dict[str, str]) -> Iterator[tuple[Command, str]]:
    """Each command, with the operator that ends it. Its here-document is filled in at the line's end."""
    command, redirect, position = Command(""), "", 0
    line: list[tuple[Command, str]] = []
    waiting: list[tuple[Command, str]] = []
    while token := _TOKEN.match(script, position):
        position = token.end()
        if token["redirect"]:
            redirect = "" if "&" in token["redirect"][1:] else token["redirect"]
        elif token["word"]:
            word = _unquoted(token["word"], variables)
            if redirect in ("<<", "<<-"):
                waiting.append((command, word))
            elif redirect == "<<<":
                command.stdin = word + "\n"
            elif ">" in redirect and not redirect.startswith("2"):
                command.writes.append((word, ">>" in redirect))
            elif not redirect:
                command.words.append(word)
            redirect = ""
        else:
            line.append((command, token["end"]))
            command, redirect = Command(""), ""
            if token["end"] in ("\n", ""):
                for reader, delimiter in waiting:
                    reader.stdin, position = _here_document(script, position, delimiter)
                waiting = []
            if not waiting:
                yield from line
                line = []
            if not token["end"]:
                return


def _here_document(script: str, start: int, delimiter: str) -> tuple[str, int]:
    position = start
    while position < len(script):
        end = script.find("\n", position) + 1 or len(script)
        if script[position:end].strip() == delimiter:
            return script[start:position], end
        position = end
    return script[start:], len(script)


def _unquoted(word: str, variables: dict[str, str]) -> str:
    if variables and "$" in word and "'" not in word:
        word = _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), word)
    return _QUOTED.sub(_without_quotes, word)


def _without_quotes(found: re.Match[str]) -> str:
    escaped, single, double, character = found.groups()
    if escaped is not None:
        return escaped.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
    if double is not None:
        return _ESCAPED.sub(r"\1", double)
    return single or (character or "").replace("\n", "")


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
