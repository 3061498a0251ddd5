"""Anthropic's Messages API."""

from typing import Any

from msgspec.structs import replace

from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text, object_in
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.turns import Extras, Pass, Usage
from anna_tui.wire import parts
from anna_tui.wire.format import Reply, WireFormat, paths_below
from anna_tui.wire.usage import latest, long_writes, tier_of, web_searches, with_extras

_ROLES = {"assistant": Role.ASSISTANT, "system": Role.SYSTEM}
_MESSAGES = r"\A(?!.*/threads/).*/messages"  # OpenAI's Assistants API has a /messages of its own
_PROMPT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ANSWERING_PASSES = ("message", "fallback_message")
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
    """A call's usage. The totals leave some passes out, and the context is that of the last to answer."""
    total = as_object(reported)
    entries = [(entry, used) for entry in as_objects(total.get("iterations")) if (used := _counts(entry))]
    answers = [used for entry, used in entries if entry.get("type") in _ANSWERING_PASSES]
    summed = _counts(total)
    context = answers[-1] if answers else summed or next((used for _, used in entries), None)
    if not context:
        return None
    was_handed_on = any(entry.get("type") == "fallback_message" for entry, _ in entries)
    # The call's own passes go by the name that it was made with, which the user's prices know.
    own = () if was_handed_on else ("message", "compaction")
    passes = [
        Pass(used, None if each.get("type") in own else as_name(each.get("model"))) for each, used in entries
    ]
    if not answers and summed:
        passes.append(Pass(context))
    output = as_count(total.get("output_tokens")) or context.output_tokens
    return with_extras(
        replace(context, output_tokens=output),
        tier=tier_of(total.get("speed"), total.get("service_tier")),
        web_searches=web_searches(total),
        passes=tuple(passes) if len(passes) > 1 or was_handed_on else (),
    )


def _counts(counts: Json) -> Usage | None:
    fresh, read, written = (as_count(counts.get(name)) for name in _PROMPT_COUNTS)
    extras = Extras(long_write_tokens=long_writes(counts.get("cache_creation")))
    prompt, output = fresh + read + written, as_count(counts.get("output_tokens"))
    return Usage(prompt, output, read, written, extras=extras) if prompt else None


def _updated(usage: Json, later: Json) -> Json:
    """Counts are cumulative, so later ones replace earlier. Zeros stand only beside a new prompt count."""
    stated = {name: later[name] for name in _PROMPT_COUNTS if later.get(name) is not None}
    is_recounted = any(count and count != usage.get(name) for name, count in stated.items())
    has_moved = is_recounted and sum(map(as_count, stated.values())) >= as_count(usage.get("input_tokens"))
    return latest([usage, later]) | (stated if has_moved else {})


def read_body(message: Json, complete: bool = True) -> Reply:
    return Reply(
        tuple(message_parts({"role": "assistant", "content": message.get("content")})),
        read_usage(message.get("usage")),
        as_name(message.get("id")),
        complete=complete and message.get("type") != "error",
        states_tier=bool(as_object(message.get("usage")).get("speed")),
        model=as_name(message.get("model")),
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
            case "message_delta":
                usage = _updated(usage, as_object(event.get("usage")))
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
