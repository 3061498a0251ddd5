"""OpenCode's sessions, as `opencode export` writes them: `{info, messages: [{info, parts}]}`."""

from msgspec.structs import replace

from anna_tui.agents.opencode import PROFILE
from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text, value_at
from anna_tui.model.limits import Trigger, trigger_named
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Usage
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.format import File, TranscriptFormat, is_misspelled, provider_of
from anna_tui.transcripts.opencode_v2 import in_first_shape
from anna_tui.wire import parts

_UNTITLED = ("New session - ", "Child session - ")
_PIECES = ("text", "reasoning", "tool", "file", "compaction", "step-start", "step-finish")
[_BEFORE_SUMMARY] = PROFILE.markers.summary_questions
_INTERRUPTED = "[Tool execution was interrupted]"


def recognises(record: Json) -> bool:
    return as_text(value_at(record, "info", "id")).startswith("ses") and "messages" in record


class OpenCodeReader:
    """Reads OpenCode's sessions one at a time, since a store may have thousands."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._session: _Session | None = None
        self._deltas: list[ContextDelta] = []

    def feed(self, record: Json) -> None:
        if "messages" in record:
            self._close()
            info = as_object(record.get("info"))
            self._session = _Session(info, self._file) if as_name(info.get("id")) else None
        if self._session:
            for each in as_objects(record.get("messages", [record])):
                if message := in_first_shape(each) if "type" in each and "info" not in each else each:
                    self._session.feed(as_object(message.get("info")), as_objects(message.get("parts")))

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        if settle:
            self._close()
        deltas, self._deltas = self._deltas, []
        return deltas + (self._session.builder.drain(settle=False) if self._session else [])

    def _close(self) -> None:
        if self._session:
            self._deltas += self._session.close()
            self._session = None


class _Session:
    def __init__(self, info: Json, file: File) -> None:
        title = as_name(info.get("title")) or ""
        self._file = file
        self.builder = SessionBuilder(SessionFacts(as_name(info["id"]) or "", PROFILE.name, "openai"), file)
        self.builder.learn(
            parent_id=as_name(info.get("parentID")),
            folder=as_name(info.get("directory") or value_at(info, "location", "directory")),
            title=None if title.startswith(_UNTITLED) else title,
        )
        self.builder.note_time(value_at(info, "time", "created"))
        self._undone_from = as_text(value_at(info, "revert", "messageID"))
        self._starts: dict[str, int] = {}
        """Where each message since the last compaction begins in the context."""
        self._kept: list[Part] = []
        """What a compaction keeps word for word."""

    def feed(self, info: Json, pieces: list[Json]) -> None:
        builder = self.builder
        builder.note_time(value_at(info, "time", "created"))
        self._starts[as_name(info.get("id")) or "?"] = len(builder.context)
        for piece in pieces:
            if is_misspelled(as_text(piece.get("type")), _PIECES):
                self._file.warn_of_unknown("type", piece["type"])
        if info.get("role") == "user":
            builder.add(part for piece in pieces for part in self._prompt(piece))
        elif info.get("role") != "assistant":
            self._file.warn_of_unknown("role", info.get("role"))
        elif info.get("summary") is True:
            self._compact(info, pieces)
        else:
            for step in _steps_in(pieces):
                self._reply(info, step)

    def close(self) -> list[ContextDelta]:
        if self._undone_from in self._starts:
            self.builder.rewind(self._starts[self._undone_from])
        return self.builder.drain(settle=True)

    def _prompt(self, piece: Json) -> list[Part]:
        if piece.get("type") == "compaction":
            start = self._starts.get(as_text(piece.get("tail_start_id")))
            self._kept = [] if start is None else self.builder.parts()[start:]
            self.builder.learn(trigger=Trigger(piece["auto"] is True) if "auto" in piece else None)
        if piece.get("type") == "file" and as_text(piece.get("url")).startswith("data:"):
            return parts.content_parts(Role.USER, [_attachment(piece)])
        return _text(Role.USER, piece, Kind.REMINDER if piece.get("synthetic") else None)

    def _compact(self, info: Json, pieces: list[Json]) -> None:
        if usage := _usage(info, pieces):
            self.builder.bill_compaction(as_name(info.get("modelID")) or "unknown", usage)
        summary = [part for piece in pieces for part in _text(Role.ASSISTANT, piece, Kind.SUMMARY)]
        if summary and not info.get("error"):
            question = parts.content_parts(Role.USER, info.get("question", _BEFORE_SUMMARY), Kind.REMINDER)
            self.builder.restart(question + summary + self._kept, compacted=True)
            self.builder.learn(trigger=trigger_named(info.get("reason")))
            self._starts, self._kept = {}, []

    def _reply(self, info: Json, pieces: list[Json]) -> None:
        builder, model = self.builder, as_name(info.get("modelID")) or "unknown"
        usage = _usage(info, pieces)
        reply = [part for piece in pieces for part in _said(piece)]
        if not reply and not usage:
            return
        if usage:
            builder.learn(provider=provider_of(model), model=model)
            builder.begin_call(ModelCall(None, model, usage))
            builder.add_reply(reply)
        else:  # it was cut short, or is a command that the user ran
            builder.add(reply)
        for piece in pieces:
            if piece.get("type") == "tool":
                state = as_object(piece.get("state"))
                builder.note_time(value_at(state, "time", "end"))
                builder.add([_result(piece, state)])
        for told in filter(None, (_told_in(as_object(piece.get("state"))) for piece in pieces)):
            builder.add(parts.content_parts(Role.USER, told, Kind.REMINDER))


def _steps_in(pieces: list[Json]) -> list[list[Json]]:
    """Splits a message by call to the model, since in early versions one message spans several."""
    steps: list[list[Json]] = [[]]
    for piece in pieces:
        if piece.get("type") == "step-start" and any(p.get("type") == "step-finish" for p in steps[-1]):
            steps.append([])
        steps[-1].append(piece)
    return steps


def _text(role: Role, piece: Json, kind: Kind | None = None) -> list[Part]:
    is_sent = piece.get("type") == "text" and not piece.get("ignored")
    return parts.content_parts(role, as_text(piece.get("text")), kind) if is_sent else []


def _said(piece: Json) -> list[Part]:
    if piece.get("type") == "tool":
        return [parts.logged_call(piece.get("callID"), piece.get("tool"), value_at(piece, "state", "input"))]
    if piece.get("type") != "reasoning":
        return _text(Role.ASSISTANT, piece)
    text = as_text(piece.get("text"))
    signature = as_text(value_at(piece, "metadata", "anthropic", "signature"))
    item_id = as_name(value_at(piece, "metadata", "openai", "itemId"))
    raw = {"type": "reasoning", "text": text}
    return [parts.thinking_part(text, signature, raw, item_id)] if text or signature or item_id else []


def _told_in(state: Json) -> str:
    """What anna's plugin added to a tool's output. It is no part of what the tool printed."""
    return as_text(value_at(state, "metadata", "anna"))


def _result(piece: Json, state: Json) -> Part:
    """A tool's result. Its exit code is kept for memory, although the model is never told it."""
    failed = state.get("status") != "completed"
    output = (as_text(state.get("error")) or _INTERRUPTED) if failed else as_text(state.get("output"))
    if told := _told_in(state):
        output = output.removesuffix(f"\n\n{told}")
    exit_code = value_at(state, "metadata", "exit")
    part = parts.logged_result(piece.get("callID"), output, failed=failed, exit_code=exit_code)
    attached = parts.content_parts(Role.USER, [*map(_attachment, as_objects(state.get("attachments")))])
    start, end = (as_count(value_at(state, "time", name)) for name in ("start", "end"))
    images = tuple(image for each in attached for image in each.images)
    return replace(part, images=images, seconds=(end - start) / 1000 if 0 < start <= end else None)


def _attachment(piece: Json) -> Json:
    if as_text(piece.get("mime")).startswith("image/"):
        return {"type": "image_url", "image_url": {"url": piece.get("url")}}
    return {"type": "file", "file": {"filename": piece.get("filename"), "file_data": piece.get("url")}}


def _usage(info: Json, pieces: list[Json]) -> Usage | None:
    """A call's usage. OpenCode's input count leaves out the cache, and its output count the reasoning."""
    finish = next((piece for piece in pieces if piece.get("type") == "step-finish"), info)
    tokens = as_object(finish.get("tokens"))
    cache, reasoning = as_object(tokens.get("cache")), as_count(tokens.get("reasoning"))
    read, written = as_count(cache.get("read")), as_count(cache.get("write"))
    prompt, output = as_count(tokens.get("input")) + read + written, as_count(tokens.get("output"))
    if prompt + output != tokens.get("total"):  # some versions did count it
        output += reasoning
    return Usage(prompt, output, read, written, reasoning or None) if prompt else None


FORMAT = TranscriptFormat(PROFILE, recognises, OpenCodeReader)
