"""Google's generateContent API, as the Gemini API, Vertex AI and Code Assist serve it.

Its fields may be spelled `functionCall` or `function_call`, and a list of one may be that one alone.
A thought signature rides on the part that it signs. It is no part of that part's identity, since Gemini
CLI replaces signatures when it resumes, and it stays on the part whatever anna changes there.
"""

import re
from functools import cache
from typing import Any

from msgspec.structs import replace

from anna_tui.agents import markers
from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.turns import Pass, Purpose, Usage
from anna_tui.wire import images, parts
from anna_tui.wire.format import Reply, WireFormat
from anna_tui.wire.usage import latest, tier_of, with_extras

_SIGNATURE_FIELDS = ("thoughtSignature", "thought_signature")
_MODEL = r"(?:/v1internal|/(?P<model>[^/]+))"  # Code Assist names it in the body
_OWN_TOOL_FIELDS = ("executableCode", "codeExecutionResult", "toolCall", "toolResponse")
_URL_SAFE_BASE64 = str.maketrans("-_", "+/")


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def field(holder: Json, name: str) -> Any:
    return holder.get(name, holder.get(_snake_case(name)))


def _listed(value: Any) -> list[Json]:
    return [value] if isinstance(value, dict) else as_objects(value)


def tool_parts(tools: Any) -> list[Part]:
    """The tools' definitions. One of Google's own is an object with its name as the only field."""
    found: list[Part] = []
    for tool in _listed(tools):
        if (declared := field(tool, "functionDeclarations")) is not None:
            found += map(parts.definition_part, _listed(declared))
        else:
            found.append(parts.definition_part(tool, next(iter(tool), None)))
    return found


def system_parts(instruction: Any) -> list[Part]:
    elements = _listed(as_object(instruction).get("parts"))
    return [parts.text_part(Role.SYSTEM, as_text(each.get("text")), each, Kind.SYSTEM) for each in elements]


def message_parts(content: Json) -> list[Part]:
    role = Role.ASSISTANT if content.get("role") == "model" else Role.USER
    found = [element_part(role, element) for element in _listed(content.get("parts"))]
    # Gemini CLI appends the files that a prompt mentions with @, as more parts of it.
    files = next((i for i, part in enumerate(found) if markers.opens_mentioned_files(part.text)), len(found))
    return found[:files] + parts.as_kind(Kind.REMINDER, found[files:])


def element_part(role: Role, element: Json) -> Part:
    if call := as_object(field(element, "functionCall")):
        return _paired(parts.call_part(call.get("id"), call.get("name"), call.get("args"), element), call)
    if result := as_object(field(element, "functionResponse")):
        return _paired(_result_part(result, element), result)
    if media := as_object(field(element, "inlineData") or field(element, "fileData")):
        return _media_part(role, media, element)
    if "text" not in element:  # the work of Google's own tools, or a signature on its own
        shown = {name: value for name, value in element.items() if name not in _SIGNATURE_FIELDS}
        return parts.text_part(role, parts.as_json(shown) if shown else "", element, Kind.MESSAGE)
    text = as_text(element["text"])
    if element.get("thought"):
        return parts.thinking_part(text, "", element)
    if role is Role.USER and markers.is_session_context(text):  # written anew for each run
        return parts.text_part(Role.SYSTEM, text, element, Kind.REMINDER)
    return parts.text_part(role, text, element)


def without_call_id(part: Part) -> Part:
    """A part as it is read once its call has lost its id. Those of other formats stay as they are."""
    if not (call := as_object(as_object(part.raw).get("functionCall"))):
        return part
    bare = {name: value for name, value in call.items() if name != "id"}
    return element_part(part.role, part.raw | {"functionCall": bare})


def _paired(part: Part, function: Json) -> Part:
    """Gives a part that has no call id its function's name, so that a result answers the latest call."""
    return part if part.call_id else replace(part, call_id=as_name(function.get("name")))


def _result_part(result: Json, element: Json) -> Part:
    response = as_object(result.get("response"))
    values = list(response.values())
    output = values[0] if len(values) == 1 and isinstance(values[0], str) else response
    part = parts.result_part(result.get("id"), output, element, failed="error" in response)
    if response.keys() == {"name", "content"} and isinstance(response["content"], str):
        # The AI SDK's wrapping, as OpenCode sends it. Stored keys are made from the whole of it.
        part = replace(part, text=response["content"])
    if not (media := [element_part(Role.USER, each) for each in _listed(result.get("parts"))]):
        return part
    return replace(
        part,
        digest=parts.digest(part.digest, *(each.digest for each in media)),
        opaque=any(each.opaque for each in media),
        images=tuple(image for each in media for image in each.images),
    )


def _media_part(role: Role, media: Json, element: Json) -> Part:
    content = parts.digest(as_text(media.get("data") or field(media, "fileUri")))
    if not as_text(field(media, "mimeType")).startswith("image/"):
        return Part(Kind.DOCUMENT, role, "", content, f"{Kind.DOCUMENT}:{content}", element, opaque=True)
    image = images.measure(as_text(media.get("data")).translate(_URL_SAFE_BASE64))
    return Part(Kind.IMAGE, role, "", content, f"{Kind.IMAGE}:{content}", element, images=(image,))


def _find_arguments(element: Json) -> tuple[Json, str] | None:
    call = as_object(field(element, "functionCall"))
    return (call, "args") if call else None


def _replace_result(element: Json, text: str) -> None:
    result = as_object(field(element, "functionResponse"))
    result.pop("parts", None)
    result["response"] = {"output": text}


def insert(content: Json, index: int, texts: list[str]) -> list[Json]:
    """Adds texts. A turn of results must have one part for each call, so they get a turn of their own."""
    elements, added = _listed(content.get("parts")), [{"text": text} for text in texts]
    if any(field(element, "functionResponse") for element in elements):
        return [content, {"role": "user", "parts": added}]
    return [content | {"parts": elements[: index + 1] + added + elements[index + 1 :]}]


def read_usage(reported: Any) -> Usage | None:
    usage = as_object(reported)
    if not (prompt := as_count(usage.get("promptTokenCount"))):
        return None
    thoughts = as_count(usage.get("thoughtsTokenCount"))
    output = as_count(usage.get("candidatesTokenCount")) + thoughts
    context = Usage(prompt, output, as_count(usage.get("cachedContentTokenCount")), 0, thoughts or None)
    # What the provider's own tools fetched is billed as input, and is no part of the context.
    fetched = as_count(usage.get("toolUsePromptTokenCount"))
    tier = tier_of(usage.get("serviceTier"), as_text(usage.get("trafficType")).removeprefix("ON_DEMAND_"))
    return with_extras(context, tier=tier, passes=(Pass(context), Pass(Usage(fetched))) if fetched else ())


def _searches(chunks: list[Json], candidates: list[Json]) -> int:
    """The web searches that are billed: each query, but before Gemini 3 one for the whole prompt."""
    queries = latest(each.get("groundingMetadata") for each in candidates).get("webSearchQueries")
    count = len(set(filter(None, map(as_text, queries)))) if isinstance(queries, list) else 0
    return min(count, 1) if any("gemini-2" in as_text(c.get("modelVersion")) for c in chunks) else count


def read_stream(events: list[Json]) -> Reply:
    # Code Assist wraps each response, and has its id outside.
    chunks = [
        {"responseId": event.get("traceId")} | as_object(event.get("response", event)) for event in events
    ]
    candidates = [c for chunk in chunks for c in as_objects(chunk.get("candidates")) if not c.get("index")]
    pieces = [piece for each in candidates for piece in _listed(as_object(each.get("content")).get("parts"))]
    usage = read_usage(latest(chunk.get("usageMetadata") for chunk in chunks))
    found = (element_part(Role.ASSISTANT, element) for element in _joined(pieces))
    return Reply(
        tuple(part for part in found if part.text or part.kind is not Kind.MESSAGE),
        with_extras(usage, web_searches=_searches(chunks, candidates)),
        next(filter(None, (as_name(chunk.get("responseId")) for chunk in chunks)), None),
        complete=any(candidate.get("finishReason") for candidate in candidates),
    )


def _joined(pieces: list[Json]) -> list[Json]:
    """Joins each text that a stream brought in pieces."""
    joined: list[Json] = []
    for piece in pieces:
        last = joined[-1] if joined else {}
        if "text" in last and "text" in piece and bool(last.get("thought")) == bool(piece.get("thought")):
            joined[-1] = last | piece | {"text": as_text(last["text"]) + as_text(piece["text"])}
        else:
            joined.append(piece)
    return joined


FORMAT = WireFormat(
    name="gemini",
    provider="google",
    paths={
        f"{_MODEL}:(?:generate|streamGenerate)Content": Purpose.TURN,
        f"{_MODEL}:countTokens": Purpose.COUNT,
    },
    history_field="contents",
    preamble_fields={
        "tools": tool_parts,
        "systemInstruction": system_parts,
        "system_instruction": system_parts,
    },
    message_parts=message_parts,
    insert=insert,
    text_element=lambda role, text: {"text": text},
    read_body=lambda response: read_stream([response]),
    read_stream=read_stream,
    replace_result=_replace_result,
    group_members=lambda tool: field(tool, "functionDeclarations"),
    find_arguments=_find_arguments,
    is_providers_own=lambda element: any(field(element, name) for name in _OWN_TOOL_FIELDS),
    signature_fields=_SIGNATURE_FIELDS,
    leaves_out_call_ids=True,
    envelopes=("request", "generateContentRequest"),  # for Code Assist, and for counting tokens
)
