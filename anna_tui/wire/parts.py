"""Builds parts, in the same way for every format.

A part's identity ends up in block keys and in the anchors of stored rewrites, so the way that it is
made can never change. It leaves out guesses, such as whether a message is a reminder.
"""

from collections.abc import Iterable
from typing import Any

import xxhash
from msgspec.structs import replace

from anna_tui.agents import markers
from anna_tui.jsonio import Json, as_name, as_object, as_objects, as_text, encode, object_in, value_at
from anna_tui.model.parts import Image, Kind, Part, Role
from anna_tui.wire import images

_TEXT_TYPES = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_IMAGE_TYPES = ("image", "input_image", "image_url", "computer_screenshot")
_DOCUMENT_TYPES = ("document", "input_file", "file", "document_url", "input_audio", "encrypted_content")


def digest(*pieces: str) -> str:
    return xxhash.xxh3_128_hexdigest("\0".join(pieces).encode(errors="surrogatepass"))


def text_part(role: Role, text: str, raw: Any, kind: Kind | None = None) -> Part:
    if kind is None:
        kind = markers.kind_of_user_text(text) if role is Role.USER else Kind.MESSAGE
    if kind in (Kind.SYSTEM, Kind.REMINDER) and markers.is_hook_text(text):
        kind = Kind.NOTE
    content = digest(text.strip())
    return Part(kind, role, text, content, f"{role}:{content}", raw)


def note_part(text: str) -> Part:
    content = digest(text.strip())
    return Part(Kind.NOTE, Role.USER, text, content, f"note:{content}", {"type": "text", "text": text})


def unseen_part(explanation: str) -> Part:
    return Part(Kind.UNSEEN, Role.SYSTEM, explanation, digest(explanation), "unseen", {}, opaque=True)


def definition_part(tool: Json, name: str | None = None) -> Part:
    name = as_name(name or tool.get("name") or value_at(tool, "function", "name") or tool.get("type"))
    text = as_json(tool)
    return Part(Kind.TOOL_DEFINITION, Role.SYSTEM, text, digest(text), f"tool:{name}", tool, tool=name)


def definition_parts(tools: Any) -> list[Part]:
    return [definition_part(tool) for tool in as_objects(tools)]


def thinking_part(text: str, sealed: str, raw: Json, item_id: str | None = None) -> Part:
    """A part for reasoning. `sealed` is the signature or ciphertext that stands for its full text."""
    content = digest(text.strip(), sealed)
    identity = f"thinking:{item_id or content}"
    return Part(Kind.THINKING, Role.ASSISTANT, text, content, identity, raw, opaque=bool(sealed or item_id))


def compaction_part(role: Role, text: str, sealed: str, raw: Json) -> Part:
    """A summary that the provider wrote."""
    content = digest(text.strip(), sealed)
    identity = f"compaction:{as_name(raw.get('id')) or content}"
    return Part(Kind.SUMMARY, role, text, content, identity, raw, opaque=not text)


def call_part(call_id: Any, tool: Any, arguments: Any, raw: Json) -> Part:
    """A part for a tool call. `arguments` is an object, the JSON for one, or a custom tool's free text."""
    call_id, tool = as_name(call_id), as_name(tool)
    if isinstance(arguments, str):
        text, arguments = arguments, object_in(arguments) or arguments
    else:
        fields = as_object(arguments).items()
        text = "\n".join(f"{name}: {as_text(value) or as_json(value)}" for name, value in fields)
    content = digest(text.strip())
    identity = f"call:{call_id or content}"
    return Part(Kind.TOOL_CALL, Role.ASSISTANT, text, content, identity, raw, call_id, tool, arguments)


def result_part(call_id: Any, output: Any, raw: Json, role: Role = Role.USER, failed: bool = False) -> Part:
    call_id = as_name(call_id)
    if isinstance(output, list):
        pieces = content_parts(role, output)
        text = "\n".join(piece.text for piece in pieces if piece.text)
    else:
        pieces, text = [], output if isinstance(output, str) else as_json(output) if output else ""
    content = digest(text.strip(), *(piece.digest for piece in pieces if not piece.text))
    return Part(
        Kind.TOOL_RESULT,
        role,
        text,
        content,
        f"result:{call_id or content}",
        raw,
        call_id,
        failed=failed,
        opaque=any(piece.opaque for piece in pieces),
        images=tuple(image for piece in pieces for image in piece.images),
    )


def logged_call(call_id: Any, tool: Any, arguments: Any) -> Part:
    """A call from a transcript that holds no provider's JSON for it. It gets Anthropic's."""
    raw = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
    return call_part(call_id, tool, arguments, raw)


def logged_result(call_id: Any, output: Any, *, failed: bool, **more: Any) -> Part:
    """The result of such a call. `more` are further fields for its JSON."""
    raw = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed, **more}
    return result_part(call_id, output, raw, failed=failed)


def content_parts(role: Role, content: Any, kind: Kind | None = None) -> list[Part]:
    """A part for each element of a message's content, or one for a plain string."""
    return [content_part(role, element, kind) for element in elements_of(content)]


def as_kind(kind: Kind, found: Iterable[Part]) -> list[Part]:
    """The parts, with that kind for those that were taken for a message or a summary."""
    return [replace(part, kind=kind) if part.kind in (Kind.MESSAGE, Kind.SUMMARY) else part for part in found]


def text_element(role: Role, text: str) -> Json:
    return {"type": "text", "text": text}


def replace_result(result: Json, text: str) -> None:
    """Puts text in the place of a result's output, and keeps its cache marker."""
    field = "output" if "call_id" in result else "content"
    for element in as_objects(result.get(field)):
        if "cache_control" in element:
            result["cache_control"] = element["cache_control"]
    result[field] = text


def elements_of(content: Any) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return as_objects(content)


def content_part(role: Role, element: Json, kind: Kind | None = None) -> Part:
    shape = element.get("type")
    if shape in _TEXT_TYPES:
        return text_part(role, as_text(element.get("text")), element, kind)
    if shape in _IMAGE_TYPES:
        return _attachment(Kind.IMAGE, role, element, (_image(element),))
    if shape in _DOCUMENT_TYPES:
        return _attachment(Kind.DOCUMENT, role, element)
    return text_part(role, as_json(element), element, kind or Kind.MESSAGE)


def as_json(value: Any) -> str:
    """A value's JSON, without the cache marker, which moves from request to request."""
    if isinstance(value, dict) and "cache_control" in value:
        value = {name: field for name, field in value.items() if name != "cache_control"}
    return encode(value).decode()


def _attachment(kind: Kind, role: Role, element: Json, pictures: tuple[Image, ...] = ()) -> Part:
    source = as_object(element.get("source"))
    text = as_text(source.get("data")) if source.get("type") == "text" else ""
    content = digest(as_json(element))
    opaque = kind is Kind.DOCUMENT and not text
    return Part(kind, role, text, content, f"{kind}:{content}", element, opaque=opaque, images=pictures)


def _image(element: Json) -> Image:
    link = as_object(element.get("image_url"))
    data = value_at(element, "source", "data") or link.get("url") or element.get("image_url")
    return images.measure(as_text(data), (link or element).get("detail") == "low")
