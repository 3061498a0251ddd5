"""Aider. Its `.env` files outrank the environment, and its `--set-env` flag outranks them, for one run."""

import json
import uuid
from pathlib import Path
from typing import Any

from anna_tui.agents.gateways import Api, Routing, read_dotenv, read_settings_text
from anna_tui.agents.launch import Invocation, Launch, loopback_exemption, option_values, split_option
from anna_tui.errors import AnnaError
from anna_tui.machine.projects import worktree_of
from anna_tui.wire.callers import AIDER
from anna_tui.wire.jsonio import Json, as_object, as_text

# Each by the prefix of its models' names, and with the variables that Aider's LiteLLM reads.
_APIS = (
    Api("openai", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "https://api.openai.com/v1"),
    Api("anthropic", ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"), "https://api.anthropic.com"),
    Api("gemini", ("GEMINI_API_BASE",), "https://generativelanguage.googleapis.com/v1beta"),
    Api("openrouter", ("OPENROUTER_API_BASE",), "https://openrouter.ai/api/v1"),
    Api("deepseek", ("DEEPSEEK_API_BASE",), "https://api.deepseek.com/beta"),
    Api("groq", ("GROQ_API_BASE",), "https://api.groq.com/openai/v1"),
    Api("xai", ("XAI_API_BASE",), "https://api.x.ai/v1"),
    Api("lm_studio", ("LM_STUDIO_API_BASE",), ""),
)
_NO_MCP = "Aider takes no MCP server, so it gets anna's briefs but cannot ask for more."


def launch(invocation: Invocation) -> Launch:
    if not invocation.proxy_url:
        return Launch(invocation.arguments, None, (_NO_MCP,))
    settings = _Settings(invocation)
    assignments = settings.values("set-env")
    theirs = settings.environment | dict(map(_assignment, assignments))
    if base := settings.values("openai-api-base"):
        theirs["OPENAI_API_BASE"] = base[-1]
    # Aider names no session. Its chat history counts each start as one, and so does anna.
    routing, ours = Routing(invocation, AIDER, str(uuid.uuid4())), loopback_exemption(theirs)
    for api in _APIS:
        if api.default or api.base_url(theirs):
            ours |= routing.variables(api, theirs)
    # In the environment, since the list holds the user's own assignments, which may be secret.
    everything = [*assignments, *(f"{name}={value}" for name, value in ours.items())]
    environment = {"AIDER_SET_ENV": json.dumps(everything)}
    arguments = split_option(split_option(invocation.arguments, "--set-env")[1], "--openai-api-base")[1]
    if "AIDER_SET_ENV" in settings.from_files:  # it would replace anna's
        arguments = [*(f"--set-env={each}" for each in everything), *arguments]
    return Launch(
        [f"--openai-api-base={ours['OPENAI_API_BASE']}", *arguments],
        None,
        (_NO_MCP, *_unrouted(settings.values("model"), routing)),
        environment,
        routes=routing.routes,
        their_environment=theirs,
    )


class _Settings:
    """Aider's options, from wherever it would take them."""

    def __init__(self, invocation: Invocation) -> None:
        self._arguments, folder = invocation.arguments, invocation.folder
        places = (Path.home(), Path(worktree_of(str(folder))), folder)
        given = [folder / name for name in option_values(self._arguments, "-c", "--config")]
        self._config: Json = {}
        for file in given or [place / ".aider.conf.yml" for place in places]:
            self._config |= as_object(_parse(read_settings_text(file), str(file)))
        self.environment = dict(invocation.environment)
        self.from_files: dict[str, str] = {}
        for file in (*(place / ".env" for place in places), *map(folder.joinpath, self.values("env-file"))):
            self.from_files |= read_dotenv(file)
        self.environment |= self.from_files

    def values(self, option: str) -> list[str]:
        variable = f"AIDER_{option.upper().replace('-', '_')}"
        text = self.environment.get(variable, "")
        value = (
            option_values(self._arguments, f"--{option}")
            or (_parse(text, variable) if text.startswith("[") else text)
            or self._config.get(option)
        )
        return [each for each in map(as_text, value if isinstance(value, list) else [value]) if each]


def _parse(text: str, source: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:  # its message quotes the line, which may hold a key
        raise AnnaError(f"{source} is not valid YAML, so anna cannot tell its gateway.") from None


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name.strip(), value.strip()


def _unrouted(models: list[str], routing: Routing) -> list[str]:
    provider, slash, _ = (models or [""])[-1].partition("/")
    if not slash or provider in routing.routes:
        return []
    return [f"Aider's {provider}/ models cannot be routed, so anna will not see their requests."]
