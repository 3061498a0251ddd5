"""A request's body or a bare list of messages, in any provider's format. It has no times and no usage."""

import os
from collections.abc import Callable

from anna_tui.agents.registry import UNKNOWN
from anna_tui.jsonio import Json, as_name, as_objects, as_text
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.documents import LIST_FIELDS
from anna_tui.transcripts.format import File, TranscriptFormat, provider_of
from anna_tui.wire import parts
from anna_tui.wire.authorship import with_files_marked
from anna_tui.wire.environment import working_folder
from anna_tui.wire.providers import anthropic, gemini, openai_chat, openai_responses

_ROLES = ("system", "developer", "user", "assistant", "model", "tool", "function")
_OTHER_ROLES = {"human": "user", "ai": "assistant"}
_CONTENT_FIELDS = ("content", "parts", "tool_calls")
_CHAT_FIELDS = ("tool_calls", "reasoning_content", "reasoning")
_ID_LENGTH = 20


def recognises(record: Json) -> bool:
    return any(_is_message(_with_known_role(each)) for each in _history(record) or [record])


class MessageListReader:
    """Reads each request body in a file as a session of its own."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._bodies = 0
        self._deltas: list[ContextDelta] = []
        self._begin({})

    def feed(self, record: Json) -> None:
        if history := _history(record):
            self._deltas = self.drain(settle=True)
            self._bodies += 1
            self._begin(record)
        for message in map(_with_known_role, history or [record]):
            if _is_message(message) or "type" in message:
                self._add(_dialect(message)(message))
            elif (role := as_text(message.get("role"))) not in _ROLES:
                self._file.warn_of_unknown("role", role)

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        deltas, self._deltas = self._deltas, []
        return deltas + self._builder.drain(settle=settle and bool(self._builder.facts.id))

    def _begin(self, body: Json) -> None:
        model = as_name(body.get("model"))
        provider = "google" if "contents" in body else provider_of(model or "")
        self._builder = SessionBuilder(SessionFacts("", UNKNOWN.name, provider, model=model), self._file)
        read_tools = gemini.tool_parts if "contents" in body else openai_responses.tool_parts
        self._add(
            read_tools(body.get("tools"))
            + anthropic.system_parts(body.get("system") or body.get("instructions"))
            + gemini.system_parts(gemini.field(body, "systemInstruction"))
        )

    def _add(self, found: list[Part]) -> None:
        builder = self._builder
        builder.tick()
        for part in with_files_marked(found):
            if not builder.facts.id and part.role is not Role.SYSTEM:
                # The same file with more messages is the same session, and with other messages is not.
                name = parts.digest(os.fspath(self._file.path), str(self._bodies), part.digest)
                builder.learn(id=name[:_ID_LENGTH])
            if part.role is not Role.ASSISTANT or part.kind is Kind.TOOL_RESULT:
                builder.add([part])
                continue
            if not builder.call or builder.context[-1].part.role is not Role.ASSISTANT:
                builder.begin_call(ModelCall(None, builder.facts.model or "unknown", None))
            builder.add_reply([part])
        if not builder.facts.folder and not builder.call:  # agents name it before the model first replies
            builder.learn(folder=working_folder(builder.parts()))


def _history(record: Json) -> list[Json]:
    if "model" in record and "role" not in record and (prompt := as_text(record.get("input"))):
        return [{"role": "user", "content": prompt}]
    return next(filter(None, (as_objects(record.get(name)) for name in LIST_FIELDS)), [])


def _with_known_role(message: Json) -> Json:
    role = as_text(message.get("role")).strip().lower()
    return message | {"role": _OTHER_ROLES.get(role, role)} if role else message


def _is_message(value: Json) -> bool:
    if "role" not in value:  # which Gemini allows for a lone prompt
        return value.get("type") == "additional_tools" or (list(value) == ["parts"] and bool(value["parts"]))
    return value["role"] in _ROLES and any(name in value for name in _CONTENT_FIELDS)


def _dialect(message: Json) -> Callable[[Json], list[Part]]:
    """The parser for the format that a message is in, as far as that matters."""
    if "parts" in message:
        return gemini.message_parts
    if "role" not in message:
        return openai_responses.item_parts
    if message["role"] == "model":
        return lambda said: anthropic.message_parts(said | {"role": "assistant"})
    if message["role"] not in ("user", "assistant") or any(message.get(name) for name in _CHAT_FIELDS):
        return openai_chat.message_parts
    return anthropic.message_parts


FORMAT = TranscriptFormat(UNKNOWN, recognises, MessageListReader)
