"""Launches any other command, by the variables from which the official SDKs take their base URLs."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from anna_tui.launch.gateways import Api, RouteCollector, existing_paths, read_dotenv
from anna_tui.launch.spec import Launch, LaunchRequest, loopback_exemption
from anna_tui.model.routes import Route

_APIS = (
    Api("anthropic", ("ANTHROPIC_BASE_URL",), "https://api.anthropic.com"),
    Api("openai", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "https://api.openai.com/v1"),
    Api("google", ("GOOGLE_GEMINI_BASE_URL",), "https://generativelanguage.googleapis.com"),
    Api("vertex", ("GOOGLE_VERTEX_BASE_URL",), ""),  # its host depends on the client's own settings
)
_DOTENV_NAMES = (".env", ".env.local", ".env.development", ".env.development.local")


def launch(invocation: LaunchRequest) -> Launch:
    if not invocation.proxy_url:
        return Launch(invocation.arguments)
    files = {} if invocation.upstream else {file: read_dotenv(file) for file in _dotenv_files(invocation)}
    routing, warnings = RouteCollector(invocation), []
    environment: dict[str, str] = {}
    for api in _APIS:
        theirs = api.base_url(invocation.environment)
        file = next((each for each in files if api.base_url(files[each])), None)
        if file and not theirs:
            # Whether the command loads that file is unknown, and a wrong guess sends a key to the wrong host.
            name = next(name for name in api.variables if files[file].get(name))
            warnings.append(f"{file} sets {name}, so anna leaves it alone. Export it to go through anna.")
        elif theirs or api.default:
            environment |= dict.fromkeys(api.variables, routing.add(api.name, theirs or api.default))
    if routing.routes:
        warnings.append(_hosts_reached(routing.routes.values(), is_given=bool(invocation.upstream)))
        environment |= loopback_exemption(invocation.environment)
    return Launch(invocation.arguments, None, tuple(warnings), environment, routes=routing.routes)


def _hosts_reached(routes: Iterable[Route], *, is_given: bool) -> str:
    """Says where calls will go, since a gateway that the command loads itself loses to anna's variables."""
    hosts = dict.fromkeys(urlsplit(route.upstream or "").netloc.rpartition("@")[2] for route in routes)
    advice = "" if is_given else " If it loads a gateway of its own, export that base URL first."
    return f"This command's calls to models go to {', '.join(hosts)}.{advice}"


def _dotenv_files(invocation: LaunchRequest) -> list[Path]:
    """The `.env` files that the command names, and the nearest to its folder and to its script."""
    named = existing_paths(invocation.folder, (each.rpartition("=")[2] for each in invocation.arguments))
    files = [each for each in named if ".env" in each.name]
    for start in (invocation.folder, *(each.parent for each in named[:1])):
        for name in _DOTENV_NAMES:
            nearer_first = (folder / name for folder in (start, *start.parents))
            files += islice(filter(Path.is_file, nearer_first), 1)
    return files
