"""Keeps what an agent runs in its own shell from counting as the user's words."""

import os

from anna_tui.agents.registry import PROFILES
from anna_tui.errors import AnnaError
from anna_tui.model.decisions import Decider


def author() -> Decider:
    return Decider.AGENT if _shell_mark() else Decider.USER


def require_user(act: str) -> None:
    """Raises an error in an agent's shell. `act` completes "Only the user can …"."""
    if mark := _shell_mark():
        raise AnnaError(
            f"Only the user can {act}, in a terminal of their own. This is an agent's shell: {mark} is set."
        )


def _shell_mark() -> str | None:
    return next((name for each in PROFILES if (name := each.shell_mark) and os.environ.get(name)), None)
