"""The profiles of the agents that anna knows."""

from anna_tui.agents import aider, claude_code, codex, copilot, gemini_cli, opencode, pi
from anna_tui.agents.profile import Profile

PROFILES = (
    claude_code.PROFILE,
    codex.PROFILE,
    opencode.PROFILE,
    gemini_cli.PROFILE,
    pi.PROFILE,
    copilot.PROFILE,
    aider.PROFILE,
)
UNKNOWN = Profile("unknown", "An unknown client")
_BY_NAME = {profile.name: profile for profile in PROFILES}


def profile_of(name: str) -> Profile:
    """The profile for a session's agent. A client can give itself any name, and then gets `UNKNOWN`."""
    return _BY_NAME.get(name, UNKNOWN)
