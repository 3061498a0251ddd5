"""The few words by which a command is known. They may reach a brief, so each must be a plain name."""

from itertools import takewhile

from anna_tui.redact import redact
from anna_tui.regexes import Regex
from anna_tui.tools.shell import Command
from anna_tui.tools.wrappers import TASK_RUNNERS, program_of

TEXT_TOOLS = {
    *("cat", "head", "tail", "less", "bat", "nl", "tac", "grep", "egrep", "rg", "ag", "sed", "awk", "jq"),
    *("yq", "cut", "sort", "uniq", "tr", "wc", "tee", "diff", "strings", "zcat", "ls", "find", "journalctl"),
    *("echo", "printf", "type", "Get-Content", "Select-String"),
}
"""Programs whose output is somebody else's words."""
BUILTINS = {"cd", "pushd", "popd", "pwd", "true", "set", "sleep", "which", "command", "test", "[", "for", ""}

_TWO_VERBS = {"gh", "glab", "aws", "az", "gcloud"}
_ONE_VERB = TASK_RUNNERS | {
    *("git", "jj", "cargo", "rustup", "go", "uv", "pip", "pip3", "poetry", "conda", "ruff", "bundle", "gem"),
    *("mvn", "mvnw", "gradle", "gradlew", "dotnet", "swift", "docker", "podman", "kubectl", "helm", "brew"),
    *("terraform", "golangci-lint", "biome", "playwright", "prisma", "next", "flutter", "dart", "bazel"),
}
_GROUPS = {"run", "run-script", "compose", "pip", "mod", "tool", "nextest", "stash", "worktree"}
_VALUED = {"-C", "-c", "-R", "--repo", "--filter", "-F", "--dir", "--cwd", "--prefix", "-f", "--workspace"}
_NEUTRAL = {"env", "time", "timeout", "nohup", "nice", "stdbuf", "xargs", "find", "command", "exec", "rtk"}
SOURCING = {"source", "."}
_NAME = Regex(r"(?:--?|@)?[A-Za-z][A-Za-z\d]{0,23}(?:[-_.:/][A-Za-z\d]{1,16}){0,3}")
_LIKE_A_KEY = Regex(r"\d[A-Za-z]+\d|\d{4}|^-[A-Za-z]\w*\d\d")
_LONGEST_NAME = 30
_VERB = Regex(r"[a-z][\w:-]*")
_INSTALLED = Regex(r"(?:\./)?(?:\.?venv/bin|node_modules/\.bin|bin)/")
_WRAPPER = Regex(r"\./(?:gradlew|mvnw)")


def is_plain(word: str) -> bool:
    """Whether a word is too short and regular to hold a sentence, markup or a secret."""
    is_name = len(word) <= _LONGEST_NAME and _NAME.fullmatch(word) and not _LIKE_A_KEY.search(word)
    return bool(is_name) and redact(word) == word


def is_installed(path: str) -> bool:
    """Whether it is in a folder where projects install their tools, such as `.venv/bin`."""
    return bool(_INSTALLED.fullmatch(path.rpartition("/")[0] + "/") or _WRAPPER.fullmatch(path))


def launchers_of(command: Command) -> list[str]:
    """What starts its program, and then the program: `uv run`, `python3 -m`, `pytest`."""
    python = next((word for word in command.typed if program_of(word) == "python"), "python")
    wrappers = [f"{python} -m" if each == "python" else each for each in command.wrappers]
    program = command.words[:2] if command.program in SOURCING else command.words[:1]
    return [*wrappers, *program]


def starts_of(command: Command) -> dict[str, str]:
    """Each program that the command starts, with whatever decides where it is looked for: `uv run ruff`."""
    found, before = {}, ""
    for launcher in launchers_of(command):
        program = launcher.partition(" ")[0]
        found[program] = before + program
        if program not in _NEUTRAL | SOURCING:
            before += f"{launcher} -- " if program == "mise" else f"{launcher} "
    return found


def start_of(command: Command) -> str:
    return starts_of(command)[command.words[0].partition(" ")[0]]


def shown_start(start: str) -> str | None:
    """The start with a program's folder left out, unless it is a usual one. None if it is not plain."""
    shown = []
    for word in start.split():
        _, slash, name = word.rpartition("/")
        if name != "--" and not is_plain(name):
            return None
        shown.append(word if not slash or is_installed(word) else f"…/{name}")
    return " ".join(shown)


def verbs_of(command: Command) -> list[str]:
    """The sub-commands of a program that is known to have them. Any other word may be private."""
    program, rest = command.program, command.words[1:]
    while rest and rest[0].startswith("-"):
        rest = rest[2:] if rest[0] in _VALUED else rest[1:]
    if program in _TWO_VERBS or (program in _ONE_VERB and rest and rest[0] in _GROUPS):
        return list(takewhile(_VERB.fullmatch, rest[:2]))
    return list(takewhile(_VERB.fullmatch, rest[:1])) if program in _ONE_VERB else []


def name_of(command: Command) -> str:
    return " ".join([command.program, *verbs_of(command)])


def options_of(command: Command) -> list[str]:
    """Its options, without their values."""
    return list(dict.fromkeys(word.partition("=")[0] for word in command.words[1:] if word.startswith("-")))


def operands_of(command: Command) -> list[str]:
    verbs = verbs_of(command)
    return [word for word in command.words[1:] if not word.startswith("-") and word not in verbs]


def is_own_work(command: Command) -> bool:
    """Whether it runs the code that is being written, whose refusals change with the next edit."""
    folder = command.words[0].rpartition("/")[0]
    if folder and not is_installed(command.words[0]) and not folder.endswith(("venv/bin", "usr/bin")):
        return not command.program.endswith((".sh", "gradlew", "mvnw"))
    runs_a_file = command.program in ("python", "node", "tsx", "ruby", "java") and operands_of(command)
    return bool(runs_a_file) or command.words[:2] in (["go", "run"], ["cargo", "run"], ["dotnet", "run"])
