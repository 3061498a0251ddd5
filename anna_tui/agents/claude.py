"""Claude Code. Its `--settings` flag outranks the user's files and environment, for one run."""

import json
from pathlib import Path

from anna_tui import paths
from anna_tui.agents.launch import (
    Invocation,
    Launch,
    McpServer,
    loopback_exemption,
    option_values,
    split_option,
)
from anna_tui.agents.wiring import HOOK_TIMEOUT, hook_command
from anna_tui.errors import AnnaError
from anna_tui.machine.projects import project_of
from anna_tui.wire.callers import CLAUDE_CODE
from anna_tui.wire.jsonio import Json, as_object, as_text

_BASE_URL = "ANTHROPIC_BASE_URL"
_OTHER_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
_HOOKLESS_MODES = {"--bare", "--safe-mode"}


def launch(invocation: Invocation) -> Launch:
    if {"--bg", "--background"} & set(invocation.arguments):
        warning = "A background session outlives anna's proxy, so it will not pass through anna."
        return Launch(invocation.arguments, None, (warning,))
    given, arguments = split_option(invocation.arguments, "--settings")
    inline = not given or given[-1].lstrip().startswith("{")
    settings = _given_settings(given[-1], inline, invocation.folder) if given else {}
    theirs = _environment(invocation, settings) if invocation.proxy_url else {}
    has_hooks = bool(invocation.hook_socket) and not _HOOKLESS_MODES.intersection(arguments)
    if invocation.proxy_url:
        # The hint headers say which requests are turns, and when a compaction has happened.
        ours = {_BASE_URL: invocation.proxy_url, "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1"}
        settings["env"] = as_object(settings.get("env")) | ours | loopback_exemption(theirs)
    if has_hooks:
        hook = {"type": "command", "command": hook_command(invocation.hook_socket or "", CLAUDE_CODE)}
        group = {"hooks": [hook | {"timeout": HOOK_TIMEOUT}]}
        for event in _EVENTS:
            _append(settings, "hooks", event, group)
        _append(settings, "hooks", "Notification", group | {"matcher": "permission_prompt"})
    if server := invocation.mcp:
        _append(settings, "permissions", "allow", f"mcp__{server.name}")
        # With "=", since the flag would otherwise take the user's prompt for one more file.
        arguments = [f"--mcp-config={_write_mcp_config(server, invocation.scratch)}", *arguments]
    merged = json.dumps(settings)
    if not inline:  # what the user kept in a file must not show in the process list
        (invocation.scratch / "settings.json").write_text(merged, encoding="utf-8")
        merged = str(invocation.scratch / "settings.json")
    upstream = invocation.upstream or as_text(theirs.get(_BASE_URL)) or "https://api.anthropic.com"
    clouds = [name for name in _OTHER_CLOUDS if str(theirs.get(name, "")).lower() in ("1", "true")]
    return Launch(
        ["--settings", merged, *arguments],
        upstream if invocation.proxy_url else None,
        tuple(f"{name} is set, so Claude Code's requests will not pass through anna." for name in clouds),
        has_hooks=has_hooks,
        their_environment=theirs,
    )


def _environment(invocation: Invocation, settings: Json) -> Json:
    theirs: Json = dict(invocation.environment)
    for layer in (*map(_read_settings, _settings_files(invocation)), settings):
        theirs |= as_object(layer.get("env"))
    return theirs


def _append(settings: Json, section: str, name: str, value: object) -> None:
    """After the user's own. Claude Code joins such lists to those in its settings files."""
    theirs = as_object(settings.get(section))
    earlier = theirs.get(name)
    settings[section] = theirs | {name: [*(earlier if isinstance(earlier, list) else ()), value]}


def _write_mcp_config(server: McpServer, scratch: Path) -> Path:
    definition = {"command": server.command, "args": server.arguments, "env": server.environment}
    (file := scratch / "mcp.json").write_text(json.dumps({"mcpServers": {server.name: definition}}))
    return file


def _settings_files(invocation: Invocation) -> list[Path]:
    """From the weakest to the strongest."""
    folder, chosen = invocation.folder, option_values(invocation.arguments, "--setting-sources")
    files = [
        ("user", paths.claude_home() / "settings.json"),
        ("project", folder / ".claude" / "settings.json"),
        ("local", Path(project_of(str(folder))) / ".claude" / "settings.local.json"),
        ("local", folder / ".claude" / "settings.local.json"),
    ]
    state = Path(invocation.environment.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    wanted = [file for source, file in files if not chosen or source in chosen[-1]]
    return [file for file in (state, *wanted) if file.exists()]


def _given_settings(value: str, inline: bool, folder: Path) -> Json:
    return _parse(value, "--settings") if inline else _read_settings(folder / value)


def _read_settings(file: Path) -> Json:
    try:
        return _parse(file.read_text(encoding="utf-8-sig", errors="replace"), str(file))
    except OSError as error:
        raise AnnaError(f"Cannot read {file}: {error.strerror}.") from None


def _parse(text: str, source: str) -> Json:
    """Going on without a broken file could send requests past the gateway that it names."""
    try:
        return as_object(json.loads(text.strip() or "{}"))
    except ValueError as error:
        raise AnnaError(f"{source} is not valid JSON ({error}), so anna cannot tell its gateway.") from None
