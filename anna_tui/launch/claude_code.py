"""Launches Claude Code, whose `--settings` flag outranks the user's files and environment for one run."""

import json
from contextlib import suppress

from anna_tui.agents.claude_code import PROFILE
from anna_tui.jsonio import Json, as_object, as_text
from anna_tui.launch.children import StartupFile
from anna_tui.launch.claude_compaction import compaction_of
from anna_tui.launch.claude_jobs import SettingsLink, link_to
from anna_tui.launch.claude_settings import ClaudeSettings, is_on
from anna_tui.launch.integration import SNAPSHOT_TIMEOUT, START_TIMEOUT, hook_definition
from anna_tui.launch.spec import NO_SCRATCH, Launch, LaunchRequest, Obstacle, loopback_exemption, split_option
from anna_tui.model.routes import Inherited, Route

_BASE_URL, _ANTHROPIC = "ANTHROPIC_BASE_URL", "https://api.anthropic.com"
_CLOUDS = {
    "CLAUDE_CODE_USE_MANTLE": "Amazon Bedrock's Mantle endpoint",
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex AI",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": "the Claude Platform on AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": "the Claude Platform on Google Cloud",
    "CLAUDE_CODE_USE_GATEWAY": "a gateway that it signs in to",
}
_EVENTS = ("SubagentStart", "UserPromptSubmit", "PermissionRequest")
_AFTER_A_CALL = ("PostToolUse", "PostToolUseFailure")
_READERS = "Read|Grep|Glob|WebFetch|WebSearch|ToolSearch|TodoWrite|Agent|Task"
"""The commonest tools that write nothing themselves. No hook is started before them."""
_HOOKLESS_MODES = {"--bare", "--safe-mode"}
_POLICY = Obstacle(
    "Behind a proxy, Claude Code skips any server-managed settings of your organisation",
    can_be_overridden=True,
)
_STARTUP_FILE = StartupFile("CLAUDE_ENV_FILE", mark="CLAUDECODE")


def launch(invocation: LaunchRequest) -> Launch:
    settings, arguments = ClaudeSettings(invocation), split_option(invocation.arguments, "--settings")[1]
    theirs = settings.environment() if invocation.proxy_url else {}
    obstacle = _obstacle(invocation, settings, theirs) if invocation.proxy_url else None
    merged, route = dict(settings.given), None
    if proxy_url := invocation.proxy_url_despite(obstacle):
        gateway = as_text(theirs.get(_BASE_URL))
        inherited = Inherited(_BASE_URL, is_users_choice=bool(gateway) and not invocation.upstream)
        route = Route(invocation.upstream or gateway or _ANTHROPIC, PROFILE.name, inherited=inherited)
        # The hint headers say which requests are turns, and when a compaction has happened.
        ours = {_BASE_URL: proxy_url, "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1"} | loopback_exemption(theirs)
        merged["env"] = as_object(merged.get("env")) | _STARTUP_FILE.undoing(ours, theirs, invocation.scratch)
    has_hooks = bool(invocation.hook_socket) and not (
        _HOOKLESS_MODES.intersection(arguments)
        or settings.is_forced_on("allowManagedHooksOnly", "disableAllHooks")
    )
    if has_hooks:
        _add_hooks(merged, invocation.hook_socket or "")
    warnings = []
    if invocation.mcp and settings.forbids_mcp_flag():
        warnings.append("Managed settings do not let anna add its MCP server to Claude Code.")
    elif invocation.mcp and obstacle == _POLICY and not route and not settings.has_cached_policy():
        warnings.append(
            "Your organisation's policy is not known yet, so this run gets no MCP server of anna's."
        )
    elif server := invocation.mcp:
        _append(merged, "permissions", "allow", f"mcp__{server.name}")
        servers = json.dumps({"mcpServers": {server.name: server.definition()}})
        # With "=", since the flag would otherwise take the user's prompt for one more file.
        arguments = [f"--mcp-config={servers}", *arguments]
    flag, link = _write(merged, settings, invocation)
    return Launch(
        ["--settings", flag, *arguments],
        route,
        tuple(warnings),
        obstacle=obstacle,
        has_hooks=has_hooks,
        their_environment=theirs,
        settings_link=link,
        compaction=compaction_of(settings, invocation.arguments),
    )


def _obstacle(invocation: LaunchRequest, settings: ClaudeSettings, theirs: Json) -> Obstacle | None:
    for variable, cloud in _CLOUDS.items():
        if is_on(theirs.get(variable)):
            return Obstacle(f"Claude Code is on {cloud} ({variable}), which anna cannot route")
    if _BASE_URL in settings.managed_variables():
        return Obstacle(f"Managed settings fix Claude Code's {_BASE_URL}")
    if (as_text(theirs.get(_BASE_URL)).rstrip("/") or _ANTHROPIC) != _ANTHROPIC:
        return None  # behind the user's own gateway, it goes without what follows anyway
    if settings.may_be_server_managed():
        return _POLICY
    arguments = invocation.arguments
    is_asked_for = {"--remote-control", "--rc"} & set(arguments) or arguments[:1] == ["remote-control"]
    if is_asked_for or settings.get("remoteControlAtStartup") is True:
        return Obstacle("Behind a proxy, Claude Code turns Remote Control off", can_be_overridden=True)
    return None


def _add_hooks(settings: Json, socket: str) -> None:
    first = hook_definition(socket, PROFILE.name, START_TIMEOUT)
    _append(settings, "hooks", "SessionStart", {"hooks": [first]})
    hook = hook_definition(socket, PROFILE.name)
    for event in _EVENTS:
        _append(settings, "hooks", event, {"hooks": [hook]})
    for event in _AFTER_A_CALL:
        _append(settings, "hooks", event, {"hooks": [hook], "matcher": _READERS})
    patient = hook_definition(socket, PROFILE.name, SNAPSHOT_TIMEOUT)
    for event in ("PreToolUse", *_AFTER_A_CALL):
        _append(settings, "hooks", event, {"hooks": [patient], "matcher": f"^(?!(?:{_READERS})$)"})
    _append(settings, "hooks", "Stop", {"hooks": [patient]})


def _append(settings: Json, section: str, name: str, value: object) -> None:
    """Adds a value to a list in the settings. Claude Code joins such lists to those in its files."""
    theirs = as_object(settings.get(section))
    earlier = theirs.get(name)
    settings[section] = theirs | {name: [*(earlier if isinstance(earlier, list) else ()), value]}


def _write(
    merged: Json, settings: ClaudeSettings, invocation: LaunchRequest
) -> tuple[str, SettingsLink | None]:
    """The value for `--settings`. It is a file, so that it can be changed for a job that is restarted."""
    file, given = invocation.scratch / "settings.json", settings.given_file
    if invocation.scratch == NO_SCRATCH and not given:  # a file's text must not show in the process list
        return json.dumps(merged), None
    file.touch(0o600)
    file.write_text(json.dumps(merged), encoding="utf-8")
    with suppress(OSError):  # a read-only home is no reason not to run
        own_file = str(given) if given and given.is_file() else None
        link = SettingsLink(str(link_to(file)), own_file, json.dumps(settings.given))
        return link.path, link
    return str(file), None
