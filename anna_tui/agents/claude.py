"""Claude Code. Its `--settings` flag outranks the user's files and environment, for one run."""

import json
from pathlib import Path

from anna_tui import paths
from anna_tui.agents.launch import Invocation, Launch, option_values, split_option
from anna_tui.errors import AnnaError
from anna_tui.machine.projects import project_of
from anna_tui.wire.jsonio import Json, as_object, as_text

_BASE_URL = "ANTHROPIC_BASE_URL"
_OTHER_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


def launch(invocation: Invocation) -> Launch:
    if {"--bg", "--background"} & set(invocation.arguments):
        warning = "A background session outlives anna's proxy, so it will not pass through anna."
        return Launch(invocation.arguments, None, (warning,))
    given, arguments = split_option(invocation.arguments, "--settings")
    inline = not given or given[-1].lstrip().startswith("{")
    settings = _given_settings(given[-1], inline, invocation.folder) if given else {}
    theirs: Json = dict(invocation.environment)
    for layer in (*map(_read_settings, _settings_files(invocation)), settings):
        theirs |= as_object(layer.get("env"))
    # The hint headers say which requests are turns, and when a compaction has happened.
    ours = {_BASE_URL: invocation.proxy_url, "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1"}
    merged = json.dumps(settings | {"env": as_object(settings.get("env")) | ours})
    if not inline:  # what the user kept in a file must not show in the process list
        (invocation.scratch / "settings.json").write_text(merged, encoding="utf-8")
        merged = str(invocation.scratch / "settings.json")
    clouds = [name for name in _OTHER_CLOUDS if str(theirs.get(name, "")).lower() in ("1", "true")]
    return Launch(
        ["--settings", merged, *arguments],
        invocation.upstream or as_text(theirs.get(_BASE_URL)) or "https://api.anthropic.com",
        tuple(f"{name} is set, so Claude Code's requests will not pass through anna." for name in clouds),
    )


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
