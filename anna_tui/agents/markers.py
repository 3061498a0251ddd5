"""The words by which agents' own text can be told from the user's."""

import re

from anna_tui.model.parts import Kind

_SUMMARY_OPENINGS = (
    "This session is being continued from",
    "Another language model started",
    "I spoke to you previously about a number of things.",
)
# These count only where a text opens. What follows is never searched for their end, which a file could fake.
_TAGS = (
    r"<(?:system-(?:reminder|note)|local-command-|command-(?:name|message)|bash-(?:input|std|exit)|ide_"
    r"|task-notification|(?:teammate|agent|cross-session)-message|user-(?:prompt-submit-hook|memory-input)"
    r"|environment_context|user_(?:instructions|shell_command|action)|turn_aborted|subagent_notification"
    r"|recommended_plugins|codex_|hook_(?:context|prompt)|(?:skill|heartbeat|stdin)>|channel source=)"
)
_OPENINGS_BY_AGENT = {
    "Claude Code": (
        r"Caveat: The messages below|\[Request interrupted|\[SYSTEM NOTIFICATION|\[Image:? source: "
        r"|[A-Z][\w:]+ hook (?:feedback|success|blocking error|additional context)\b.{0,99}:\s"
        r"|Base directory for this skill: |\(Re-invocation of /|The user just ran /|Goal check-in: "
        r"|(?:Another Claude session|A peer session|The coordinator) sent a message"
        r"|A background agent completed a task|A session-scoped Stop hook is now active"
        r"|Continue from where you left off\.$|Your response was cut off because|Your tool call was malformed"
        r"|\[Your previous response had no visible output|Tool loaded\.$"
    ),
    "Codex": r"# AGENTS\.md instructions|Generate a file named AGENTS\.md that serves",
    "OpenCode": (
        r"Continue if you have next steps, or stop and ask|The following tool was executed by the user"
        r"|Called the Read tool with the following input: |Read tool failed to read |<path>.*</path>\n<type>"
        r"|(?:Reading|Failed to read|\[Binary) MCP resource|Attached media from tool result:"
        r"|Use the above message and context to generate a prompt|Summarize the task tool output above"
        r"|The plan at \S+ has been approved, you can now|Create or update `AGENTS\.md` for this repository\."
        r"|You are a code reviewer\. Your job is to review code changes"
    ),
    "Gemini CLI": (
        r"I ran the following shell command:\n```|System: P(?:lease continue|otential loop)|\[System: "
        r"|Here is (?:a summary of changes in )?the user's editor context"
        r"|You are an AI agent that brings the power of Gemini"
    ),
    "Aider": r"Here is the content of https?://\S+:\n",
}
_REMINDER = re.compile("|".join((_TAGS, *_OPENINGS_BY_AGENT.values())))
# Agents add tags with every release. Theirs have names of several words, and wrap the whole text.
_OPENING_TAG = re.compile(r"<[a-z]+(?:[-_][a-z]+)+(?: [^<>]*)?>")
_CLOSING_TAG = re.compile(r"</[a-z]+(?:[-_][a-z]+)+>\s*\Z")
_COMMAND = re.compile(
    r"\s*<command-message>[^<]*</command-message>\s*<command-name>(/[^<]+)</command-name>"
    r"\s*(?:<command-args>(.*)</command-args>\s*)?",
    re.DOTALL,
)
_APPENDED = re.compile(
    rf"\n\s{{0,9}}(?:{_TAGS}|--- Content from referenced files ---|Here is the content of https?://\S+:\n)"
)
_EDITOR_CONTEXT = re.compile(r"\s*# (?:Context from my IDE|Files mentioned by|Selected text|\w+ comments:)")
_EDITOR_REQUEST = "## My request for Codex:"
_QUEUED = re.compile(
    r"The user sent a new message while you were working:\n(.*)\n\n(?:This is how Claude Code|IMPORTANT: )",
    re.DOTALL,
)
_APPROVED_PLAN = re.compile(r"(Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:)\s*(?:# (.*))?")
_SUMMARY_REQUEST = re.compile(r"create a detailed summary of|CONTEXT CHECKPOINT COMPACTION")
_SUMMARISER = re.compile(r"<state_snapshot>|summariz(?:ation (?:assistant|agent)|ing conversations)")
_SIDE_QUESTION = re.compile(r"This is a side question|\[SUGGESTION MODE|The user stepped away")
# A brief, a note or pins from one of anna's hooks and nothing else, bare (Codex) or as Claude Code wraps it.
_HOOK_TEXT = re.compile(
    r"\s*(?:<system-reminder>\n)?(?:[\w:.-]{1,200} hook additional context: )?"
    r"(?:<(anna-memory|anna-note|pinned_*)>\n(?>.*?\n</\1>)\s*)+(?:</system-reminder>\s*)?",
    re.DOTALL,
)


def kind_of_user_text(text: str) -> Kind:
    opening, ending = text[:400].lstrip(), text[-80:]
    if slash_command_in(text):
        return Kind.MESSAGE
    if _REMINDER.match(opening):
        return Kind.REMINDER
    if opening.startswith(_SUMMARY_OPENINGS) or ending.rstrip("`\n ").endswith("</state_snapshot>"):
        return Kind.SUMMARY
    return Kind.REMINDER if _OPENING_TAG.match(opening) and _CLOSING_TAG.search(ending) else Kind.MESSAGE


def slash_command_in(text: str) -> str | None:
    """The command as it was typed, if this is Claude Code's note of one that expands to a prompt."""
    found = _COMMAND.fullmatch(text)
    return f"{found[1]} {found[2] or ''}".strip() if found else None


def typed_in(message: str) -> str:
    """A user's message without what the agent wrapped it in or added to it."""
    if command := slash_command_in(message):
        return command
    if plan := _APPROVED_PLAN.match(message):  # the model wrote it, so only its title is kept
        return f"{plan[1]} {plan[2] or ''}".strip()
    if queued := _QUEUED.match(message):
        message = queued[1]
    elif _EDITOR_CONTEXT.match(message) or f"\n{_EDITOR_REQUEST}\n" in message:
        message = message.rpartition(_EDITOR_REQUEST)[2]  # the last, since a selected text may hold one
    return _APPENDED.split(message, maxsplit=1)[0].strip()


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
