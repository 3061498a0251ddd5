"""What real providers refuse, and what their prompt caches hold. It shares no code with anna."""

import hashlib
import json


class Refused(Exception):
    pass


def demand(condition, complaint):
    if not condition:
        raise Refused(complaint)


def content_of(message):
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def prompt_of(body):
    """Everything that the model reads, in order, a piece at a time and without cache markers."""
    pieces = [("tool", tool) for tool in body.get("tools", [])]
    pieces += [
        ("system", block) for block in content_of({"content": body.get("system") or body.get("instructions")})
    ]
    history = body.get("messages") or body.get("input") or []
    for message in [{"role": "user", "content": history}] if isinstance(history, str) else history:
        pieces += [(message.get("role"), block) for block in content_of(message) if "role" in message]
        pieces += [("call", call) for call in message.get("tool_calls", [])]
        if "role" not in message or "tools" in message:
            pieces.append(("item", message))
    return [
        (role, {name: value for name, value in piece.items() if name != "cache_control"})
        for role, piece in pieces
        if not str(piece.get("text")).startswith("x-anthropic-billing")
    ]


def signature_for(prompt):
    """Thinking is bound to everything before it except other thinking."""
    bound = [piece for piece in prompt if piece[1].get("type") != "thinking"]
    return hashlib.blake2s(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def check_messages(body):
    messages = body["messages"]
    demand(messages and messages[0]["role"] == "user", "the first message must be the user's")
    demand(messages[-1]["role"] != "assistant", "the request must not end on the model's turn")
    unanswered, previous_role = [], None
    for message in messages:
        blocks = content_of(message)
        kinds = [block["type"] for block in blocks]
        answers = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        demand(blocks or message["role"] == "system", "a message is empty")
        demand(all(block["text"].strip() for block in blocks if "text" in block), "a text block is blank")
        demand(sorted(answers) == sorted(unanswered), "tool calls and results do not pair")
        demand(set(kinds[: len(answers)]) <= {"tool_result"}, "tool results must lead their message")
        demand((previous_role, message["role"]) != ("system", "user"), "a user turn follows a system one")
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        previous_role = message["role"]
    demand(json.dumps(body).count('"cache_control":') <= 4, "there are more than four cache markers")
    prompt = prompt_of(body)
    for index, (_, block) in enumerate(prompt):
        if block.get("type") == "thinking":
            demand(
                block["signature"] == signature_for(prompt[:index]),
                "Invalid `signature` in `thinking` block: it is bound to a different conversation.",
            )


def check_responses(body):
    items = [] if isinstance(body["input"], str) else body["input"]
    calls = [item["call_id"] for item in items if item.get("type", "").endswith("_call")]
    outputs = [item["call_id"] for item in items if item.get("type", "").endswith("_call_output")]
    demand(
        sorted(calls) == sorted(outputs) or "previous_response_id" in body, "calls and outputs do not pair"
    )
    for item, following in zip(items, [*items[1:], None], strict=False):
        demand(item.get("type") != "compaction_trigger" or not following, "the trigger must come last")
        if item.get("type") == "reasoning":
            demand(
                following and following.get("role") in (None, "assistant"), "reasoning lacks its next item"
            )


def check_chat(body):
    unanswered, previous_role = [], None
    for message in body["messages"]:
        if message["role"] == "tool":
            demand(message["tool_call_id"] in unanswered, "a tool message answers no call")
            unanswered.remove(message["tool_call_id"])
        else:
            demand(not unanswered, "a call has no tool message")
            unanswered = [call["id"] for call in message.get("tool_calls", [])]
        demand((previous_role, message["role"]) != ("user", "user"), "roles must alternate")
        previous_role = message["role"]
    demand(not unanswered, "a call has no tool message")
