"""Gemini CLI's chats: `tmp/<project>/chats/session-*.jsonl`, or in earlier versions one JSON document.

In JSON Lines a message is written again whenever it gains something, and `$` records revise the history.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from anna_tui.agents.gemini_cli import HOME, PROFILE
from anna_tui.jsonio import Json, as_name, as_object, as_objects, as_text
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Usage
from anna_tui.regexes import Regex
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.format import File, SearchPath, TranscriptFormat
from anna_tui.wire import parts
from anna_tui.wire.environment import stated_folders
from anna_tui.wire.providers import gemini

_ROLES = {"user": Role.USER, "gemini": Role.ASSISTANT}
_NOTICES = ("info", "warning", "error")  # only for the screen
_USAGE_FIELDS = {
    "input": "promptTokenCount",
    "output": "candidatesTokenCount",
    "cached": "cachedContentTokenCount",
    "thoughts": "thoughtsTokenCount",
    "tool": "toolUsePromptTokenCount",
}
_PAIRED = (Kind.TOOL_CALL, Kind.TOOL_RESULT)
_SEPARATOR = Regex(r"[/\\]")
_WRITING_TOOLS = ("write_file", "replace")
_WRITTEN_FILE = Regex(r"Successfully [\w ]+ file: ((?:/|\w:\\).{1,500})")


def recognises(record: Json) -> bool:
    is_header = "sessionId" in record and "type" not in record and "projectHash" in record
    return is_header or record.get("type") == "gemini"


class GeminiCliReader:
    def __init__(self, file: File) -> None:
        self._file = file
        facts = SessionFacts(as_name(file.path.stem) or "chat", PROFILE.name, "google")
        self._builder = SessionBuilder(facts, file)
        self._introduced = False
        self._project_hash = ""
        self._messages: dict[str, list[Part]] = {}
        self._paired: set[str] = set()
        """The calls and results in the context. A result is logged with its call, and again as a message."""
        self._replying: str | None = None

    def feed(self, record: Json) -> None:
        if "type" in record or "content" in record:
            self._message(record)
        elif "$rewindTo" in record:
            order = list(self._messages)
            self._keep(order[: order.index(record["$rewindTo"])] if record["$rewindTo"] in order else [])
        elif patch := as_object(record.get("$patch")):
            last, removed = _ids(patch.get("orderIds")), _ids(patch.get("removeIds"))
            self._keep([id for id in self._messages if id not in last and id not in removed] + list(last))
        else:
            self._header(as_object(record.get("$set", record)), replaces="$set" in record)

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        return self._builder.drain(settle=settle)

    def _header(self, header: Json, replaces: bool) -> None:
        builder, path = self._builder, self._file.path
        if not self._introduced and "sessionId" in header:
            self._introduced, self._project_hash = True, as_text(header.get("projectHash"))
            is_child = header.get("kind") == "subagent" and path.parent.parent.name == "chats"
            builder.note_time(header.get("startTime"))
            builder.learn(
                id=as_name(header["sessionId"]),
                parent_id=as_name(path.parent.name) if is_child else None,
                folder=_project_root(path),
            )
        builder.learn(title=as_name(header.get("summary")))
        messages = as_objects(header.get("messages"))
        for message in messages:
            self._message(message)
        if replaces and "messages" in header:
            self._keep([as_text(message.get("id")) for message in messages])

    def _message(self, message: Json) -> None:
        if not (role := _ROLES.get(as_text(message.get("type")))):
            if message.get("type") not in _NOTICES:
                self._file.warn_of_unknown("type", message.get("type"))
            return
        builder, id = self._builder, as_text(message.get("id")) or f"#{len(self._messages)}"
        usage, model = _usage(as_object(message.get("tokens"))), as_name(message.get("model"))
        builder.note_time(message.get("timestamp"))
        if id not in self._messages and role is Role.ASSISTANT and (usage or model):
            builder.begin_call(ModelCall(None, model or "unknown", usage))
            self._replying = id
        elif id == self._replying and usage:
            builder.revise_call(usage=usage)
        known = self._messages.setdefault(id, [])
        before = {part.identity for part in known}
        new = [part for part in _parts_of(role, message) if part.identity not in before]
        known += new
        for part in self._unseen(new):
            if part.kind is Kind.TOOL_RESULT:  # a call bears the time at which it ended
                builder.note_time(next(reversed(as_objects(message.get("toolCalls"))), {}).get("timestamp"))
            is_reply = id == self._replying and part.role is Role.ASSISTANT
            (builder.add_reply if is_reply else builder.add)([part])
        if not builder.facts.folder:
            builder.learn(folder=as_name(next(filter(None, (self._folder(p, known) for p in new)), None)))

    def _unseen(self, found: Iterable[Part]) -> list[Part]:
        fresh = []
        for part in found:
            if part.identity not in self._paired:
                fresh.append(part)
            if part.kind in _PAIRED:
                self._paired.add(part.identity)
        return fresh

    def _keep(self, ids: list[str]) -> None:
        order, ids = list(self._messages), [id for id in ids if id in self._messages]
        if ids != order:
            self._messages, self._paired, self._replying = {id: self._messages[id] for id in ids}, set(), None
            kept = self._unseen(part for found in self._messages.values() for part in found)
            self._builder.restart(kept, compacted=ids != order[: len(ids)] and len(ids) < len(order))

    def _folder(self, part: Part, others: list[Part]) -> str | None:
        """The project's folder, if this part shows it. A copy names it only by a hash, or in passing."""
        if part.role is Role.SYSTEM:
            return next(stated_folders(self._builder.parts(), PROFILE), None)
        call = next((each for each in others if each.call_id == part.call_id and each.arguments), None)
        given = as_text(as_object(call.arguments).get("file_path"))[:500] if call else ""
        for end in _SEPARATOR.finditer(given):
            folder = given[: end.start()]
            if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == self._project_hash:
                return folder
        if call and call.tool in _WRITING_TOOLS and given and (written := _WRITTEN_FILE.match(part.text)):
            end_of_folder = written[1].replace("\\", "/").rfind("/" + given.replace("\\", "/"))
            return written[1][:end_of_folder] if end_of_folder > 0 else None
        return None


def _parts_of(role: Role, message: Json) -> list[Part]:
    thoughts = "\n\n".join(
        f"**{as_text(each.get('subject'))}**\n{as_text(each.get('description'))}"
        for each in as_objects(message.get("thoughts"))
    )
    calls = as_objects(message.get("toolCalls"))
    said = _elements(message.get("content"))
    said += [{"functionCall": {name: call.get(name) for name in ("id", "name", "args")}} for call in calls]
    answers = [element for call in calls for element in _elements(call.get("result"))]
    sent = gemini.message_parts(
        {"role": "user" if role is Role.USER else "model", "parts": [*map(_as_sent, said)]}
    )
    if role is Role.USER and _is_expanded_command(message):
        sent = [replace(part, kind=Kind.REMINDER) if part.kind is Kind.MESSAGE else part for part in sent]
    return [
        *([parts.thinking_part(thoughts, "", {"text": thoughts, "thought": True})] if thoughts else []),
        *sent,
        *(gemini.element_part(Role.USER, _as_sent(each)) for each in answers if "functionResponse" in each),
    ]


def _is_expanded_command(message: Json) -> bool:
    """Whether a slash command was typed (`displayContent`) and something else was sent."""
    typed, sent = (
        "".join(as_text(each.get("text")) for each in _elements(message.get(name)))
        for name in ("displayContent", "content")
    )
    return typed.startswith("/") and not sent.startswith(typed.split()[0])


def _elements(content: Any) -> list[Json]:
    pieces = content if isinstance(content, list) else [content]
    return as_objects([{"text": piece} if isinstance(piece, str) else piece for piece in pieces if piece])


def _as_sent(element: Json) -> Json:
    """An element as it was sent, without the tool's name that the chat puts before a call's id."""
    for name in ("functionCall", "functionResponse"):
        if (function := as_object(element.get(name))) and (id := as_text(function.get("id"))):
            return element | {name: function | {"id": id.removeprefix(f"{function.get('name')}__")}}
    return element


def _usage(tokens: Json) -> Usage | None:
    return gemini.read_usage({sent: tokens.get(logged) for logged, sent in _USAGE_FIELDS.items()})


def _ids(value: Any) -> dict[str, None]:
    return dict.fromkeys(map(as_text, value)) if isinstance(value, list) else {}


def _project_root(path: Path) -> str | None:
    for chats in (folder for folder in path.parents[:2] if folder.name == "chats"):
        with suppress(OSError):  # earlier versions keep none
            return chats.with_name(".project_root").read_text("utf-8", "replace").strip()
    return None


def _places(projects: Iterable[Path]) -> list[SearchPath]:
    folder = HOME.path() / "tmp"
    patterns = ("chats/*.json", "chats/*.jsonl", "chats/*/*.jsonl")
    return [SearchPath(folder, pattern, others="^(?!.*/chats/)") for pattern in patterns]


FORMAT = TranscriptFormat(PROFILE, recognises, GeminiCliReader, _places)
