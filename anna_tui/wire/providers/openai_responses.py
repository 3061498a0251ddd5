"""OpenAI's Responses API."""

from collections.abc import Sequence
from typing import Any

from anna_tui.jsonio import Json, as_name, as_object, as_objects, as_text
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.turns import Usage
from anna_tui.wire import parts
from anna_tui.wire.format import Reply, WireFormat, paths_below
from anna_tui.wire.usage import latest, openai_usage, tier_of, with_extras

_ROLES = {"assistant": Role.ASSISTANT, "system": Role.SYSTEM, "developer": Role.SYSTEM}
_LAST_EVENTS = ("response.completed", "response.incomplete")


def tool_parts(tools: Any) -> list[Part]:
    """The tools' definitions, with those in a namespace in its place."""
    found: list[Part] = []
    for tool in as_objects(tools):
        members = as_objects(tool.get("tools")) if tool.get("type") == "namespace" else [tool]
        found += map(parts.definition_part, members)
    return found


def instruction_parts(instructions: Any) -> list[Part]:
    return parts.content_parts(Role.SYSTEM, instructions, Kind.SYSTEM)


def item_parts(item: Json) -> list[Part]:
    shape = as_text(item.get("type")) or "message"
    call_id = item.get("call_id") or item.get("id")
    if shape == "message":
        role = _ROLES.get(as_text(item.get("role")), Role.USER)
        return parts.content_parts(role, item.get("content"), Kind.SYSTEM if role is Role.SYSTEM else None)
    if shape == "agent_message":
        return parts.content_parts(Role.USER, item.get("content"), Kind.REMINDER)
    if shape == "additional_tools":
        return tool_parts(item.get("tools"))
    if shape == "reasoning":
        pieces = as_objects(item.get("summary")) + as_objects(item.get("content"))
        text = "\n\n".join(as_text(piece.get("text")) for piece in pieces)
        return [
            parts.thinking_part(text, as_text(item.get("encrypted_content")), item, as_name(item.get("id")))
        ]
    if shape in ("compaction", "compaction_summary"):
        return [parts.compaction_part(Role.USER, "", as_text(item.get("encrypted_content")), item)]
    if shape == "compaction_trigger":
        return []
    if shape.endswith("_output"):
        output = item.get("output", item.get("tools"))
        return [parts.result_part(call_id, [output] if isinstance(output, dict) else output, item)]
    if shape.endswith("_call"):
        fields = ("arguments", "input", "action", "operation", "code")
        arguments = next((item[field] for field in fields if item.get(field)), None)
        return [parts.call_part(call_id, item.get("name") or shape.removesuffix("_call"), arguments, item)]
    return [parts.content_part(Role.USER, item, Kind.REMINDER)]


def message_id(output: Sequence[Json]) -> str | None:
    """A turn's id, taken from its output, since a transcript may lack the response's id."""
    ids = [item.get("call_id") for item in output] + [item.get("id") for item in reversed(output)]
    return next(filter(None, map(as_name, ids)), None)


def text_element(role: Role, text: str) -> Json:
    if role is Role.ASSISTANT:
        return {"type": "output_text", "text": text, "annotations": []}
    return {"type": "input_text", "text": text}


def insert(item: Json, index: int, texts: list[str]) -> list[Json]:
    content = [text_element(Role.USER, text) for text in texts]
    return [item, {"type": "message", "role": "user", "content": content}]


def read_usage(reported: Any) -> Usage | None:
    return openai_usage(as_object(reported), "input_tokens", "output_tokens")


def searches_in(output: list[Json]) -> int:
    """The web searches that are billed. Opening a page, or finding text in one, is not."""
    calls = (item for item in output if item.get("type") == "web_search_call")
    return sum(as_object(call.get("action")).get("type", "search") == "search" for call in calls)


def read_body(response: Json, complete: bool = True) -> Reply:
    output = as_objects(response.get("output"))
    response_id = as_name(response.get("id"))
    usage, tier = read_usage(response.get("usage")), response.get("service_tier")
    searches = (usage and usage.extras.web_searches) or searches_in(output)
    return Reply(
        tuple(part for item in output for part in item_parts(item)),
        with_extras(usage, tier=tier_of(tier), web_searches=searches),
        message_id(output) or response_id,
        response_id,
        complete and not response.get("error"),
        states_tier=tier not in (None, "auto"),
        model=as_name(response.get("model")),
    )


def read_stream(events: list[Json]) -> Reply:
    last = next((event for event in reversed(events) if event.get("type") in _LAST_EVENTS), {})
    response = as_object(last.get("response"))
    # Some servers leave the last event's output empty, and only these items are sure to be whole.
    done = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    usage = latest(as_object(event.get("response")).get("usage") for event in events)
    return read_body(
        response | {"output": done or response.get("output"), "usage": usage}, complete=bool(last)
    )


FORMAT = WireFormat(
    name="openai-responses",
    provider="openai",
    paths=paths_below("/responses"),
    history_field="input",
    preamble_fields={"tools": tool_parts, "instructions": instruction_parts},
    message_parts=item_parts,
    accepts_text=lambda ending: ending[-1].get("type") != "compaction_trigger",
    insert=insert,
    text_element=text_element,
    read_body=read_body,
    read_stream=read_stream,
)
