"""Codex's rollouts: `sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl`."""

from collections.abc import Iterable
from pathlib import Path

from anna_tui.agents.codex import HOME, PROFILE
from anna_tui.jsonio import Json, as_count, as_name, as_object, as_objects, as_text, object_in, value_at
from anna_tui.model.money import AUTOMATIC_CACHE_SECONDS
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, Extras, ModelCall, Usage
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.codex_edits import AppliedPatches
from anna_tui.transcripts.codex_history import FOLDERS, earlier_records
from anna_tui.transcripts.codex_limits import LimitsReader
from anna_tui.transcripts.folders import unpacked
from anna_tui.transcripts.format import File, SearchPath, TranscriptFormat, is_misspelled
from anna_tui.wire import parts
from anna_tui.wire.providers import openai_responses
from anna_tui.wire.usage import tier_of, with_extras

_UUID_LENGTH = 36
_NEXT_RECORD_SECONDS = 30
_REPLAY_GAP_SECONDS = 1
_NEVER_SENT = ("ghost_snapshot", "other")
_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cached_input_tokens",
    "cache_write_input_tokens",
    "reasoning_output_tokens",
)
_OWN_TYPES = ("session_meta", "response_item", "turn_context", "event_msg")


def recognises(record: Json) -> bool:
    return record.get("type") in _OWN_TYPES or ("payload" in record and _is_mistyped(record))


class CodexReader:
    def __init__(self, file: File) -> None:
        fallback_id = as_name(unpacked(file.path).stem[-_UUID_LENGTH:]) or "rollout"
        self._builder = SessionBuilder(SessionFacts(fallback_id, PROFILE.name, "openai"), file)
        self._file = file
        self._limits = LimitsReader()
        self._introduced = False
        self._instructions: list[Part] = []
        self._own_from = 0
        """The ordinal of its first own record. A sub-agent's file begins with its parent's history."""
        self._total: Json = {}
        self._output: list[Json] = []
        self._replying = False
        self._usage_leads: bool | None = None
        """Whether a call's usage is logged before its output, as in early versions."""
        self._in_task = False
        self._in_replay = False
        """A fork or a sub-agent can open with its origin's records, written in one burst under new times."""
        self._tier: str | None = None
        self._last_response: Json = {}
        """The latest record of a response's usage. A compaction's is logged in no other way."""
        self._patches = AppliedPatches()

    def feed(self, record: Json) -> None:
        if record.get("type") == "session_meta" and not self._introduced:
            self._introduce(as_object(record.get("payload")))
            for earlier, is_copy in earlier_records(self._file, record):
                self._read(earlier, is_copy)
        self._read(record)

    def _read(self, record: Json, is_copy: bool = False) -> None:
        payload = as_object(record.get("payload"))
        inherited = as_count(record.get("ordinal")) < self._own_from
        self._note_time(record, payload)
        self._builder.is_copying = is_copy or self._in_replay
        if reading := self._limits.read(record, inherited or self._builder.is_copying):
            self._builder.note_reading(reading)
        match record.get("type"):
            case "turn_context":
                self._builder.learn(model=as_name(payload.get("model")))
                self._note_tier(payload)
            case "token_usage_record":
                self._last_response = payload
            case "response_item" if payload.get("type") not in _NEVER_SENT:
                self._item(payload, inherited)
            case "compacted":
                usage = self._take_summary_call(payload)
                if usage and not inherited:
                    self._builder.bill_compaction(self._builder.facts.model or "unknown", usage)
                self._compact(payload)
            case "event_msg" if not inherited:
                self._event(payload)
            case shape if _is_mistyped(record):
                self._file.warn_of_unknown("type", shape)

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        # A call's id is only certain once its usage and its output are both in.
        call = self._builder.call
        # Until the next record, a written summary looks like any other reply without a tool call.
        may_be_summary = self._in_task and not any(part.call_id for part in self._builder.reply)
        may_be_summary &= self._builder.age() < _NEXT_RECORD_SECONDS  # or else the file simply ends here
        is_unfinished = self._usage_leads and all(part.kind is Kind.THINKING for part in self._builder.reply)
        is_known = bool(call and call.usage and self._output) and not (may_be_summary or is_unfinished)
        return self._builder.drain(settle=settle, call_is_known=is_known)

    def _note_time(self, record: Json, payload: Json) -> None:
        builder, before = self._builder, self._builder.at
        builder.note_time(record.get("timestamp"))
        if record.get("type") == "session_meta" and not builder.call:
            has_origin = bool(payload.get("forked_from_id") or builder.facts.parent_id)
            self._in_replay = (has_origin and not self._own_from) or payload.get("id") != builder.facts.id
        elif builder.at - before >= _REPLAY_GAP_SECONDS:
            self._in_replay = False

    def _note_tier(self, settings: Json) -> None:
        if "service_tier" in settings:
            self._tier = tier_of(settings["service_tier"])

    def _introduce(self, meta: Json) -> None:
        spawner = value_at(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
        self._builder.learn(
            id=as_name(meta.get("id")),
            parent_id=as_name(meta.get("parent_thread_id") or spawner),
            folder=as_name(meta.get("cwd")),
            branch=as_name(value_at(meta, "git", "branch")),
            is_headless=meta.get("source") == "exec" or meta.get("originator") == "codex_exec",
        )
        self._introduced = True
        self._own_from = as_count(meta.get("subagent_history_start_ordinal"))
        self._instructions = openai_responses.instruction_parts(value_at(meta, "base_instructions", "text"))
        self._builder.add(self._instructions)

    def _item(self, item: Json, inherited: bool) -> None:
        builder = self._builder
        if not (found := [*map(self._patches.attached_to, openai_responses.item_parts(_as_sent(item)))]):
            return
        if self._instructions and found[0].identity == self._instructions[0].identity:
            # Current versions send the instructions as an item, so the header's copy is not a second one.
            builder.restart(builder.parts()[len(self._instructions) :])
            self._instructions = []
        if found[0].role is not Role.ASSISTANT or inherited:
            self._replying &= found[0].kind is Kind.TOOL_RESULT
            builder.add(found)
            return
        if not self._replying:
            self._begin_call()
        self._output.append(item)
        builder.add_reply(found)
        builder.revise_call(message_id=openai_responses.message_id(self._output))

    def _begin_call(self) -> None:
        self._drop_unbilled_call()
        model = self._builder.facts.model or "unknown"
        self._builder.begin_call(ModelCall(None, model, None, cache_seconds=AUTOMATIC_CACHE_SECONDS))
        self._output, self._replying = [], True

    def _drop_unbilled_call(self) -> None:
        """Cancels the open call if it has no usage, which means that it was interrupted."""
        if self._builder.call and not self._builder.call.usage:
            self._builder.cancel_call()

    def _event(self, event: Json) -> None:
        self._patches.note_event(event)
        info = as_object(event.get("info"))
        self._builder.learn(window=as_count((info or event).get("model_context_window")))
        if event.get("type") in ("task_started", "task_complete", "turn_aborted"):
            self._in_task = event["type"] == "task_started"
            self._builder.revise_call()  # it may have been held back
        elif event.get("type") == "thread_settings_applied":
            self._note_tier(as_object(event.get("thread_settings")))
        elif event.get("type") == "thread_rolled_back":
            self._roll_back(as_count(event.get("num_turns")))
        elif event.get("type") == "token_count" and info:
            total, usage = as_object(info.get("total_token_usage")), self._usage(info.get("last_token_usage"))
            if usage and (total != self._total or not total):  # the same count is often logged again
                self._bill(usage)
            self._total = total

    def _bill(self, usage: Usage) -> None:
        call = self._builder.call
        if self._usage_leads is None:
            self._usage_leads = call is None
        if not call or call.usage:
            self._begin_call()
        searches = openai_responses.searches_in(self._output)
        self._builder.revise_call(usage=with_extras(usage, web_searches=searches))
        self._replying = self._usage_leads

    def _roll_back(self, prompts: int) -> None:
        starts = [index for index, part in enumerate(self._builder.parts()) if _is_prompt(part)]
        if prompts and starts:
            self._drop_unbilled_call()
            self._builder.rewind(starts[-min(prompts, len(starts))])
            self._replying = False

    def _take_summary_call(self, compacted: Json) -> Usage | None:
        """The usage of the call that wrote a summary. If that is the open call, it is made no turn."""
        builder, response = self._builder, self._last_response
        is_named = response.get("response_id", "") == compacted.get("compaction_response_id")
        named = self._usage(response.get("usage")) if is_named else None
        logged = builder.call and builder.call.usage
        answer = [part.text.strip() for part in builder.reply if part.kind is Kind.MESSAGE]
        wrote_it = answer and answer[-1] and as_text(compacted.get("message")).rstrip().endswith(answer[-1])
        if wrote_it or (named and named == logged):
            builder.cancel_call()
            named = logged or named
        # Another thread's is billed with the turns that were copied from it, or not at all.
        is_own = response.get("thread_id") in (None, builder.facts.id)
        return named if is_own or (builder.is_copying and logged) else None

    def _usage(self, reported: object) -> Usage | None:
        prompt, output, read, written, reasoning = (as_count(as_object(reported).get(n)) for n in _COUNTS)
        return Usage(prompt, output, read, written, reasoning, Extras(self._tier)) if prompt else None

    def _compact(self, payload: Json) -> None:
        builder, summary = self._builder, as_text(payload.get("message"))
        self._drop_unbilled_call()
        items = as_objects(payload.get("replacement_history"))
        history = [part for item in items for part in openai_responses.item_parts(item)]
        if not history:
            history = [*filter(_is_prompt, builder.parts())]
            history.append(parts.text_part(Role.USER, summary, {"message": summary}, Kind.SUMMARY))
        builder.restart(self._instructions + history, compacted=True)
        self._replying = False


def _is_mistyped(record: Json) -> bool:
    shape, payload = as_text(record.get("type")), as_object(record.get("payload"))
    is_message = "role" in payload and "content" in payload and shape not in _OWN_TYPES
    return is_message or is_misspelled(shape, (*_OWN_TYPES, "compacted"))


def _as_sent(item: Json) -> Json:
    """An item as it was sent. Some versions log a command's result as JSON, and send plain text."""
    logged = object_in(item.get("output"))
    metadata = as_object(logged.get("metadata"))
    if "exit_code" not in metadata or not isinstance(logged.get("output"), str):
        return item
    status = f"Exit code: {metadata['exit_code']}\nWall time: {metadata.get('duration_seconds')} seconds"
    return item | {"output": f"{status}\nOutput:\n{logged['output']}"}


def _is_prompt(part: Part) -> bool:
    return part.kind is Kind.MESSAGE and part.role is Role.USER


def _places(projects: Iterable[Path]) -> list[SearchPath]:
    return [SearchPath(HOME.path() / name, "*.jsonl") for name in FOLDERS]


FORMAT = TranscriptFormat(PROFILE, recognises, CodexReader, _places, compaction_mark=b'"type":"compacted"')
