"""The agents that anna can start."""

import shutil
from collections.abc import Callable
from pathlib import Path

from anna_tui.agents import claude, codex
from anna_tui.agents.launch import Invocation, Launch
from anna_tui.errors import AnnaError

Launcher = Callable[[Invocation], Launch]
_AGENTS: dict[str, tuple[Launcher, str]] = {
    "claude": (claude.launch, "npm install -g @anthropic-ai/claude-code"),
    "codex": (codex.launch, "npm install -g @openai/codex"),
}


def find_agent(command: str) -> tuple[str, Launcher]:
    """The program for a name or a path, and how to launch it."""
    if Path(command).name not in _AGENTS:
        raise AnnaError(
            f"anna can run {' and '.join(_AGENTS)}, not {command}. Point other clients at `anna serve`."
        )
    launcher, installation = _AGENTS[Path(command).name]
    if not (program := shutil.which(command)):
        raise AnnaError(f"{command} is not on your PATH. Install it with `{installation}`.")
    return program, launcher
