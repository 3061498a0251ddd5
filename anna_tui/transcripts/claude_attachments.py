"""What Claude Code's `attachment` records put in front of the model."""

from typing import Any

from anna_tui.jsonio import Json, as_object, as_objects, as_text
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.wire import parts

# Before records carried their rendered text: the field that was sent, for the types that were.
_SENT_FIELDS = {
    "agent_listing_delta": "addedLines",
    "deferred_tools_delta": "addedLines",
    "edited_text_file": "snippet",
    "file": "content",
    "hook_additional_context": "content",
    "invoked_skills": "skills",
    "mcp_instructions_delta": "addedBlocks",
    "nested_memory": "content",
    "queued_command": "prompt",
    "skill_listing": "content",
    "task_reminder": "content",
    "todo_reminder": "content",
}
_TEXT_FIELDS = ("text", "content", "file", "subject")


def attachment_parts(record: Json) -> list[Part]:
    if rendered := as_objects(record.get("rendered")):
        role = Role.SYSTEM if record.get("renderedRole") == "system" else Role.USER
        contents = (piece.get("content") for piece in rendered)
        return [part for content in contents for part in parts.content_parts(role, content, Kind.REMINDER)]
    attachment = as_object(record.get("attachment"))
    shape = as_text(attachment.get("type"))
    if shape not in _SENT_FIELDS:
        return []
    text = _text_of(attachment.get(_SENT_FIELDS[shape])) or shape.replace("_", " ")
    typed_by_user = shape == "queued_command" and is_from_user(attachment)
    return [parts.text_part(Role.USER, text, attachment, None if typed_by_user else Kind.REMINDER)]


def is_from_user(prompt: Json) -> bool:
    """Whether a prompt is the user's, and not a task's, a timer's or an agent's. Old ones do not say."""
    return (
        as_object(prompt.get("origin")).get("kind", "human") == "human"
        and prompt.get("commandMode", "prompt") == "prompt"
        and prompt.get("promptSource") != "system"
        and not prompt.get("isMeta")
    )


def _text_of(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text_of, value))
    if isinstance(value, dict):
        return _text_of(next((value[field] for field in _TEXT_FIELDS if value.get(field)), ""))
    return as_text(value)
