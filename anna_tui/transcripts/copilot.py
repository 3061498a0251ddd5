"""Copilot CLI's transcripts: `session-state/<session>/events.jsonl`, which holds its sub-agents too."""

from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path

from msgspec.structs import replace

from anna_tui.agents.copilot import EVENTS, HOME, INTERRUPTED, PROFILE, SESSIONS
from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text, value_at
from anna_tui.model.limits import Trigger
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Purpose, Usage
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.copilot_truncation import truncated
from anna_tui.transcripts.format import File, SearchPath, TranscriptFormat, is_misspelled, provider_of
from anna_tui.transcripts.times import parse_time
from anna_tui.wire import parts
from anna_tui.wire.callers import subagent_id

_CONVERSATION = ("user.message", "assistant.message", "tool.execution_complete")
_OTHER_FILES = r"^/\.|^/[^/]+/(?!events\.)"


def recognises(record: Json) -> bool:
    return record.get("type") in ("session.start", *_CONVERSATION) and isinstance(record.get("data"), dict)


class CopilotReader:
    """Sorts events into the main conversation and those of its sub-agents."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._session_id = as_name(file.path.parent.name) or "transcript"
        self._started = 0.0
        """When the session began. A fork's file goes on with the older events of its origin."""
        self._conversations: dict[str | None, _Conversation] = {}

    def feed(self, record: Json) -> None:
        shape, data = as_text(record.get("type")), as_object(record.get("data"))
        at = parse_time(record.get("timestamp"))
        if shape == "session.start" and not self._conversations:
            self._session_id, self._started = as_name(data.get("sessionId")) or self._session_id, at or 0
        elif shape not in _Conversation.EVENTS and _holds_words(data) and is_misspelled(shape, _CONVERSATION):
            self._file.warn_of_unknown("type", shape)
        agent = as_name(record.get("agentId") or data.get("parentToolCallId"))
        is_copied = at is not None and at < self._started
        if shape in _Conversation.EVENTS and not (agent and is_copied):  # that sub-agent is the origin's
            conversation = self._conversation(agent, as_name(data.get("parentId")))
            conversation.builder.note_time(record.get("timestamp"))
            conversation.builder.is_copying = is_copied
            _Conversation.EVENTS[shape](conversation, data)

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        return [delta for each in self._conversations.values() for delta in each.builder.drain(settle=settle)]

    def _conversation(self, agent: str | None, parent: str | None = None) -> "_Conversation":
        if agent not in self._conversations:
            facts = SessionFacts(self._session_id, PROFILE.name, "openai")
            if agent:
                above = self._conversation(parent if parent in self._conversations else None).builder.facts
                id = subagent_id(self._session_id, agent)
                facts = replace(facts, id=id, parent_id=above.id, folder=above.folder, branch=above.branch)
            self._conversations[agent] = _Conversation(SessionBuilder(facts, self._file))
        return self._conversations[agent]


class _Conversation:
    def __init__(self, builder: SessionBuilder) -> None:
        self.builder = builder
        self._system: list[Part] = []
        self._receipt: Json = {}
        """The usage of a call whose reply has yet to come."""
        self._open: dict[str, str] = {}
        """The calls without a result: the provider's id for each of the transcript's."""
        self._users_commands: dict[str, str] = {}
        """The `!` commands that are running, by their ids."""
        self._summarised: int | None = None
        """How many parts a compaction that is under way will replace."""
        self._skill = ""

    def _start(self, data: Json) -> None:
        context, facts = as_object(data.get("context")), self.builder.facts
        self.builder.learn(
            folder=facts.folder or as_name(context.get("cwd")), branch=as_name(context.get("branch"))
        )
        self._change_model({"newModel": data.get("selectedModel") or data.get("model")})

    def _change_model(self, data: Json) -> None:
        if model := as_name(data.get("newModel")):
            self.builder.learn(model=model, provider=provider_of(model))

    def _instruct(self, data: Json) -> None:
        """The system prompt is logged after the prompt that it is first sent with."""
        builder, text = self.builder, as_text(data.get("content"))
        system = parts.content_parts(Role.SYSTEM, text, Kind.SYSTEM)
        if data.get("role") == "developer":
            builder.add(system)
        elif system != self._system:
            builder.restart(system + self._history())
            builder.learn(is_headless="running in non-interactive mode" in text[:300])
            self._system = system

    def _prompt(self, data: Json) -> None:
        self.builder.add(parts.logged_result(id, INTERRUPTED, failed=True) for id in self._open.values())
        self._open.clear()
        said = parts.content_parts(Role.USER, as_text(data.get("transformedContent") or data.get("content")))
        is_typed = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
        is_task = bool(self.builder.facts.parent_id) and as_text(data.get("source")).startswith("agent-")
        self.builder.add(said if is_typed or is_task else parts.as_kind(Kind.REMINDER, said))

    def _remind(self, data: Json) -> None:
        self.builder.add(parts.content_parts(Role.USER, as_text(data.get("content")), Kind.REMINDER))

    def _load_skill(self, data: Json) -> None:
        self._skill = as_text(data.get("content"))

    def _give_skill(self, data: Json) -> None:
        self._remind({"content": as_text(data.get("prefix")) + self._skill + as_text(data.get("suffix"))})

    def _note_usage(self, data: Json) -> None:
        receipt, builder = as_object(data.get("usage")), self.builder
        purpose = as_text(receipt.get("interactionType")).removeprefix("conversation-")
        if purpose in ("", "user", "agent", "subagent"):
            self._receipt = receipt
            builder.learn(window=as_count(receipt.get("maxPromptTokens")))
        elif purpose != "compaction":  # whose own event has its usage
            self._bill(Purpose.SIDE, receipt)

    def _reply(self, data: Json) -> None:
        builder, calls = self.builder, as_objects(data.get("toolRequests"))
        said = parts.content_parts(Role.ASSISTANT, as_text(data.get("content")))
        reply = [*_thinking(data), *said, *map(self._call, calls)]
        if calls and all("type" not in call for call in calls) and not self._is_from_model(data):
            builder.add(reply)  # Copilot itself reads the output of a command that has ended
            return
        if not (data.get("chunkIndex") and builder.call):
            receipt, self._receipt = self._receipt, {}
            self._change_model({"newModel": data.get("model") or receipt.get("model")})
            model = builder.facts.model or "unknown"
            builder.begin_call(ModelCall(as_name(data.get("apiCallId")), model, _usage(receipt)))
        builder.add_reply(reply)

    def _is_from_model(self, data: Json) -> bool:
        return bool(self._receipt or {"apiCallId", "model"} & data.keys())

    def _call(self, request: Json) -> Part:
        own, tool, given = as_text(request.get("toolCallId")), request.get("name"), request.get("arguments")
        id = self._open[own] = own.removeprefix("custom_") if request.get("type") == "custom" else own
        return parts.logged_call(id, tool, given)

    def _begin_users_command(self, data: Json) -> None:
        self._users_commands[as_text(data.get("toolCallId"))] = as_text(
            value_at(data, "arguments", "command")
        )

    def _finish_call(self, data: Json) -> None:
        own, failed = as_text(data.get("toolCallId")), data.get("success") is False
        output = as_text(value_at(data, "result", "content") or value_at(data, "error", "message"))
        if id := self._open.pop(own, None):
            self.builder.add([parts.logged_result(id, output, failed=failed)])
        elif command := self._users_commands.pop(own, None):
            self._remind({"content": _users_command(command, output, failed=failed)})

    def _truncate(self, data: Json) -> None:
        history = self._history()
        cut = truncated(history, as_count(data.get("messagesRemovedDuringTruncation")))
        if self._summarised is not None:
            self._summarised -= len(cut.intersection(range(self._summarised)))
        self.builder.restart([*self._system, *(part for at, part in enumerate(history) if at not in cut)])

    def _begin_compaction(self, data: Json) -> None:
        self._summarised = len(self._history())

    def _compact(self, data: Json) -> None:
        """A summary is written in the background. What has been said meanwhile stays, after it."""
        self._bill(Purpose.COMPACTION, as_object(data.get("compactionTokensUsed")))
        summary = parts.content_parts(Role.USER, as_text(data.get("summaryContent")), Kind.SUMMARY)
        since = [] if self._summarised is None else self._history()[self._summarised :]
        self._summarised = None
        if data.get("success") and summary:
            kept = dropwhile(lambda part: part.kind is Kind.TOOL_RESULT, since)
            self.builder.restart([*self._system, *summary, *kept], compacted=True)
            if trigger := data.get("trigger"):
                self.builder.learn(trigger=Trigger(trigger != "manual"))

    def _clear(self, data: Json) -> None:
        self.builder.restart(self._system)
        self._open.clear()

    def _bill(self, purpose: Purpose, receipt: Json) -> None:
        if (usage := _usage(receipt)) and not self.builder.is_copying:
            self.builder.bill(
                purpose, as_name(receipt.get("model")) or self.builder.facts.model or "unknown", usage
            )

    def _history(self) -> list[Part]:
        return self.builder.parts()[len(self._system) :]

    EVENTS = {  # noqa: RUF012
        "session.start": _start,
        "session.resume": _start,
        "subagent.started": _start,
        "session.model_change": _change_model,
        "system.message": _instruct,
        "user.message": _prompt,
        "system.notification": _remind,
        "skill.context_delivered": _remind,
        "skill.invoked": _load_skill,
        "skill.context_delivered_ref": _give_skill,
        "session.usage_record": _note_usage,
        "assistant.message": _reply,
        "tool.user_requested": _begin_users_command,
        "tool.execution_complete": _finish_call,
        "session.truncation": _truncate,
        "session.compaction_start": _begin_compaction,
        "session.compaction_complete": _compact,
        "session.context_cleared": _clear,
    }


def _holds_words(data: Json) -> bool:
    return "content" in data or "result" in data


def _thinking(message: Json) -> list[Part]:
    """Its reasoning. The opaque text is Anthropic's signature, or else the id of OpenAI's sealed item."""
    text, opaque, sealed = (
        as_text(message.get(name)) for name in ("reasoningText", "reasoningOpaque", "encryptedContent")
    )
    raw, item_id = {"type": "reasoning", "text": text}, as_name(opaque) if sealed else None
    return [parts.thinking_part(text, sealed or opaque, raw, item_id)] if text or opaque else []


def _users_command(command: str, output: str, *, failed: bool) -> str:
    """As the model is told of it, so that the wire and the transcript give the same block."""
    ending = "non-zero exit code" if failed else "exit code 0"
    return (
        "<user_shell_command_output>\n"
        f"The user executed a shell command directly in their terminal ({ending})."
        f"\n\nCommand:\n{command}\n\nOutput:\n{output}\n</user_shell_command_output>"
    )


def _usage(receipt: Json) -> Usage | None:
    """A call's usage. Whatever the provider, its input includes the cache."""
    prompt, output, read, written, reasoning = (
        as_count(receipt.get(f"{name}Tokens"))
        for name in ("input", "output", "cacheRead", "cacheWrite", "reasoning")
    )
    return Usage(prompt, output, read, written, reasoning or None) if prompt else None


def _places(projects: Iterable[Path]) -> list[SearchPath]:
    return [SearchPath(HOME.path() / SESSIONS, EVENTS, _OTHER_FILES)]


FORMAT = TranscriptFormat(
    PROFILE, recognises, CopilotReader, _places, compaction_mark=b'"type":"session.compaction_start"'
)
