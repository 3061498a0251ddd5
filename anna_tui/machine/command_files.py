"""The custom slash commands of agents that send a command's text as if the user had typed it."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from pathlib import Path

import json5

from anna_tui.agents.profile import Profile
from anna_tui.errors import AnnaError
from anna_tui.jsonio import as_object, as_text
from anna_tui.redact import encodable
from anna_tui.regexes import Regex
from anna_tui.text_files import read_text

_FRONT_MATTER = Regex(r"\A--- *\n.*?\n--- *\n", re.DOTALL)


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
    """The templates in the files that match.

    A file that cannot be read is no command for the agent either.
    """
    parse = {".md": _in_markdown, ".toml": _in_toml}.get(Path(pattern).suffix, _in_settings)
    with suppress(OSError, ValueError):
        for file in filter(Path.is_file, root.glob(pattern)):
            with suppress(OSError, ValueError, RecursionError, AnnaError):
                yield from parse(read_text(file))


def _in_markdown(text: str) -> list[str]:
    return [_FRONT_MATTER.sub("", text)]


def _in_toml(text: str) -> list[str]:
    return [str(tomllib.loads(text).get("prompt", ""))]


@lru_cache(maxsize=16)  # json5 takes a tenth of a second for 10 KB, and this is asked for every prompt
def _in_settings(text: str) -> list[str]:
    commands = as_object(as_object(json5.loads(text)).get("command")).values()
    # json5 leaves an escaped pair of surrogates as two characters.
    return [
        encodable(template) for each in commands if (template := as_text(as_object(each).get("template")))
    ]
