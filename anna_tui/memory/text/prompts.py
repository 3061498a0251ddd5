"""Whose words a message in the user's turn holds."""

from anna_tui.agents.markers import typed_in
from anna_tui.agents.registry import profile_of
from anna_tui.model.sessions import Session
from anna_tui.tools.aider import is_report


def is_prompt(message: str, session: Session) -> bool:
    """Aider has no tool results, so it reports on commands and edits in the user's turn."""
    return profile_of(session.agent).has_tool_calls or not is_report(message)


def words_of_user(message: str, session: Session) -> str:
    """What the user typed of it. A sub-agent's prompts are its parent's words."""
    return typed_in(message) if is_prompt(message, session) and not session.parent_id else ""
