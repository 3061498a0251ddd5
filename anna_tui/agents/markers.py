"""Tells agents' own text from the user's, by the markers of all the profiles at once.

A part is classified as it is parsed, and a stored block long after, when its agent may not be known.
"""

import re
from collections.abc import Callable

from anna_tui.agents.profile import Markers
from anna_tui.agents.registry import PROFILES
from anna_tui.model.parts import Kind
from anna_tui.regexes import Regex


def _all(field: Callable[[Markers], tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(text for profile in PROFILES for text in field(profile.markers))


FILE_ANNOUNCEMENTS = _all(lambda markers: markers.file_announcements)
SUMMARY_QUESTIONS = _all(lambda markers: markers.summary_questions)
_SUMMARY_OPENINGS = _all(lambda markers: markers.summaries)
_SUMMARY_REQUEST = Regex("|".join(_all(lambda markers: markers.summary_requests)))
_SUMMARISER = Regex("|".join(_all(lambda markers: markers.summary_instructions)))
_SIDE_QUESTION = Regex("|".join(_all(lambda markers: markers.side_questions)))
# These count only where a text opens. What follows is never searched for their end, which a file could fake.
_TAGS = f"<(?:anna-rule>|{'|'.join(_all(lambda markers: markers.tags))})"
_STAMP = Regex(rf"(?:{'|'.join(_all(lambda markers: markers.stamps))})\s*")
_REMINDER = Regex("|".join((_TAGS, *_all(lambda markers: markers.reminders))))
_EVENT = Regex("|".join(_all(lambda markers: markers.events)))
_APPENDED = Regex(rf"\n\s{{0,9}}(?:{_TAGS}|{'|'.join(_all(lambda markers: markers.attachments))})")
# Agents add tags with every release. Theirs have names of several words, and wrap the whole text.
_OPENING_TAG = Regex(r"<[a-z]+(?:[-_][a-z]+)+(?: [^<>]*)?>")
_CLOSING_TAG = Regex(r"</[a-z]+(?:[-_][a-z]+)+>\s*\Z")
_COMMAND = Regex(
    r"\s*<command-message>[^<]*</command-message>\s*<command-name>(/[^<]+)</command-name>"
    r"\s*(?:<command-args>(.*)</command-args>\s*)?",
    re.DOTALL,
)
_EDITOR_CONTEXT = Regex(r"\s*# (?:Context from my IDE|Files mentioned by|Selected text|\w+ comments:)")
_EDITOR_REQUEST = Regex(r"^## My request(?: for Codex)?:", re.MULTILINE)
_PASTED = Regex(r"\s*# Files mentioned by the user:\s+## (.+): \S")
_GOAL = Regex(
    r"\s*<command-name>(/(?:goal|plan|loop))</command-name>\s*<command-message>[^<]*</command-message>"
    r"\s*<command-args>(\s*\S+\s+\S.*)</command-args>\s*",
    re.DOTALL,
)
# To the last closing tag, since a selected text may hold one.
_PREAMBLE = Regex(
    r"(?:\s*<(ide_\w+|system[-_](?:reminder|instructions?)|environment_context|(?:skill|file)(?= name=))"
    r"(?: name=[^>]*+)?>(?>.*</\1>)){1,9}",
    re.DOTALL,
)
_QUEUED = Regex(
    r"The user sent a new message while you were working:\n(.*)\n\n(?:This is how Claude Code|IMPORTANT: )",
    re.DOTALL,
)
_APPROVED_PLAN = Regex(r"(Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:)\s*(?:# (.*))?")
# A brief, a note or pins from one of anna's hooks and nothing else, bare (Codex) or as Claude Code wraps it.
_HOOK_TEXT = Regex(
    r"\s*(?:<system-reminder>\n)?(?:[\w:.-]{1,200} hook additional context: )?"
    r"(?:<(anna-memory|anna-note|pinned_*)>\n(?>.*?\n</\1>)\s*)+(?:</system-reminder>\s*)?",
    re.DOTALL,
)


def kind_of_user_text(text: str) -> Kind:
    text = _without_stamp(text)
    opening, ending = text[:400].lstrip(), text[-80:]
    if slash_command_in(text):
        return Kind.MESSAGE
    if _REMINDER.match(opening):
        return Kind.REMINDER
    if opening.startswith(_SUMMARY_OPENINGS) or ending.rstrip("`\n ").endswith("</state_snapshot>"):
        return Kind.SUMMARY
    return Kind.REMINDER if _OPENING_TAG.match(opening) and _CLOSING_TAG.search(ending) else Kind.MESSAGE


def _without_stamp(text: str) -> str:
    return text[found.end() :] if (found := _STAMP.match(text)) else text


def slash_command_in(text: str) -> str | None:
    """The command as it was typed, if this is Claude Code's note of one that expands to a prompt."""
    found = _COMMAND.fullmatch(text)
    return f"{found[1]} {found[2] or ''}".strip() if found else None


def typed_in(message: str) -> str:
    """A user's message without what the agent wrapped it in or added to it."""
    message = _without_stamp(message)
    if command := slash_command_in(message):
        return command
    if plan := _APPROVED_PLAN.match(message):  # the model wrote it, so only its title is kept
        return f"{plan[1]} {plan[2] or ''}".strip()
    if queued := _QUEUED.match(message):
        message = queued[1]
    elif _EDITOR_CONTEXT.match(message) or "\n## My request for Codex:\n" in message:
        message = _EDITOR_REQUEST.split(message)[-1]  # the last, since a selected text may hold one
    return _APPENDED.split(message, maxsplit=1)[0].strip()


def subject_of(message: str) -> str:
    """What the user typed or, if they only pasted a text or named a file, the agent's name for that."""
    words = message[found.end() :] if (found := _PREAMBLE.match(message)) else message
    if words[:99].lstrip().startswith("# "):  # editors add headings with every release
        words = _EDITOR_REQUEST.split(words)[-1]
    return typed_in(words) or (pasted[1] if (pasted := _PASTED.match(message)) else "")


def request_behind(reminder: str) -> str:
    """The request in a command that sets the agent to work, or after a preamble. It is never a rule."""
    if goal := _GOAL.fullmatch(reminder):
        return f"{goal[1]} {goal[2]}"
    rest = reminder[found.end() :] if (found := _PREAMBLE.match(reminder)) else ""
    return subject_of(rest) if kind_of_user_text(rest) is Kind.MESSAGE else ""


def is_event(reminder: str) -> bool:
    """Whether a reminder tells of something that happened, such as a local command, and instructs nothing."""
    return bool(_EVENT.match(reminder.lstrip()))


def is_hook_text(text: str) -> bool:
    return bool(_HOOK_TEXT.fullmatch(text))


def is_session_context(text: str) -> bool:
    """Whether it is the text with which Gemini CLI opens a conversation."""
    return text.startswith(("<session_context>", "This is the Gemini CLI. We are setting up"))


def opens_mentioned_files(text: str) -> bool:
    return text[:60].lstrip().startswith("--- Content from referenced files ---")


def asks_for_summary(text: str) -> bool:
    return bool(_SUMMARY_REQUEST.search(text, 0, 1000))


def instructs_to_summarise(system_text: str) -> bool:
    return bool(_SUMMARISER.search(system_text, 0, 300))


def is_side_question(text: str) -> bool:
    return bool(_SIDE_QUESTION.search(text, 0, 100))
