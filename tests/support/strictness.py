"""What real providers refuse, and what their prompt caches hold. It shares no code with anna."""

import hashlib
import json

THOUGHT_SIGNATURE = "c2lnbmVk"
UNBOUND = "unbound:"
# A gateway's or a deployment's name for a model need not say which it is, so each kind has such a name too.
WANTS_THINKING_BACK = ("deepseek-v4-pro", "kimi-k3", "house-reasoner")
WITHOUT_ADAPTIVE_THINKING = ("claude-haiku-4-5", "claude-sonnet-4-5", "house-small")
WITHOUT_USER_AFTER_TOOL = ("devstral-medium-latest", "house-coder")


class Refused(Exception):
    pass


def demand(condition, complaint):
    if not condition:
        raise Refused(complaint)


def content_of(message):
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def pieces_of(body):
    """Everything that the model is sent, in order."""
    pieces = [("tool", tool) for tool in body.get("tools", [])]
    pieces += [
        ("system", block) for block in content_of({"content": body.get("system") or body.get("instructions")})
    ]
    for content in (body.get("systemInstruction", {}), *body.get("contents", [])):
        pieces += [(content.get("role"), part) for part in content.get("parts", [])]
    history = body.get("messages") or body.get("input") or []
    for message in [{"role": "user", "content": history}] if isinstance(history, str) else history:
        pieces += [(message.get("role"), block) for block in content_of(message) if "role" in message]
        pieces += [("call", call) for call in message.get("tool_calls", [])]
        if "role" not in message or "tools" in message:
            pieces.append(("item", message))
    return [each for each in pieces if not str(each[1].get("text")).startswith("x-anthropic-billing")]


def prompt_of(body):
    return [
        (role, {k: v for k, v in piece.items() if k != "cache_control"}) for role, piece in pieces_of(body)
    ]


def signature_for(prompt):
    """Thinking is bound to everything before it. Of earlier thinking, only a gap shows."""
    bound = json.dumps([piece for piece in prompt if piece[1].get("type") != "thinking"], sort_keys=True)
    thought_before = [piece["signature"][:8] for _, piece in prompt if piece.get("type") == "thinking"]
    return hashlib.blake2s(bound.encode()).hexdigest()[:24] + "".join(thought_before[-1:])


def binds_thinking(body):
    return body.get("model") not in (*WANTS_THINKING_BACK, *WITHOUT_ADAPTIVE_THINKING)


def read_by_model(body, betas=""):
    """The prompt without the thinking that no longer fits it, if the request allows leaving that out."""
    thinking, read, has_thought = body.get("thinking") or {}, [], False
    lenient = thinking.get("block_binding") == {"prefix_mismatch_behavior": "drop_block"}
    demand(not lenient or "thinking-binding-controls-2026-08-01" in betas, "block_binding needs its beta")
    demand(not lenient or thinking["type"] in ("adaptive", "enabled"), "block_binding needs thinking")
    for role, piece in prompt_of(body):
        if piece.get("type") == "thinking" and binds_thinking(body):
            if piece["signature"].startswith(UNBOUND):  # another model's, which is passed over
                continue
            compared = None if has_thought else 24  # the oldest thinking may go
            if piece["signature"][:compared] != signature_for(read)[:compared]:
                demand(lenient, "Invalid `signature` in `thinking` block: bound to a different conversation.")
                continue
            has_thought = True
        read.append((role, piece))
    return read


class Cache:
    """Entries are written at markers, and a marker finds those within 20 pieces before it."""

    def __init__(self):
        self.expiry = {}

    def charge(self, body, read, now):
        """The tokens of the whole prompt, those read from the cache, and those written to it."""
        marked = [piece for _, piece in pieces_of(body) if piece.get("type") != "thinking"]
        markers, lifetimes = iter(marked), {}
        prefixes, digest, total = [], hashlib.blake2s(), 0
        for index, piece in enumerate(read):
            text = json.dumps(piece, sort_keys=True)
            digest.update(text.encode())
            total += len(text) // 4
            prefixes.append((digest.digest(), total))
            if piece[1].get("type") != "thinking" and (marker := next(markers).get("cache_control")):
                lifetimes[index] = 3600 if marker.get("ttl") == "1h" else 300
        in_reach = [prefix for index in lifetimes for prefix in prefixes[max(0, index - 20) : index + 1]]
        hit = max((tokens for name, tokens in in_reach if self.expiry.get(name, 0) > now), default=0)
        longest = max(lifetimes.values(), default=0)
        # Reading through a prefix keeps its earlier entries warm.
        self.expiry |= {
            name: now + longest for name, tokens in prefixes if tokens <= hit and name in self.expiry
        }
        self.expiry |= {prefixes[index][0]: now + seconds for index, seconds in lifetimes.items()}
        return total, hit, (prefixes[max(lifetimes)][1] if lifetimes else 0) - hit


def check_messages(body):
    messages = body["messages"]
    demand(messages and messages[0]["role"] == "user", "the first message must be the user's")
    demand(messages[-1]["role"] != "assistant", "the request must not end on the model's turn")
    if body.get("model") in WITHOUT_ADAPTIVE_THINKING:
        demand(body.get("thinking", {}).get("type") != "adaptive", "adaptive thinking is not supported")
    unanswered, previous_role = [], None
    for message in messages:
        blocks = content_of(message)
        kinds = [block["type"] for block in blocks]
        answers = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if body.get("model") in WANTS_THINKING_BACK:
            demand("tool_use" not in kinds or "thinking" in kinds, "thinking must be passed back")
        demand(blocks or message["role"] == "system", "a message is empty")
        demand(all(block["text"].strip() for block in blocks if "text" in block), "a text block is blank")
        demand(sorted(answers) == sorted(unanswered), "tool calls and results do not pair")
        demand(set(kinds[: len(answers)]) <= {"tool_result"}, "tool results must lead their message")
        demand((previous_role, message["role"]) != ("system", "user"), "a user turn follows a system one")
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        previous_role = message["role"]
    markers = [piece for _, piece in pieces_of(body) if "cache_control" in piece]
    lifetimes = [piece["cache_control"].get("ttl", "5m") for piece in markers]
    demand(len(markers) <= 4, "there are more than four cache markers")
    demand(lifetimes == sorted(lifetimes), "a 1h cache marker follows a 5m one")
    demand(all(piece.get("type") != "thinking" for piece in markers), "thinking cannot take a cache marker")
    calls = (piece for _, piece in pieces_of(body) if piece.get("type") == "tool_use")
    demand(all(isinstance(call["input"], dict) for call in calls), "a tool call's input is not an object")


def check_responses(body):
    items = [] if isinstance(body["input"], str) else body["input"]
    calls = [item["call_id"] for item in items if item.get("type", "").endswith("_call")]
    outputs = [item["call_id"] for item in items if item.get("type", "").endswith("_call_output")]
    demand(
        sorted(calls) == sorted(outputs) or "previous_response_id" in body, "calls and outputs do not pair"
    )
    for item, following in zip(items, [*items[1:], None], strict=False):
        demand(item.get("type") != "compaction_trigger" or not following, "the trigger must come last")
        if item.get("type") == "function_call":
            json.loads(item["arguments"])
        if item.get("role") == "assistant" and not isinstance(item["content"], str):
            demand(
                all(part["type"] == "output_text" for part in item["content"]), "the model's text is output"
            )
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
        if body.get("model") in WITHOUT_USER_AFTER_TOOL:
            demand((previous_role, message["role"]) != ("tool", "user"), "unexpected role after 'tool'")
        previous_role = message["role"]
    demand(not unanswered, "a call has no tool message")


def check_gemini(body):
    unanswered, is_signed = [], True
    for content in body["contents"]:
        parts = content["parts"]
        demand(
            parts and all(len(part.keys() - {"thoughtSignature", "thought"}) == 1 for part in parts),
            "bad part",
        )
        demand(all("type" not in part for part in parts), "a part has an unknown field")
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        demand([result["name"] for result in results] == unanswered, "calls and responses do not pair")
        demand(not results or len(results) == len(parts), "a turn of responses holds something else")
        demand(all(isinstance(result["response"], dict) for result in results), "a response is no object")
        calls = [part for part in parts if "functionCall" in part]
        demand(
            all(isinstance(each["functionCall"]["args"], dict) for each in calls), "arguments are no object"
        )
        unanswered = [each["functionCall"]["name"] for each in calls]
        if calls and "thoughtSignature" not in calls[0]:
            is_signed = False
        elif content.get("role") != "model" and not results:  # only the current turn is checked
            is_signed = True
    demand(not unanswered, "a call has no response")
    demand(is_signed, "a function call is missing its thought signature")
