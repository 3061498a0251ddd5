"""A scripted reply in each format, as one body and as the events of a stream."""

import json
from dataclasses import dataclass

from tests.support.strictness import THOUGHT_SIGNATURE, UNBOUND, binds_thinking, signature_for


@dataclass
class Say:
    text: str = ""
    call: tuple[str, dict | str] | None = None
    prompt_tokens: int | None = None
    status: int = 200
    breaks_off: bool = False
    response: dict | None = None
    """More fields of an answer in the Responses format."""
    google_id: str | None = None
    """The call's id in Google's format, which only its newer models give."""


@dataclass
class Bill:
    tokens: int
    read: int = 0
    written: int = 0
    prompt: tuple = ()


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def messages(request, say, serial, bill):
    signature = signature_for(bill.prompt) if binds_thinking(request) else f"{UNBOUND}{serial}"
    content = [{"type": "thinking", "thinking": "", "signature": signature}]
    if say.text:
        content.append({"type": "text", "text": say.text})
    if say.call:
        content.append(
            {"type": "tool_use", "id": f"call_{serial}", "name": say.call[0], "input": say.call[1]}
        )
    fresh = bill.tokens - bill.read - bill.written
    usage = {
        "input_tokens": fresh,
        "cache_read_input_tokens": bill.read,
        "cache_creation_input_tokens": bill.written,
    }
    body = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": request["model"]}
    events = [
        {"type": "message_start", "message": body | {"content": [], "usage": usage | {"output_tokens": 1}}}
    ]
    for index, block in enumerate(content):
        field, delta, whole = {
            "thinking": ("signature", "signature_delta", block.get("signature")),
            "text": ("text", "text_delta", block.get("text")),
            "tool_use": ("partial_json", "input_json_delta", json.dumps(block.get("input"))),
        }[block["type"]]
        blank = block | ({"input": {}} if field == "partial_json" else {field: ""})
        pieces = [whole] if field == "signature" else halves(whole)
        events.append({"type": "content_block_start", "index": index, "content_block": blank})
        events += [
            {"type": "content_block_delta", "index": index, "delta": {"type": delta, field: p}}
            for p in pieces
        ]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if say.call else "end_turn"}
    events += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 90}},
        {"type": "message_stop"},
    ]
    return body | stop | {"content": content, "usage": usage | {"output_tokens": 90}}, events


def responses(request, say, serial, bill):
    output = [{"type": "reasoning", "id": f"rs_{serial}", "summary": [], "encrypted_content": "c2VhbGVk"}]
    if say.text:
        content = [{"type": "output_text", "text": say.text}]
        output.append({"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content})
    if say.call:
        name, arguments = say.call
        namespace, _, name = name.rpartition(".")
        call = {"id": f"fc_{serial}", "call_id": f"call_{serial}", "name": name}
        call |= {"namespace": namespace} if namespace else {}
        if isinstance(arguments, str):
            output.append(call | {"type": "custom_tool_call", "input": arguments})
        else:
            output.append(call | {"type": "function_call", "arguments": json.dumps(arguments)})
    if request["input"][-1] == {"type": "compaction_trigger"}:
        output = [{"type": "compaction", "id": f"cmp_{serial}", "encrypted_content": f"c3VtbWFyeQ{serial}"}]
    usage = {
        "input_tokens": bill.tokens,
        "input_tokens_details": {"cached_tokens": bill.read},
        "output_tokens": 90,
        "output_tokens_details": {"reasoning_tokens": 40},
        "total_tokens": bill.tokens + 90,
    }
    body = {"id": f"resp_{serial}", "status": "completed", "output": output, "usage": usage}
    body |= say.response or {}
    events = [{"type": "response.created", "response": {"id": body["id"]}}]
    events += [
        {"type": "response.output_item.done", "output_index": i, "item": item}
        for i, item in enumerate(output)
    ]
    return body, [*events, {"type": "response.completed", "response": body}]


def chat(request, say, serial, bill):
    message = {"role": "assistant", "content": say.text or None}
    deltas = [{"content": piece} for piece in halves(say.text)]
    if say.call:
        name, arguments = say.call[0], json.dumps(say.call[1])
        call = {"id": f"call_{serial}", "type": "function"}
        message["tool_calls"] = [call | {"function": {"name": name, "arguments": arguments}}]
        deltas.append({"tool_calls": [call | {"index": 0, "function": {"name": name}}]})
        deltas += [
            {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} for piece in halves(arguments)
        ]
    usage = {
        "prompt_tokens": bill.tokens,
        "completion_tokens": 90,
        "total_tokens": bill.tokens + 90,
        "prompt_tokens_details": {"cached_tokens": bill.read},
    }
    head = {"id": f"chatcmpl-{serial}"}
    events = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    reason = {"finish_reason": "tool_calls" if say.call else "stop"}
    events += [head | {"choices": [{"index": 0, "delta": {}} | reason]}]
    events += [head | {"choices": [], "usage": usage}]
    return head | {"choices": [{"index": 0, "message": message} | reason], "usage": usage}, events


def gemini(request, say, serial, bill):
    """Its calls have no ids, as with most of its models. The first call or else the last text is signed."""
    pieces = [{"text": piece} for piece in halves(say.text) if piece]
    parts = [{"text": say.text}] if say.text else []
    if say.call:
        call = {"name": say.call[0], "args": say.call[1]} | ({"id": say.google_id} if say.google_id else {})
        for each in (pieces, parts):
            each.append({"functionCall": call})
    for last in (*pieces[-1:], *parts[-1:]):
        last["thoughtSignature"] = THOUGHT_SIGNATURE
    usage = {
        "promptTokenCount": bill.tokens,
        "cachedContentTokenCount": bill.read,
        "candidatesTokenCount": 50,
        "thoughtsTokenCount": 40,
        "totalTokenCount": bill.tokens + 90,
    }

    def response(parts, **ending):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}} | ending
        return {"responseId": f"gen-{serial}", "candidates": [candidate], "usageMetadata": usage}

    events = [response([piece]) for piece in pieces] + [response([{"text": ""}], finishReason="STOP")]
    return response(parts, finishReason="STOP"), events
