"""Package managers. Installing what the manifest already lists is no change."""

from msgspec import Struct

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.edits import diffs
from anna_tui.tools.options import arguments_of
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command


class _Manager(Struct, frozen=True):
    manifest: str
    adds: str
    """Its verbs, separated by commas."""
    removes: str = ""
    updates: str = ""
    """These need no package to be named."""
    valued: str = ""
    """The options that take a value."""
    moves_to: tuple[str, ...] = ()
    """The options that name the folder to work in."""
    dry: str = ""
    """Its own words for only showing what it would change."""


_PIP_OPTIONS = "-r --requirement -e --editable -c -i --index-url --extra-index-url -f -t --target --python -p"
_NODE = _Manager(
    "package.json",
    "add,install,i",
    "remove,uninstall,rm,un",
    "update,upgrade,up,audit fix",
    "--filter -F --workspace --registry --tag --loglevel --reporter --omit",
    ("--prefix", "-C", "--dir", "--cwd"),
)
_PIP = _Manager("requirements.txt", "install", "uninstall", valued=_PIP_OPTIONS)
_PYPROJECT = _Manager(
    "pyproject.toml",
    "add,pip install",
    "remove,pip uninstall",
    "update",
    f"{_PIP_OPTIONS} --group -G --optional --extra -E --package --index --source",
    ("--directory", "--project", "-C"),
)
MANAGERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NODE),
    **dict.fromkeys(("pip", "pip3"), _PIP),
    **dict.fromkeys(("uv", "poetry", "pdm"), _PYPROJECT),
    "go": _Manager(
        "go.mod", "get", updates="mod tidy,mod edit", moves_to=("-C",), dry="-diff -n -json -print"
    ),
    "cargo": _Manager(
        "Cargo.toml", "add", "remove,rm", "update", "-F --features --git --path --precise -p", dry="-n"
    ),
    "bundle": _Manager("Gemfile", "add", "remove", "update", "-v --version -g --group"),
    "composer": _Manager("composer.json", "require", "remove", "update"),
    "mix": _Manager("mix.exs", "", "deps.unlock", "deps.update"),
    "dotnet": _Manager(
        "*.csproj", "add package,package add", "remove package,package remove", valued="-v --version"
    ),
}
_ELSEWHERE = ("--dry-run", "--global", "--help", "-h")


def dependency_changes(command: Command) -> list[Change]:
    manager = MANAGERS[command.program]
    given = arguments_of(command.words[1:], " ".join((manager.valued, *manager.moves_to)))
    if given.has(*_ELSEWHERE) or (manager is _NODE and given.has("-g")):
        return []
    if any(word in command.words for word in manager.dry.split()):
        return []
    operands, manifest = given.operands, manager.manifest
    if operands[1:] and operands[1].endswith("proj"):  # dotnet add PROJECT package NAME
        manifest = operands.pop(1)
    for mark, verbs in (("+", manager.adds), ("-", manager.removes), ("+", manager.updates)):
        for verb in map(str.split, filter(None, verbs.split(","))):
            if operands[: len(verb)] == verb:
                packages = [name for name in operands[len(verb) :] if name and not name.startswith(".")]
                diff = "\n".join(mark + " ".join(name.split()) for name in packages)
                file = absolute(manifest, command.path(given.value(*manager.moves_to) or "."))
                if diff or verbs is manager.updates:
                    return [Change(file, ChangeKind.DEPENDENCY, diff or diffs.typed(command))]
    return []
