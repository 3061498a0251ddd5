"""The agents that anna can start."""

import shutil
from collections.abc import Callable
from pathlib import Path

from anna_tui.errors import AnnaError
from anna_tui.launch import aider, claude_code, codex, command, gemini_cli, opencode
from anna_tui.launch.spec import Launch, LaunchRequest

Launcher = Callable[[LaunchRequest], Launch]
AGENTS: dict[str, tuple[Launcher, str]] = {
    "claude": (claude_code.launch, "npm install -g @anthropic-ai/claude-code"),
    "codex": (codex.launch, "npm install -g @openai/codex"),
    "opencode": (opencode.launch, "npm install -g opencode-ai"),
    "gemini": (gemini_cli.launch, "npm install -g @google/gemini-cli"),
    "aider": (aider.launch, "pipx install aider-chat"),
}


def find_agent(name: str) -> tuple[str, Launcher]:
    """The program for a name or a path, and how to launch it. It need not be an agent that anna knows."""
    launcher, installation = AGENTS.get(Path(name).name, (command.launch, None))
    if program := shutil.which(name):
        return program, launcher
    remedy = f"Install it with `{installation}`" if installation else f"Name {', '.join(AGENTS)} or a command"
    raise AnnaError(f"{name} is not on your PATH. {remedy}.")
