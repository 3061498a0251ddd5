"""Launches Aider. Its `.env` files outrank the environment, and `--set-env` outranks them for one run."""

import json
import uuid

from anna_tui.agents.aider import PROFILE
from anna_tui.jsonio import Json, as_object, as_text
from anna_tui.launch.aider_settings import AiderSettings
from anna_tui.launch.gateways import Api, RouteCollector
from anna_tui.launch.spec import Launch, LaunchRequest, loopback_exemption, split_option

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
_EVERY_MODEL = "aider/extra_params"
_NO_MCP = "Aider takes no MCP server, so it gets anna's briefs but cannot ask for more."


def launch(invocation: LaunchRequest) -> Launch:
    if not invocation.proxy_url:
        return Launch(invocation.arguments, None, (_NO_MCP,))
    settings = AiderSettings(invocation)
    assignments = settings.values("set-env")
    theirs = settings.environment | dict(map(_assignment, assignments))
    if base := settings.values("openai-api-base"):
        theirs["OPENAI_API_BASE"] = base[-1]
    # Aider names no session. Its chat history counts each start as one, and so does anna.
    routing = RouteCollector(invocation, PROFILE.name, str(uuid.uuid4()))
    ours = routing.agent_variables(_APIS, theirs) | loopback_exemption(theirs)
    # In the environment, since the list holds the user's own assignments, which may be secret.
    everything = [*assignments, *(f"{name}={value}" for name, value in ours.items())]
    environment = {"AIDER_SET_ENV": json.dumps(everything)}
    arguments = split_option(settings.arguments, "--set-env")[1]
    if base_url := ours.get("OPENAI_API_BASE"):  # this option outranks `--set-env`
        arguments = [f"--openai-api-base={base_url}", *split_option(arguments, "--openai-api-base")[1]]
    if "AIDER_SET_ENV" in settings.from_files:  # it would replace anna's
        arguments = [*(f"--set-env={each}" for each in everything), *arguments]
    unrouted = _unrouted(settings.values("model"), routing)
    models, left_alone = _routed_models(settings, routing)
    if models:  # the file that is named last replaces the others' entries, model by model
        import yaml

        (file := invocation.scratch / "models.yml").write_text(yaml.safe_dump(models), encoding="utf-8")
        arguments = [f"--model-settings-file={file}", *split_option(arguments, "--model-settings-file")[1]]
    return Launch(
        arguments,
        None,
        (_NO_MCP, *unrouted, *left_alone),
        environment,
        routes=routing.routes,
        their_environment=theirs,
    )


def _routed_models(settings: AiderSettings, routing: RouteCollector) -> tuple[list[Json], list[str]]:
    """Routes models' own addresses, which outrank every variable. Returns changed settings, and warnings."""
    models, warnings, routes = settings.models(), [], len(routing.routes)
    for number, (name, model) in enumerate(models.items()):
        extras = as_object(model.get("extra_params"))
        for key in filter(extras.get, ("api_base", "base_url")):
            # Without a provider in the name, LiteLLM may choose one, and its key, by the address.
            is_known = name == _EVERY_MODEL or any(name.startswith(f"{api.name}/") for api in _APIS)
            if is_known and (url := as_text(extras[key])).startswith(("http://", "https://")):
                extras = extras | {key: routing.add(f"model-{number}-{key}", url)}
                models[name] = model | {"extra_params": extras}
            else:
                warnings.append(f"Aider's {name} has its own {key}, so anna will not see its requests.")
    return [*models.values()] if len(routing.routes) > routes else [], warnings


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name.strip(), value.strip()


def _unrouted(models: list[str], routing: RouteCollector) -> list[str]:
    provider, slash, _ = (models or [""])[-1].partition("/")
    if not slash or provider in routing.routes:
        return []
    return [f"Aider's {provider}/ models cannot be routed, so anna will not see their requests."]
