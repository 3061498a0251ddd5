"""Any other command. The official SDKs take their base URLs from the environment."""

from anna_tui.agents.gateways import Api, Routing, read_dotenv
from anna_tui.agents.launch import Invocation, Launch

_APIS = (
    Api("anthropic", ("ANTHROPIC_BASE_URL",), "https://api.anthropic.com"),
    Api("openai", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "https://api.openai.com/v1"),
    Api("google", ("GOOGLE_GEMINI_BASE_URL",), "https://generativelanguage.googleapis.com"),
    Api("vertex", ("GOOGLE_VERTEX_BASE_URL",), ""),  # its host depends on the client's own settings
)


def launch(invocation: Invocation) -> Launch:
    if not invocation.proxy_url:
        return Launch(invocation.arguments, None)
    files = (folder / ".env" for folder in (invocation.folder, *invocation.folder.parents))
    file = next((each for each in files if each.is_file()), None)
    in_file = read_dotenv(file) if file and not invocation.upstream else {}
    routing, warnings = Routing(invocation), []
    environment: dict[str, str] = {}
    for api in _APIS:
        theirs = api.base_url(invocation.environment)
        if not theirs and api.base_url(in_file):
            # Whether the command loads that file is unknown, and a wrong guess sends a key to the wrong host.
            name = next(name for name in api.variables if in_file.get(name))
            warnings.append(f"{file} sets {name}, so anna leaves it alone. Export it to go through anna.")
        elif theirs or api.default:
            environment |= routing.variables(api, invocation.environment)
    return Launch(invocation.arguments, None, tuple(warnings), environment, routes=routing.routes)
