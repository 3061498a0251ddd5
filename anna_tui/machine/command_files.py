"""The custom slash commands of agents that send a command's text as if the user had typed it."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from anna_tui.agents.profile import Profile
from anna_tui.errors import AnnaError
from anna_tui.text_files import read_text

_FRONT_MATTER = re.compile(r"\A--- *\n.*?\n--- *\n", re.DOTALL)
# The settings may have comments, so the strings are picked out of them unparsed.
_TEMPLATE_SETTING = re.compile(r'"template"\s*:\s*("(?:[^"\\]|\\.)*+")')


def command_templates(profile: Profile, folder: str | None) -> list[str]:
    """The text of each command that the agent has when it runs in that folder."""
    projects = _up_to_repository(folder)
    templates: list[str] = []
    for files in profile.command_files:
        roots = {each.path() for each in files.user_folders}
        roots |= {project / below for project in projects for below in files.project_folders}
        for root, pattern in product(sorted(roots), files.patterns):
            templates += _templates(root, pattern)
    return templates


def _up_to_repository(folder: str | None) -> list[Path]:
    found = []
    for each in (Path(folder), *Path(folder).parents) if folder else ():
        found.append(each)
        if os.path.lexists(each / ".git"):
            break
    return found


def _templates(root: Path, pattern: str) -> Iterator[str]:
    """Skips a file that cannot be read, which is no command for the agent either."""
    parse = {".md": _in_markdown, ".toml": _in_toml}.get(Path(pattern).suffix, _in_settings)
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
