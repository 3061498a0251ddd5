"""OpenAI's Chat Completions API, which many other servers speak too."""

from typing import Any

from msgspec.structs import replace

from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text, value_at
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.turns import Usage
from anna_tui.wire import parts
from anna_tui.wire.format import Reply, WireFormat, paths_below
from anna_tui.wire.usage import latest, openai_usage, tier_of, with_extras

_TEXT_FIELDS = ("content", "reasoning_content", "reasoning")


def message_parts(message: Json) -> list[Part]:
    content = message.get("content")
    match message.get("role"):
        case "system" | "developer":
            return parts.content_parts(Role.SYSTEM, content, Kind.SYSTEM)
        case "tool" | "function":
            return [parts.result_part(message.get("tool_call_id"), content, message)]
        case "assistant":
            thought = as_text(message.get("reasoning_content") or message.get("reasoning"))
            thinking = [parts.thinking_part(thought, "", {"reasoning": thought})] if thought else []
            calls = map(_call_part, as_objects(message.get("tool_calls")))
            return [*thinking, *parts.content_parts(Role.ASSISTANT, content), *calls]
    return parts.content_parts(Role.USER, content)


def _call_part(call: Json) -> Part:
    function = as_object(call.get("function") or call.get("custom"))
    arguments = function.get("arguments", function.get("input"))
    return parts.call_part(call.get("id"), function.get("name"), arguments, call)


def insert(message: Json, index: int, texts: list[str]) -> list[Json]:
    """Adds texts, within a user's message where it can: some chat templates refuse two of those in a row."""
    content, text = message.get("content"), "\n\n".join(texts)
    if message.get("role") != "user":
        return [message, {"role": "user", "content": text}]
    if isinstance(content, str):
        return [message | {"content": f"{content}\n\n{text}"}]
    elements = parts.elements_of(content)
    elements.insert(index + 1, {"type": "text", "text": text})
    return [message | {"content": elements}]


def _bridge(messages: list[Json]) -> list[Json]:
    first, *added = messages
    if added and first.get("role") == "tool":
        return [first, {"role": "assistant", "content": "Received."}, *added]
    return messages


def read_usage(reported: Any) -> Usage | None:
    usage = openai_usage(as_object(reported), "prompt_tokens", "completion_tokens")
    # Many servers report no reasoning tokens for a model that did reason.
    return usage and replace(usage, reasoning_tokens=usage.reasoning_tokens or None)


def read_body(completion: Json, complete: bool = True) -> Reply:
    choices = as_objects(completion.get("choices"))
    message = as_object(choices[0].get("message")) if choices else {}
    tier, model = completion.get("service_tier"), as_name(completion.get("model"))
    usage = read_usage(completion.get("usage"))
    if usage and "gemini" in (model or ""):  # its thinking shows only in the total
        output = as_count(value_at(completion, "usage", "total_tokens")) - usage.prompt_tokens
        usage = replace(usage, output_tokens=max(output, usage.output_tokens))
    return Reply(
        tuple(message_parts(message | {"role": "assistant"})),
        with_extras(usage, tier=tier_of(tier)),
        as_name(completion.get("id")),
        complete=complete and bool(choices),
        states_tier=tier not in (None, "auto"),
        model=model,
    )


def read_stream(chunks: list[Json]) -> Reply:
    choices = [c for chunk in chunks for c in as_objects(chunk.get("choices")) if not c.get("index")]
    deltas = [as_object(choice.get("delta")) for choice in choices]
    message: Json = {field: "".join(as_text(delta.get(field)) for delta in deltas) for field in _TEXT_FIELDS}
    message["tool_calls"] = _joined_calls(deltas)
    # Groq reports usage in a field of its own, and Kimi in the choice.
    usage = latest(each.get("usage") or value_at(each, "x_groq", "usage") for each in (*choices, *chunks))
    facts = latest({name: chunk.get(name) for name in ("id", "model", "service_tier")} for chunk in chunks)
    finished = any(choice.get("finish_reason") not in (None, "", "error") for choice in choices)
    return read_body(
        facts | {"choices": [{"message": message}], "usage": usage},
        complete=finished or (bool(usage) and not any(chunk.get("error") for chunk in chunks)),
    )


def _joined_calls(deltas: list[Json]) -> list[Json]:
    calls: dict[int, Json] = {}
    for delta in deltas:
        for piece in as_objects(delta.get("tool_calls")):
            blank = {"id": None, "type": "function", "function": {"name": None, "arguments": ""}}
            call: Json = calls.setdefault(as_count(piece.get("index")), blank)
            function = as_object(piece.get("function"))
            call["id"] = call["id"] or piece.get("id")
            call["function"]["name"] = call["function"]["name"] or function.get("name")
            call["function"]["arguments"] += as_text(function.get("arguments"))
    return list(calls.values())


FORMAT = WireFormat(
    name="openai-chat",
    provider="openai",
    paths=paths_below("/chat/completions"),
    history_field="messages",
    preamble_fields={"tools": parts.definition_parts},
    message_parts=message_parts,
    insert=insert,
    bridge=_bridge,
    read_body=read_body,
    read_stream=read_stream,
)
