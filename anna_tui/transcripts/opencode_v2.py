"""OpenCode 2's messages, put in the shape of OpenCode 1's: `{info, parts}`."""

import base64
from contextlib import suppress

from anna_tui.jsonio import Json, as_object, as_objects, as_text, value_at


def in_first_shape(message: Json) -> Json | None:
    """None for what the model is never sent, such as a change of agent or a compaction that failed."""
    info = {"id": message.get("id"), "role": "user", "time": message.get("time")}
    match message.get("type"):
        case "user":
            pieces = [_text(message.get("text")), *map(_file, as_objects(message.get("files")))]
        case "synthetic" | "skill" | "system":
            pieces = [_text(message.get("text"), synthetic=True)]
        case "shell":
            command, output = as_text(message.get("command")), as_text(value_at(message, "output", "output"))
            pieces = [_text(f"Shell command: {command}\n\n{output}", synthetic=True)]
        case "assistant":
            info |= _call(message)
            pieces = [*map(_piece, as_objects(message.get("content")))]
        case "compaction" if message.get("status", "completed") == "completed":
            created = value_at(message, "time", "created")
            info |= _call(message) | {"summary": True, "question": ""}  # version 1 makes one up for it
            info |= {"time": {"created": created, "completed": created}, "reason": message.get("reason")}
            pieces = [_text(message.get(field)) for field in ("summary", "recent")]
        case unknown if "content" in message or "text" in message:
            info["role"], pieces = unknown, []  # for the reader to warn of
        case _:
            return None
    return {"info": info, "parts": pieces}


def _call(message: Json) -> Json:
    model = as_object(message.get("model"))
    names = {"modelID": model.get("id"), "providerID": model.get("providerID")}
    return names | {"role": "assistant", "tokens": message.get("tokens")}


def _text(text: object, synthetic: bool = False) -> Json:
    return {"type": "text", "text": text, "synthetic": synthetic}


def _file(file: Json) -> Json:
    mime, data = as_text(file.get("mime")), as_text(file.get("data"))
    if mime in ("text/plain", "application/x-directory"):
        with suppress(ValueError):
            text = base64.b64decode(data).decode(errors="replace")
            return _text(f"Attached file: {as_text(file.get('name'))}\n\n{text}", synthetic=True)
    url = f"data:{mime};base64,{data}" if data else file.get("uri")
    return {"type": "file", "mime": mime, "filename": file.get("name"), "url": url}


def _piece(piece: Json) -> Json:
    state = as_object(piece.get("state"))
    if piece.get("type") != "tool":  # its state is the provider's, which version 1 kept under their name
        return piece | {"metadata": {"anthropic": state, "openai": state}}
    content, time = as_objects(state.get("content")), as_object(piece.get("time"))
    outcome = {
        "output": "\n".join(as_text(each.get("text")) for each in content if each.get("type") == "text"),
        "error": value_at(state, "error", "message") or state.get("error"),
        "attachments": [_file(each) for each in content if each.get("type") == "file"],
        "metadata": state.get("metadata") or state.get("structured"),
        "time": {"start": time.get("ran") or time.get("created"), "end": time.get("completed")},
    }
    return {"type": "tool", "callID": piece.get("id"), "tool": piece.get("name"), "state": state | outcome}
