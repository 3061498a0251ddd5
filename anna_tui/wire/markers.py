"""The words by which agents' own text can be told from the user's."""

import re
from functools import lru_cache

from anna_tui.model.parts import Kind

_SUMMARY_OPENINGS = (
    "This session is being continued from",
    "Another language model started",
    "I spoke to you previously about a number of things.",
)
_REMINDER = re.compile(
    r"<(?:system-reminder|local-command-|command-(?:name|message)|task-notification|ide_|skill>|turn_aborted"
    r"|environment_context|user_instructions|subagent_notification|recommended_plugins|hook_context)"
    r"|# AGENTS\.md instructions|Caveat: The messages below|\[Request interrupted"
    r"|Continue if you have next steps, or stop and ask"
)
_SUMMARY_REQUEST = re.compile(r"create a detailed summary of|CONTEXT CHECKPOINT COMPACTION")
_SUMMARISER = re.compile(r"<state_snapshot>|summariz(?:ation (?:assistant|agent)|ing conversations)")
_SIDE_QUESTION = re.compile(r"This is a side question|\[SUGGESTION MODE|The user stepped away")
_FOLDER = re.compile(
    r"^(?: - Primary w| *W)orking directory: (.+)$|<cwd>([^<\n]+)</cwd>"
    r"|^- \*\*Workspace Directories:\*\*\n +- (.+)$|^I'm currently working in the directory: (.+)$",
    re.MULTILINE,
)
# A brief, a note or pins from one of anna's hooks and nothing else, bare (Codex) or as Claude Code wraps it.
_HOOK_TEXT = re.compile(
    r"\s*(?:<system-reminder>\n)?(?:[\w:.-]{1,200} hook additional context: )?"
    r"(?:<(anna-memory|anna-note|pinned_*)>\n(?>.*?\n</\1>)\s*)+(?:</system-reminder>\s*)?",
    re.DOTALL,
)


def kind_of_user_text(text: str) -> Kind:
    opening = text[:200].lstrip()
    if opening.startswith(_SUMMARY_OPENINGS) or text[-40:].rstrip("`\n ").endswith("</state_snapshot>"):
        return Kind.SUMMARY
    return Kind.REMINDER if _REMINDER.match(opening) else Kind.MESSAGE


def is_hook_text(text: str) -> bool:
    return bool(_HOOK_TEXT.fullmatch(text))


def is_session_context(text: str) -> bool:
    """With which Gemini CLI opens a conversation."""
    return text.startswith(("<session_context>", "This is the Gemini CLI. We are setting up"))


def opens_mentioned_files(text: str) -> bool:
    return text[:60].lstrip().startswith("--- Content from referenced files ---")


def asks_for_summary(text: str) -> bool:
    return bool(_SUMMARY_REQUEST.search(text, 0, 1000))


def instructs_to_summarise(system_text: str) -> bool:
    return bool(_SUMMARISER.search(system_text, 0, 300))


def is_side_question(text: str) -> bool:
    return bool(_SIDE_QUESTION.search(text, 0, 100))


@lru_cache(maxsize=64)  # every request of a session has the same long system prompt
def working_folder(text: str) -> str | None:
    found = _FOLDER.search(text)
    return next(filter(None, found.groups())).strip() if found else None
