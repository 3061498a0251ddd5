"""The agents that anna can start."""

import shutil
from collections.abc import Callable
from pathlib import Path

from anna_tui.agents.registry import PROFILES
from anna_tui.errors import AnnaError
from anna_tui.launch import aider, claude_code, codex, command, copilot, gemini_cli, opencode, pi
from anna_tui.launch.spec import Launch, LaunchRequest

Launcher = Callable[[LaunchRequest], Launch]
LAUNCHERS: dict[str, Launcher] = {
    "claude": claude_code.launch,
    "codex": codex.launch,
    "opencode": opencode.launch,
    "gemini": gemini_cli.launch,
    "pi": pi.launch,
    "copilot": copilot.launch,
    "aider": aider.launch,
}
"""By the command in each agent's profile."""


def find_agent(name: str) -> tuple[str, Launcher]:
    """The program for a name or a path, and how to launch it. It need not be an agent that anna knows."""
    if program := shutil.which(name):
        return program, LAUNCHERS.get(Path(name).name, command.launch)
    if profile := next((each for each in PROFILES if each.command == Path(name).name), None):
        raise AnnaError(f"{name} is not on your PATH. Install it with `{profile.install_command}`.")
    raise AnnaError(f"{name} is not on your PATH. Name {', '.join(LAUNCHERS)} or a command.")
