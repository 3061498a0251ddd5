"""Programs that only start another one: `uv run`, `npx`, `python -m`, `xargs`, `find -exec`."""

import re

from msgspec.structs import replace

from anna_tui.tools.shell import Command

_PYTHON = re.compile(r"python[\d.]*|py")
_ALIASES = {"gsed": "sed", "applypatch": "apply_patch", "nodejs": "node"}
_VERBS = {
    **dict.fromkeys(("npx", "bunx", "uvx", "xargs", "command"), ()),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "hatch", "pipx"), ("run",)),
    **dict.fromkeys(("npm", "bundle", "mise"), ("exec", "x")),
    **dict.fromkeys(("pnpm", "yarn"), ("exec", "dlx")),
    "python": ("-m",),
}
_NODE_TOOLS = {"prettier", "eslint", "biome"}
_VALUED = {
    "--with",
    "--python",
    "--extra",
    "--group",
    "--project",
    "--from",
    "--package",
    "-p",
    "-I",
    "-n",
    "-P",
}
_DEEPEST = 4


def launched(command: Command) -> Command:
    """The command that does the work, under its program's usual name."""
    for _ in range(_DEEPEST):
        name = command.program.partition("@")[0]
        name = "python" if name.startswith("py") and _PYTHON.fullmatch(name) else _ALIASES.get(name, name)
        if name != command.program:
            command = replace(command, words=[name, *command.words[1:]])
        if not (words := _inner_words(name, command.words)):
            break
        command = replace(command, words=words)
    return command


def _inner_words(name: str, words: list[str]) -> list[str]:
    if name == "find" and "-exec" in words:
        return [word for word in words[words.index("-exec") + 1 :] if word not in (";", "+")]
    if name not in _VERBS or len(words) < 2 or words[:2] == ["command", "-v"]:
        return []
    if name in ("pnpm", "yarn") and words[1] in _NODE_TOOLS:
        return words[1:]
    if _VERBS[name] and words[1] not in _VERBS[name]:
        return []
    if name == "mise" and "--" in words:
        return words[words.index("--") + 1 :]
    start = 2 if _VERBS[name] else 1
    while start < len(words) and words[start].startswith("-"):
        start += 2 if words[start] in _VALUED else 1
    return words[start:]
