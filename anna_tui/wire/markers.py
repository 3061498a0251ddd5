"""The words by which agents' own text can be told from the user's."""

import re

from anna_tui.model.parts import Kind

_SUMMARY_OPENINGS = ("This session is being continued from", "Another language model started")
_REMINDER = re.compile(
    r"<(?:system-reminder|local-command-|command-(?:name|message)|task-notification|ide_|skill>|turn_aborted"
    r"|environment_context|user_instructions|subagent_notification|recommended_plugins)"
    r"|# AGENTS\.md instructions|Caveat: The messages below|\[Request interrupted"
)
_SUMMARY_REQUEST = re.compile(r"create a detailed summary of|CONTEXT CHECKPOINT COMPACTION")
_SIDE_QUESTION = re.compile(r"This is a side question|\[SUGGESTION MODE|The user stepped away")
_FOLDER = re.compile(r"^(?: - Primary w|W)orking directory: (.+)$|<cwd>([^<\n]+)</cwd>", re.MULTILINE)


def kind_of_user_text(text: str) -> Kind:
    opening = text[:200].lstrip()
    if opening.startswith(_SUMMARY_OPENINGS):
        return Kind.SUMMARY
    return Kind.REMINDER if _REMINDER.match(opening) else Kind.MESSAGE


def is_session_context(text: str) -> bool:
    """With which Gemini CLI opens a conversation."""
    return text.startswith(("<session_context>", "This is the Gemini CLI. We are setting up"))


def asks_for_summary(text: str) -> bool:
    return bool(_SUMMARY_REQUEST.search(text, 0, 1000))


def is_side_question(text: str) -> bool:
    return bool(_SIDE_QUESTION.search(text, 0, 100))


def working_folder(text: str) -> str | None:
    found = _FOLDER.search(text)
    return (found[1] or found[2]).strip() if found else None
