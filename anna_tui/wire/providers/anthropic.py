"""Anthropic's Messages API."""

from typing import Any

from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text, object_in
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.turns import Usage
from anna_tui.wire import parts
from anna_tui.wire.format import Reply, WireFormat, paths_below

_ROLES = {"assistant": Role.ASSISTANT, "system": Role.SYSTEM}
_MESSAGES = r"\A(?!.*/threads/).*/messages"  # OpenAI's Assistants API has a /messages of its own
_BILLING_LINE = "x-anthropic-billing-header"  # taken out before the model sees the prompt


def system_parts(system: Any) -> list[Part]:
    found = parts.content_parts(Role.SYSTEM, system, Kind.SYSTEM)
    return [part for part in found if not part.text.startswith(_BILLING_LINE)]


def message_parts(message: Json) -> list[Part]:
    role = _ROLES.get(as_text(message.get("role")), Role.USER)
    return [_block_part(role, block) for block in parts.elements_of(message.get("content"))]


def _block_part(role: Role, block: Json) -> Part:
    shape = as_text(block.get("type"))
    if shape in ("thinking", "redacted_thinking"):
        sealed = as_text(block.get("signature") or block.get("data"))
        return parts.thinking_part(as_text(block.get("thinking")), sealed, block)
    if shape.endswith("tool_use"):
        return parts.call_part(block.get("id"), block.get("name"), block.get("input"), block)
    if shape.endswith("tool_result"):
        failed = block.get("is_error") is True
        return parts.result_part(block.get("tool_use_id"), block.get("content"), block, role, failed)
    if shape == "compaction":
        return parts.compaction_part(role, as_text(block.get("content")), "", block)
    return parts.content_part(role, block, Kind.REMINDER if role is Role.SYSTEM else None)


def accepts_text(ending: list[Json]) -> bool:
    """Whether text may follow. While a server's own tool is pending, only results may."""
    replies = [message for message in ending if message.get("role") == "assistant"]
    blocks = as_objects(replies[-1].get("content")) if replies else []
    answered = [block.get("tool_use_id") for block in blocks]
    return not any(
        (block.get("type") in ("server_tool_use", "mcp_tool_use") and block.get("id") not in answered)
        or as_object(block.get("caller")).get("type", "direct") != "direct"
        for block in blocks
    )


def insert(message: Json, index: int, texts: list[str]) -> list[Json]:
    blocks = parts.elements_of(message.get("content"))
    blocks[index + 1 : index + 1] = [{"type": "text", "text": text} for text in texts]
    return [message | {"content": blocks}]


def read_usage(reported: Any) -> Usage | None:
    total = as_object(reported)
    # The totals add up every pass of the call. The context's size is that of the last pass.
    passes = [entry for entry in as_objects(total.get("iterations")) if entry.get("type") == "message"]
    context = passes[-1] if passes else total
    read = as_count(context.get("cache_read_input_tokens"))
    written = as_count(context.get("cache_creation_input_tokens"))
    prompt = as_count(context.get("input_tokens")) + read + written
    return Usage(prompt, as_count(total.get("output_tokens")), read, written) if prompt else None


def read_body(message: Json, complete: bool = True) -> Reply:
    return Reply(
        tuple(message_parts({"role": "assistant", "content": message.get("content")})),
        read_usage(message.get("usage")),
        as_name(message.get("id")),
        complete=complete and message.get("type") != "error",
    )


def read_stream(events: list[Json]) -> Reply:
    message: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        index = as_count(event.get("index"))
        match event.get("type"):
            case "message_start":
                message = as_object(event.get("message"))
                usage = dict(as_object(message.get("usage")))
            case "content_block_start":
                blocks[index] = dict(as_object(event.get("content_block")))
            case "content_block_delta":
                for field, piece in as_object(event.get("delta")).items():
                    if field != "type" and isinstance(piece, str):
                        pieces.setdefault((index, field), []).append(piece)
            case "message_delta":  # its counts are cumulative, so they replace the earlier ones
                usage |= {name: n for name, n in as_object(event.get("usage")).items() if n is not None}
    for (index, field), texts in pieces.items():
        block = blocks.setdefault(index, {})
        if field == "partial_json":
            block["input"] = object_in("".join(texts)) or block.get("input")
        else:
            block[field] = as_text(block.get(field)) + "".join(texts)
    content = as_objects(message.get("content")) + list(blocks.values())
    complete = any(event.get("type") == "message_stop" for event in events)
    return read_body(message | {"content": content, "usage": usage}, complete)


FORMAT = WireFormat(
    name="anthropic-messages",
    provider="anthropic",
    paths=paths_below(_MESSAGES),
    history_field="messages",
    preamble_fields={"tools": parts.definition_parts, "system": system_parts},
    message_parts=message_parts,
    accepts_text=accepts_text,
    insert=insert,
    read_body=read_body,
    read_stream=read_stream,
    uses_cache_markers=True,
    signs_thinking=True,
)
