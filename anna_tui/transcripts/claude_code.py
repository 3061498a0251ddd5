"""Claude Code's transcripts: `projects/<folder>/<session>.jsonl`, and its sub-agents' files beside it."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from anna_tui.agents.claude_code import HOME, PROFILE
from anna_tui.jsonio import Json, as_count, as_name, as_object, as_text, value_at
from anna_tui.model.limits import trigger_named
from anna_tui.model.money import LONG_CACHE_SECONDS, SHORT_CACHE_SECONDS
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall
from anna_tui.regexes import Regex
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.call_ids import continues
from anna_tui.transcripts.claude_attachments import attachment_parts, is_from_user
from anna_tui.transcripts.claude_limits import refusal_reading
from anna_tui.transcripts.claude_queue import MessageQueue
from anna_tui.transcripts.claude_retention import retention
from anna_tui.transcripts.folders import unpacked
from anna_tui.transcripts.format import File, SearchPath, TranscriptFormat
from anna_tui.wire.callers import subagent_id
from anna_tui.wire.parts import as_kind, definition_parts
from anna_tui.wire.providers import anthropic

_UUID = Regex(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TITLE_FIELDS = {"ai-title": "aiTitle", "custom-title": "customTitle"}
_OTHER_FILES = (
    r"/(?:(?:session-)?memory|tool-results|workflows)/"
    r"|(?:\.meta|/sessions-index|/bridge-pointer|/custom-title)\.json$|\.md$"
)
_NO_MODEL = "<synthetic>"  # of what the client writes in place of an answer
_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "snapshot"}
_WITH_MESSAGES = ("user", "assistant", "api-request-blob")  # the last repeats what a request held


def recognises(record: Json) -> bool:
    shape = as_text(record.get("type"))
    is_message = shape in ("user", "assistant") and "message" in record
    return is_message or (bool(shape) and _BOOKKEEPING.get(shape, "sessionId") in record)


class ClaudeCodeReader:
    """Sorts records into the main conversation and those of its sub-agents."""

    def __init__(self, file: File) -> None:
        name = unpacked(file.path).stem
        # A resumed session's file can begin with records that still bear the old session's id.
        self._session_id = name if _UUID.fullmatch(name) else None
        self._fallback_id = as_name(name) or "transcript"
        self._file = file
        self._conversations: dict[str | None, _Conversation] = {}
        self._agent_of: dict[str, str] = {}

    def feed(self, record: Json) -> None:
        self._session_id = self._session_id or as_name(record.get("sessionId"))
        if _is_mistyped(record):
            self._file.warn_of_unknown("type", record.get("type"))
        data = as_object(record.get("data"))
        if data.get("type") == "agent_progress":
            agent = as_name(data.get("agentId") or record.get("parentToolUseID"))
            self._conversation(agent or "subagent").feed(record | as_object(data.get("message")))
        if self._session_id or "message" in record:
            self._conversation(self._agent(record)).feed(record)

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        return [delta for each in self._conversations.values() for delta in each.builder.drain(settle=settle)]

    def _agent(self, record: Json) -> str | None:
        if "uuid" not in record and "message" not in record and len(self._conversations) == 1:
            return next(iter(self._conversations))  # bookkeeping belongs to the file's one conversation
        if not record.get("isSidechain"):
            return None
        uuid = as_name(record.get("uuid")) or "subagent"
        # Early versions give sub-agents no id. Each is a chain of its own, known by its first record.
        agent = as_name(record.get("agentId")) or self._agent_of.get(as_text(record.get("parentUuid")), uuid)
        self._agent_of[uuid] = agent
        return agent

    def _conversation(self, agent: str | None) -> "_Conversation":
        if agent not in self._conversations:
            main = self._session_id = self._session_id or self._fallback_id
            facts = SessionFacts(main, PROFILE.name, "anthropic")
            if agent:
                facts = replace(facts, id=subagent_id(main, agent), parent_id=main)
            self._conversations[agent] = _Conversation(SessionBuilder(facts, self._file))
        return self._conversations[agent]


class _Conversation:
    def __init__(self, builder: SessionBuilder) -> None:
        self.builder = builder
        self._preamble: list[Part] = []
        self._seen: set[str] = set()
        self._request_id = ""
        self._queue = MessageQueue()
        self._ends: dict[str, int] = {}
        """For each record since the last compaction, how much of the conversation there was after it."""
        self._parts_of: dict[str, list[Part]] = {}
        self._kept: list[Part] = []
        """What a compaction kept word for word. It follows the summary."""
        self._is_named = False
        """The user has given it a title, which the model's does not replace."""

    def feed(self, record: Json) -> None:
        builder, uuid, shape = self.builder, as_text(record.get("uuid")), as_text(record.get("type"))
        if uuid and uuid in self._seen:
            return
        builder.note_time(record.get("timestamp"))
        self._queue.follow(record)
        folder = builder.facts.folder or as_name(record.get("cwd"))
        builder.learn(folder=folder, is_headless=record.get("entrypoint") == "sdk-cli")
        if (branch := as_name(record.get("gitBranch"))) != "HEAD":  # which it writes for none
            builder.learn(branch=branch)
        parts: list[Part] = []
        if shape == "assistant" and value_at(record, "message", "model") == _NO_MODEL:
            said = anthropic.read_body(as_object(record.get("message"))).parts
            if reading := refusal_reading(record, said[0].text if said else ""):
                builder.note_reading(reading)
        elif shape == "assistant":
            builder.is_copying = _is_copied(record, builder.facts.parent_id or builder.facts.id)
            parts = self._reply(as_object(record.get("message")), as_text(record.get("requestId")))
        elif shape == "user":
            parts = self._prompt(record)
        elif shape == "attachment":
            parts = self._attachment(record)
        elif shape == "api-request-shape":
            self._set_preamble(as_object(record.get("shape")))
        elif record.get("subtype") == "compact_boundary":
            self._compact(as_object(record.get("compactMetadata")))
        elif shape in _TITLE_FIELDS and not (self._is_named and shape == "ai-title"):
            self._is_named = shape == "custom-title"
            builder.learn(title=as_name(record.get(_TITLE_FIELDS[shape])))
        if uuid:
            self._seen.add(uuid)
            self._ends[uuid] = len(builder.context) - len(self._preamble)
            self._parts_of[uuid] = parts

    def _reply(self, message: Json, request_id: str) -> list[Part]:
        builder, model = self.builder, as_name(message.get("model")) or "unknown"
        reply = anthropic.read_body(message)
        request_ids, self._request_id = (self._request_id, request_id), request_id
        if builder.call and continues(builder.call, reply, request_ids, builder.since_reply):
            builder.revise_call(usage=reply.usage or builder.call.usage)
        else:
            builder.add(self._queue.take())
            builder.begin_call(
                ModelCall(reply.message_id, model, reply.usage, cache_seconds=_cache_seconds(message))
            )
        builder.add_reply(reply.parts)
        return list(reply.parts)

    def _prompt(self, record: Json) -> list[Part]:
        parts = anthropic.message_parts(as_object(record.get("message")))
        if record.get("isCompactSummary"):
            parts = as_kind(Kind.SUMMARY, parts)
        elif record.get("isMeta"):
            parts = as_kind(Kind.REMINDER, parts)
        elif parts and _is_prompt(parts[0]):
            self._queue.note_prompt()
            self._rewind_to(as_text(record.get("parentUuid")))
            parts = parts if is_from_user(record) else as_kind(Kind.REMINDER, parts)
        self.builder.add(parts)
        if record.get("isCompactSummary"):
            self.builder.add(self._kept)
            self._kept = []
        return parts

    def _rewind_to(self, parent: str) -> None:
        """Rewinds if a prompt replaces a prompt. Hooks and parallel calls fork the chain too, and do not."""
        if parent in self._ends:
            end = len(self._preamble) + self._ends[parent]
            if end < len(self.builder.context) and _is_prompt(self.builder.context[end].part):
                self.builder.rewind(end)

    def _attachment(self, record: Json) -> list[Part]:
        if value_at(record, "attachment", "type") == "thinking_stripped":
            self.builder.restart(part for part in self.builder.parts() if part.kind is not Kind.THINKING)
            self._ends.clear()
        if value_at(record, "attachment", "type") == "queued_command":
            self._queue.take()  # this version logs them after all
        parts = attachment_parts(record)
        self.builder.add(parts)
        return parts

    def _set_preamble(self, shape: Json) -> None:
        tools = definition_parts(shape.get("tools"))
        preamble = tools + anthropic.system_parts(shape.get("system"))
        if tools and preamble != self._preamble:  # a shape without tools is a side request's
            self.builder.restart(preamble + self.builder.parts()[len(self._preamble) :])
            self._preamble = preamble

    def _compact(self, metadata: Json) -> None:
        uuids = value_at(metadata, "preservedMessages", "uuids")
        if not isinstance(uuids, list):
            segment, order = as_object(metadata.get("preservedSegment")), list(self._parts_of)
            head, tail = segment.get("headUuid"), segment.get("tailUuid")
            uuids = (
                order[order.index(head) : order.index(tail) + 1] if head in order and tail in order else []
            )
        self._parts_of = {uuid: self._parts_of.get(uuid, []) for uuid in map(as_text, uuids)}
        self._kept = [part for parts in self._parts_of.values() for part in parts]
        self._ends.clear()
        self.builder.restart(self._preamble, compacted=True)
        self.builder.learn(
            trigger=trigger_named(metadata.get("trigger"), as_count(metadata.get("preTokens")))
        )


def _is_copied(record: Json, session_id: str) -> bool:
    makers = (record.get(name) for name in ("sessionId", "requestSessionId"))
    return "forkedFrom" in record or any(maker and maker != session_id for maker in makers)


def _is_mistyped(record: Json) -> bool:
    if "attachment" in record:
        return record.get("type") != "attachment"
    return record.get("type") not in _WITH_MESSAGES and "content" in as_object(record.get("message"))


def _cache_seconds(message: Json) -> int | None:
    """The cache's lifetime, which shows only in what a call wrote to it."""
    if value_at(message, "usage", "cache_creation", "ephemeral_1h_input_tokens"):
        return LONG_CACHE_SECONDS
    return SHORT_CACHE_SECONDS if value_at(message, "usage", "cache_creation_input_tokens") else None


def _is_prompt(part: Part) -> bool:
    return part.role is Role.USER and part.kind is not Kind.TOOL_RESULT


def _places(projects: Iterable[Path]) -> list[SearchPath]:
    return [SearchPath(HOME.path() / "projects", "*.jsonl", _OTHER_FILES)]


FORMAT = TranscriptFormat(
    PROFILE,
    recognises,
    ClaudeCodeReader,
    _places,
    compaction_mark=b'"subtype":"compact_boundary"',
    retention=retention,
)
