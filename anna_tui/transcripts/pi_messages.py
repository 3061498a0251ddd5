"""The messages in pi's transcripts, as the parts that pi makes of them for a model."""

from typing import Any

from anna_tui.agents.pi import BRANCH_LEFT, COMPACTED
from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text, object_in
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.turns import Extras, Usage
from anna_tui.wire import parts
from anna_tui.wire.providers import openai_responses

ROLES = ("system", "user", "assistant", "toolResult", "bashExecution", "custom", "hookMessage")


def is_unfinished(message: Json) -> bool:
    """Whether it is a reply that failed or was stopped, which pi never sends back."""
    return message.get("stopReason") in ("error", "aborted")


def parts_of(message: Json) -> list[Part]:
    content = message.get("content")
    match message.get("role"):
        case "user":
            return parts.content_parts(Role.USER, _elements(content))
        case "custom" | "hookMessage":
            return parts.content_parts(Role.USER, _elements(content), Kind.REMINDER)
        case "assistant" if not is_unfinished(message):
            return [part for element in _elements(content) if (part := _said(element))]
        case "toolResult":
            id, failed = _call_id(message.get("toolCallId")), message.get("isError") is True
            return [parts.logged_result(id, _elements(content), failed=failed)]
        case "bashExecution" if not message.get("excludeFromContext"):
            return parts.content_parts(Role.USER, _users_command(message), Kind.REMINDER)
    return []


def compaction_parts(summary: str) -> list[Part]:
    return parts.content_parts(Role.USER, f"{COMPACTED}\n\n<summary>\n{summary}\n</summary>", Kind.SUMMARY)


def branch_summary_parts(summary: str) -> list[Part]:
    return parts.content_parts(Role.USER, f"{BRANCH_LEFT}\n\n<summary>\n{summary}</summary>", Kind.REMINDER)


def preamble_of(system_messages: list[Json]) -> list[Part]:
    """The tools and the system prompt. Each message after the first holds only what has changed."""
    texts, sections, tools = [], Json(), dict[str, Json]()
    for message in system_messages:
        texts += [as_text(each.get("text")) for each in _elements(message.get("content"))]
        sections |= as_object(message.get("sections"))
        for tool in as_objects(message.get("toolsRemoved")):
            tools.pop(as_text(tool.get("name")), None)
        tools |= {as_text(tool.get("name")): tool for tool in as_objects(message.get("toolsAdded"))}
    prompt = "\n\n".join(filter(None, (*texts, *map(as_text, sections.values()))))
    return [
        *map(parts.definition_part, tools.values()),
        *parts.content_parts(Role.SYSTEM, prompt, Kind.SYSTEM),
    ]


def reply_id(message: Json) -> str | None:
    """The id that the wire knows a reply by. In OpenAI's Responses, that is one of its items'."""
    items = []
    if as_text(message.get("api")).endswith("responses"):
        for each in as_objects(message.get("content")):
            signature = as_text(each.get("textSignature") or each.get("thinkingSignature"))
            items.append({"call_id": _call_id(each.get("id")), "id": object_in(signature).get("id")})
    return openai_responses.message_id(items) or as_name(message.get("responseId"))


def usage_in(record: Json) -> Usage | None:
    """A call's usage. pi's input count leaves out the cache, and its output count includes the reasoning."""
    counts = as_object(record.get("usage"))
    read, written = as_count(counts.get("cacheRead")), as_count(counts.get("cacheWrite"))
    if not (prompt := as_count(counts.get("input")) + read + written):
        return None
    extras = Extras(long_write_tokens=as_count(counts.get("cacheWrite1h")) or None)
    output, reasoning = as_count(counts.get("output")), as_count(counts.get("reasoning"))
    return Usage(prompt, output, read, written, reasoning or None, extras)


def _elements(content: Any) -> list[Json]:
    return [_image(each) if each.get("type") == "image" else each for each in parts.elements_of(content)]


def _image(element: Json) -> Json:
    source = {"type": "base64", "media_type": element.get("mimeType"), "data": element.get("data")}
    return {"type": "image", "source": source}


def _call_id(id: Any) -> str:
    return as_text(id).partition("|")[0]  # to OpenAI's ids, pi appends the item's


def _said(element: Json) -> Part | None:
    if element.get("type") == "toolCall":
        return parts.logged_call(_call_id(element.get("id")), element.get("name"), element.get("arguments"))
    if element.get("type") == "thinking":
        return _thinking(element)
    text = as_text(element.get("text"))
    return parts.text_part(Role.ASSISTANT, text, {"type": "text", "text": text}) if text.strip() else None


def _thinking(element: Json) -> Part | None:
    """Its signature is Anthropic's own, OpenAI's whole item, or the name of the field that held the text."""
    text = "" if element.get("redacted") else as_text(element.get("thinking"))
    signature = as_text(element.get("thinkingSignature"))
    if item := object_in(signature):
        signature = as_text(item.get("encrypted_content"))
    elif signature.startswith("reasoning"):
        signature = ""
    part = parts.thinking_part(text, signature, {"type": "reasoning", "text": text}, as_name(item.get("id")))
    return part if text or part.opaque else None


def _users_command(message: Json) -> str:
    output, code = as_text(message.get("output")), message.get("exitCode")
    lines = [
        f"Ran `{as_text(message.get('command'))}`\n" + (f"```\n{output}\n```" if output else "(no output)")
    ]
    if message.get("cancelled"):
        lines.append("(command cancelled)")
    elif code:
        lines.append(f"Command exited with code {code}")
    if message.get("truncated"):
        file = as_text(message.get("fullOutputPath"))
        lines.append(f"[Output truncated. Full output: {file}]" if file else "[Output truncated]")
    return "\n\n".join(lines)
