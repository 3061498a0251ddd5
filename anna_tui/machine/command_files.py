"""The custom slash commands of agents that send a command's text as if the user had typed it."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from anna_tui import paths
from anna_tui.decoding import read_text
from anna_tui.errors import AnnaError

_FRONT_MATTER = re.compile(r"\A--- *\n.*?\n--- *\n", re.DOTALL)
# The settings may have comments, so the strings are picked out of them unparsed.
_TEMPLATE_SETTING = re.compile(r'"template"\s*:\s*("(?:[^"\\]|\\.)*+")')


def of_codex(folder: str | None) -> Iterator[str]:
    return _templates(paths.codex_home(), "prompts/*.md", _in_markdown)


def of_gemini_cli(folder: str | None) -> Iterator[str]:
    home = (paths.from_environment("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    for root in (home, *(each / ".gemini" for each in _up_to_repository(folder))):
        yield from _templates(root, "commands/**/*.toml", _in_toml)
    yield from _templates(home, "extensions/*/commands/**/*.toml", _in_toml)


def of_opencode(folder: str | None) -> Iterator[str]:
    home = (paths.from_environment("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    folders = _up_to_repository(folder)
    roots = [home, Path.home() / ".opencode", *(each / ".opencode" for each in folders)]
    if chosen := paths.from_environment("OPENCODE_CONFIG_DIR"):
        roots.append(chosen)
    for root in roots:
        yield from _templates(root, "command*/**/*.md", _in_markdown)
        yield from _templates(root, "skill*/**/SKILL.md", _in_markdown)
    for root in (*roots, *folders):
        yield from _templates(root, "opencode.json*", _in_settings)


def _up_to_repository(folder: str | None) -> list[Path]:
    found = []
    for each in (Path(folder), *Path(folder).parents) if folder else ():
        found.append(each)
        if os.path.lexists(each / ".git"):
            break
    return found


def _templates(root: Path, pattern: str, parse: Callable[[str], list[str]]) -> Iterator[str]:
    """A file that cannot be read is no command for the agent either."""
    with suppress(OSError, ValueError):
        for file in filter(Path.is_file, root.glob(pattern)):
            with suppress(OSError, ValueError, AnnaError):
                yield from parse(read_text(file))


def _in_markdown(text: str) -> list[str]:
    return [_FRONT_MATTER.sub("", text)]


def _in_toml(text: str) -> list[str]:
    return [str(tomllib.loads(text).get("prompt", ""))]


def _in_settings(text: str) -> list[str]:
    return [json.loads(string) for string in _TEMPLATE_SETTING.findall(text)]
