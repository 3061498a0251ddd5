"""The overrides that give Codex anna's hooks and MCP server."""

import hashlib
import json
from typing import Any

from anna_tui.agents.codex import PROFILE
from anna_tui.jsonio import Json, as_object, as_objects
from anna_tui.launch.integration import HOOK_TIMEOUT, hook_command
from anna_tui.launch.spec import McpServer

_GRACE_SETTING, _GRACE_MS = "mcp_optional_startup_grace_ms", 5_000
_EVENTS = {
    "SessionStart": "session_start",
    "SubagentStart": "subagent_start",
    "UserPromptSubmit": "user_prompt_submit",
    "PostToolUse": "post_tool_use",
}


def hook_overrides(socket: str, theirs: Json) -> list[str]:
    """`theirs` is what the user's own flags say of hooks, which an override would replace.

    Codex runs a hook only if the hash of its definition is trusted. Anna names the hashes of its own, so
    every other hook stays as trusted as it was.
    """
    hook = {"type": "command", "command": hook_command(socket, PROFILE.name), "timeout": HOOK_TIMEOUT}
    overrides, state = [], dict(as_object(theirs.get("state")))
    for event, name in _EVENTS.items():
        earlier = as_objects(theirs.get(event))
        overrides.append(f"hooks.{event}={_toml([*earlier, {'hooks': [hook]}])}")
        state[f"/<session-flags>/config.toml:{name}:{len(earlier)}:0"] = {"trusted_hash": _hash(name, hook)}
    return [*overrides, f"hooks.state={_toml(state)}"]


def mcp_overrides(server: McpServer, config: Json) -> list[str]:
    """Left to itself, Codex starts without the tools after a second, which is less than the server takes."""
    definition = {
        "command": server.command,
        "args": server.arguments,
        "env": server.environment,
        "default_tools_approval_mode": "approve",
    }
    grace = [f"{_GRACE_SETTING}={_GRACE_MS}"] * (_GRACE_SETTING not in config)
    return [f"mcp_servers.{server.name}={_toml(definition)}", *grace]


def _hash(event: str, hook: Json) -> str:
    """The `currentHash` that `hooks/list` of `codex app-server` reports. Asking it would take a second."""
    definition = {"event_name": event, "hooks": [hook | {"async": False}]}
    canonical = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


def _toml(value: Any) -> str:
    """On one line, as `-c` takes it."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
