"""pi's transcripts: `sessions/--<folder>--/<time>_<session>.jsonl`.

A file is a tree of entries, and the context is the path from the latest entry to the root.
"""

from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from operator import is_
from pathlib import Path

from msgspec import Struct

from anna_tui.agents.pi import HOME, PROFILE
from anna_tui.jsonio import Json, as_count, as_name, as_object, as_text, object_in, value_at
from anna_tui.model.money import LONG_CACHE_SECONDS
from anna_tui.model.parts import Part
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Purpose
from anna_tui.paths import from_environment
from anna_tui.transcripts import pi_messages as messages
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.folders import unpacked
from anna_tui.transcripts.format import File, SearchPath, TranscriptFormat, is_misspelled, provider_of
from anna_tui.wire.authorship import with_untyped_marked

_IN_CONTEXT = ("message", "custom_message", "branch_summary", "compaction", "context_edit")
_SUMMARIES = ("compaction", "branch_summary")


def recognises(record: Json) -> bool:
    is_header = record.get("type") == "session" and "id" in record and "cwd" in record
    return is_header or (record.get("type") == "message" and "parentId" in record and "message" in record)


class _Entry(Struct, frozen=True):
    parent: "_Entry | None"
    record: Json
    message: Json
    parts: list[Part]

    @property
    def id(self) -> str:
        return as_text(self.record.get("id"))

    @property
    def type(self) -> str:
        return as_text(self.record.get("type"))


class PiReader:
    def __init__(self, file: File) -> None:
        self._file = file
        named = as_name(unpacked(file.path).stem.split("_", 1)[-1]) or "transcript"
        self._builder = SessionBuilder(SessionFacts(named, PROFILE.name, "openai"), file)
        self._entries: dict[str, _Entry] = {}
        self._in_order: list[_Entry] = []
        self._shown: list[Part] = []
        """The context. The builder has copies of some parts, so it cannot be asked which are the same."""
        self._untyped: set[str] = set()
        """The hashes of the prompts that extensions sent, as anna's own has noted them."""

    def feed(self, record: Json) -> None:
        builder, shape = self._builder, as_text(record.get("type"))
        if as_text(record.get("id")) in self._entries:
            return
        builder.note_time(record.get("timestamp"))
        if shape == "session":
            builder.learn(id=as_name(record.get("id")), folder=as_name(record.get("cwd")))
            return
        if shape == "session_info":
            builder.learn(title=as_name(record.get("name")))
        elif record.get("customType") == "anna-untyped":
            self._untyped.add(as_text(value_at(record, "data", "hash")))
        elif is_misspelled(shape, _IN_CONTEXT) and shape not in ("custom", "usage"):
            self._file.warn_of_unknown("type", shape)
        latest = self._in_order[-1] if self._in_order else None
        entry = self._entry(record, latest)
        if shape == "compaction":
            self._shown = self._context_at(entry)
            builder.restart(self._shown, compacted=True)
        elif shape == "context_edit" or entry.message.get("role") == "system":
            self._show(self._context_at(entry))
        else:
            if entry.parent is not latest:
                self._show(self._context_at(entry.parent))
            self._append(entry)
        self._bill_side_call(entry)

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        return self._builder.drain(settle=settle)

    def _entry(self, record: Json, latest: _Entry | None) -> _Entry:
        """Adds a record to the tree. Without a known parent, as in version 1, it follows the latest."""
        is_root = "parentId" in record and not record["parentId"]
        parent = None if is_root else self._entries.get(as_text(record.get("parentId")), latest)
        message, summary = as_object(record.get("message")), as_text(record.get("summary"))
        match record.get("type"):
            case "compaction":
                found = messages.compaction_parts(summary)
            case "branch_summary" if summary:
                found = messages.branch_summary_parts(summary)
            case "custom_message":
                found = messages.parts_of(message := record | {"role": "custom"})
            case "context_edit" if target := self._entries.get(as_text(record.get("targetId"))):
                new = record.get("replacement")
                content = as_object(new).get("content", new)
                found = [] if new is None else messages.parts_of(target.message | {"content": content})
            case _:
                found = with_untyped_marked(messages.parts_of(message), self._untyped)
                if message and message.get("role") not in messages.ROLES:
                    self._file.warn_of_unknown("role", message.get("role"))
        self._in_order.append(entry := _Entry(parent, record, message, found))
        if entry.id:
            self._entries[entry.id] = entry
        return entry

    def _append(self, entry: _Entry) -> None:
        builder, message = self._builder, entry.message
        self._shown += entry.parts
        if message.get("role") != "assistant" or messages.is_unfinished(message):
            builder.add(entry.parts)
            return
        model, usage = as_name(message.get("model")) or "unknown", messages.usage_in(message)
        lasts = LONG_CACHE_SECONDS if usage and usage.extras.long_write_tokens else None
        builder.learn(provider=provider_of(model), model=model)
        builder.begin_call(ModelCall(messages.reply_id(message), model, usage, cache_seconds=lasts))
        builder.add_reply(entry.parts)

    def _bill_side_call(self, entry: _Entry) -> None:
        """Bills a summary, a reply that was cut short, a tool's own call, or one that kept the cache warm."""
        billed = entry.message if entry.type == "message" else entry.record
        is_turn = billed.get("role") == "assistant" and not messages.is_unfinished(billed)
        if not is_turn and (usage := messages.usage_in(billed)):
            model = as_name(billed.get("model")) or self._builder.facts.model or "unknown"
            purpose = Purpose.COMPACTION if entry.type in _SUMMARIES else Purpose.SIDE
            self._builder.bill(purpose, model, usage)

    def _show(self, context: list[Part]) -> None:
        same = len([*takewhile(bool, map(is_, context, self._shown))])
        if same < len(self._shown):
            self._builder.rewind(same)
        self._builder.add(context[same:])
        self._shown = context

    def _context_at(self, leaf: _Entry | None) -> list[Part]:
        path = []
        while leaf:
            path.append(leaf)
            leaf = leaf.parent
        path.reverse()
        system: list[Json] = []
        for entry in path:
            if checkpoint := as_object(entry.record.get("systemMessage")):
                system = [checkpoint]
            elif entry.message.get("role") == "system":
                system.append(entry.message)
        kept = self._since_compaction(path)
        edits = {as_text(each.record.get("targetId")): each for each in kept if each.type == "context_edit"}
        said = (edits.get(each.id, each) for each in kept if each.type != "context_edit")
        return [*messages.preamble_of(system), *(part for each in said for part in each.parts)]

    def _since_compaction(self, path: list[_Entry]) -> list[_Entry]:
        """The latest compaction, what it has kept word for word, and what has followed."""
        at = max((index for index, each in enumerate(path) if each.type == "compaction"), default=None)
        if at is None:
            return path
        record = path[at].record
        first = self._entries.get(as_text(record.get("firstKeptEntryId")))
        if 0 < (line := as_count(record.get("firstKeptEntryIndex"))) <= len(self._in_order):
            first = self._in_order[line - 1]  # the first version counts lines, its header among them
        start = next((index for index, each in enumerate(path[:at]) if each is first), at)
        return [path[at], *(each for each in path[start:at] if each.type != "compaction"), *path[at + 1 :]]


def _places(projects: Iterable[Path]) -> list[SearchPath]:
    folders = [HOME.path() / "sessions", from_environment("PI_CODING_AGENT_SESSION_DIR")]
    chosen = _session_folder(HOME.path())
    folders.append(chosen if chosen and chosen.is_absolute() else None)
    folders += [each / own for each in projects if (own := _session_folder(each / ".pi") or chosen)]
    return [SearchPath(folder, "*.jsonl") for folder in folders if folder]


def _session_folder(settings_folder: Path) -> Path | None:
    with suppress(OSError, ValueError, RuntimeError):
        settings = object_in((settings_folder / "settings.json").read_text(encoding="utf-8-sig"))
        if folder := as_text(settings.get("sessionDir")):
            return Path(folder).expanduser()
    return None


FORMAT = TranscriptFormat(PROFILE, recognises, PiReader, _places, compaction_mark=b'{"type":"compaction"')
