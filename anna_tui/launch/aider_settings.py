"""Aider's options, from wherever it would take them."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json, as_object, as_objects, as_text
from anna_tui.launch.gateways import existing_paths, read_dotenv, read_settings_text
from anna_tui.launch.spec import LaunchRequest, option_values
from anna_tui.machine.projects import worktree_of

# It takes any start of an option's name that fits no other. These bear on where requests go.
_SHORTEST = {
    "--config": "--con",
    "--env-file": "--env",
    "--model-settings-file": "--model-s",
    "--openai-api-base": "--openai-api-b",
    "--set-env": "--se",
}
_NOT_FOR_EDITING = ("-c", "--config", "--read", "--load", "--apply", "--aiderignore", "-f", "-m", "--message")


class AiderSettings:
    def __init__(self, invocation: LaunchRequest) -> None:
        self.arguments = _spelled_out(invocation.arguments)
        self._folder = folder = invocation.folder
        # Given files of another repository, it starts again with that one's settings.
        repositories = (Path(worktree_of(str(each))) for each in (folder, *self._folders_to_edit()[:1]))
        self._places = (Path.home(), *repositories, folder)
        self._config: Json = {}
        for file in self._files(".aider.conf.yml", option_values(self.arguments, "-c", "--config")):
            self._config |= as_object(_parse(read_settings_text(file), str(file)))
        self.environment = dict(invocation.environment)
        self.from_files: dict[str, str] = {}
        for file in self._files(".env", self.values("env-file")):
            self.from_files |= read_dotenv(file)
        self.environment |= self.from_files

    def values(self, option: str) -> list[str]:
        variable = f"AIDER_{option.upper().replace('-', '_')}"
        text = self.environment.get(variable, "")
        value = (
            option_values(self.arguments, f"--{option}")
            or (_parse(text, variable) if text.startswith("[") else text)
            or self._config.get(option)
        )
        return [each for each in map(as_text, value if isinstance(value, list) else [value]) if each]

    def models(self) -> dict[str, Json]:
        """The user's own settings for each model, by its name."""
        files = self._files(".aider.model.settings.yml", self.values("model-settings-file"))
        listed = (each for file in files for each in as_objects(_parse(read_settings_text(file), str(file))))
        return {as_text(each.get("name")): each for each in listed}

    def _files(self, name: str, given: list[str]) -> list[Path]:
        """The settings files of that name, the weakest first. One that is given adds to the usual ones."""
        return [*(place / name for place in self._places), *map(self._folder.joinpath, given[-1:])]

    def _folders_to_edit(self) -> list[Path]:
        names = [
            name
            for before, name in pairwise(["", *self.arguments])
            if not name.startswith("-") and before not in _NOT_FOR_EDITING and not before.endswith("-file")
        ]
        paths = existing_paths(self._folder, [*names, *option_values(self.arguments, "--file")])
        folders = (path if path.is_dir() else path.parent for path in paths)
        return [each for each in folders if Path(worktree_of(str(each)), ".git").exists()]


def _spelled_out(arguments: list[str]) -> list[str]:
    spelled: list[str] = []
    for index, argument in enumerate(arguments):
        if argument == "--":
            return spelled + arguments[index:]
        name, equals, value = argument.partition("=")
        fitting = (
            full for full, least in _SHORTEST.items() if full.startswith(name) and name.startswith(least)
        )
        spelled.append(next(fitting, name) + equals + value)
    return spelled


def _parse(text: str, source: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:  # its message quotes the line, which may hold a key
        raise AnnaError(f"{source} is not valid YAML, so anna cannot tell its gateway.") from None
