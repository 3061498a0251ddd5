"""Rebuilds one session's context from a log of additions, as the deltas that the wire would give."""

import time
from collections.abc import Iterable
from datetime import UTC, tzinfo
from typing import Any

from msgspec.structs import replace

from anna_tui.context.cache_life import usual_cache_seconds
from anna_tui.model.allowances import Reading
from anna_tui.model.parts import KeyedPart, Kind, Part
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Purpose, SideCall, Usage
from anna_tui.transcripts.call_ids import CallIds
from anna_tui.transcripts.format import File
from anna_tui.transcripts.times import parse_time
from anna_tui.wire.keys import Numbering


class SessionBuilder:
    def __init__(self, facts: SessionFacts, file: File) -> None:
        self.facts = facts
        self.context: list[KeyedPart] = []
        self.call: ModelCall | None = None
        """The latest call. It stays open to changes until the next one begins."""
        self.is_copying = False
        """The records that come now are another session's history."""
        self._file = file
        self._at = self._call_at = file.modified
        self._opened: float | None = None
        """The time of its first record. What is dated earlier was copied."""
        self._is_older = False
        self._has_called = False
        self._parts_sent = 0
        self._ids = CallIds()
        self._called_at: dict[str | None, float] = {}
        self._numbering = Numbering()
        self._reply = range(0)
        self._reported = 0
        """How much of `context` the deltas so far have described."""
        self._deltas: list[ContextDelta] = []
        self._readings: list[Reading] = []
        self._side_calls: list[SideCall] = []
        self._changed = False
        self._compacted = False

    def note_time(self, timestamp: Any, zone: tzinfo | None = UTC) -> None:
        """Moves the time on to a record's. After the first call it never goes back, as clocks can."""
        if (at := parse_time(timestamp, zone)) is not None:
            self._at = max(at, self._at) if self._has_called and self._opened is not None else at
            self._opened = at if self._opened is None else self._opened
            self._is_older = at < self._opened
        elif timestamp and "time" not in self._file.warnings:
            self._file.warnings["time"] = (
                f"{self._file.path} has times that are not clear, such as {str(timestamp)[:40]!r}."
                " The nearest known time stands in for them. Write them as 2026-12-31T23:59:00Z."
            )

    @property
    def at(self) -> float:
        return self._at

    def age(self) -> float:
        """The seconds since its latest record."""
        return time.time() - self._at

    def tick(self) -> None:
        """Moves the time on a little, so that a log without times keeps its order in memory."""
        self._at += 0.001

    def learn(self, **facts: Any) -> None:
        known = {name: fact for name, fact in facts.items() if fact and fact != getattr(self.facts, name)}
        if known:
            self.facts, self._changed = replace(self.facts, **known), True

    def note_reading(self, reading: Reading) -> None:
        self._readings.append(reading)
        self._changed = True

    def bill_compaction(self, model: str, usage: Usage) -> None:
        """Notes the call that wrote a summary."""
        self.bill(Purpose.COMPACTION, model, usage)

    def bill(self, purpose: Purpose, model: str, usage: Usage) -> None:
        """Notes a call that was no turn."""
        self._side_calls.append(SideCall(self._at, purpose, model, usual_cache_seconds(model), usage))
        self._changed = True

    def add(self, parts: Iterable[Part]) -> None:
        added = [self._numbering.add(self._timed(part)) for part in parts]
        self.context += added
        self._parts_sent += len(added)
        self._changed = True

    def begin_call(self, call: ModelCall) -> None:
        self._report_call()
        self.call = replace(call, compacted=self._compacted, is_copied=self.is_copying or self._is_older)
        self._has_called = True
        self._ids.begin(self._parts_sent)
        self._call_at, self._compacted, self._changed = self._at, False, True
        self._reply = range(len(self.context), len(self.context))

    def revise_call(self, **fields: Any) -> None:
        if self.call:
            self.call, self._changed = replace(self.call, **fields), True

    def cancel_call(self) -> None:
        """Makes no turn of the open call. What was logged as its reply stays in the context."""
        self._compacted |= bool(self.call and self.call.compacted)
        self.call = None

    def add_reply(self, parts: Iterable[Part]) -> None:
        """Adds to the open call's reply, ahead of any results: requests keep the whole reply together."""
        added, end = [self._numbering.add(part) for part in parts], self._reply.stop
        self.context[end:end] = added
        if self._opened is not None:
            self._called_at |= {each.part.call_id: self._at for each in added if each.part.call_id}
        self._reply = range(self._reply.start, end + len(added))
        self._reported, self._changed = min(self._reported, end), True

    @property
    def reply(self) -> list[Part]:
        entries = self.context[self._reply.start : self._reply.stop] if self.call else []
        return [entry.part for entry in entries]

    @property
    def since_reply(self) -> list[Part]:
        return [entry.part for entry in self.context[self._reply.stop :]]

    def rewind(self, length: int) -> None:
        self._report_call()
        self.call = None
        if len(self.context) > max(length, self._reported):  # no request held it, and it is still kept
            self._report_view()
        self._numbering.remove(self.context[length:])
        del self.context[length:]
        self._reported, self._changed = min(self._reported, length), True

    def restart(self, parts: Iterable[Part], compacted: bool = False) -> None:
        parts = list(parts)
        self.rewind(0)
        self.add(parts)
        self._compacted |= compacted

    def parts(self) -> list[Part]:
        return [entry.part for entry in self.context]

    def drain(self, *, settle: bool, call_is_known: bool = True) -> list[ContextDelta]:
        """The finished deltas. With `settle`, also the open call and whatever follows it."""
        if settle and self._changed and (self.context or self.call):
            if call_is_known:
                self._report_call()
            self._report_view()
            self._changed = False
        deltas, self._deltas = self._deltas, []
        if deltas and self._readings:
            deltas[-1], self._readings = replace(deltas[-1], readings=tuple(self._readings)), []
        if deltas and self._side_calls:
            deltas[-1], self._side_calls = replace(deltas[-1], side_calls=tuple(self._side_calls)), []
        return deltas

    def _timed(self, part: Part) -> Part:
        if part.kind is Kind.TOOL_RESULT and part.call_id in self._called_at:
            seconds = round(self._at - self._called_at.pop(part.call_id), 3)
            return replace(part, seconds=seconds) if seconds and part.seconds is None else part
        return part

    def _report_view(self) -> None:
        added = tuple(self.context[self._reported :])
        self._deltas.append(ContextDelta(self.facts, self._at, self._reported, added))
        self._reported = len(self.context)

    def _report_call(self) -> None:
        if self.call:
            start, stop = self._reply.start, self._reply.stop
            keep = min(self._reported, start)
            sent, reply = tuple(self.context[keep:start]), tuple(self.context[start:stop])
            call = self._ids.told_apart(self.call, reply)
            self._deltas.append(ContextDelta(self.facts, self._call_at, keep, sent, reply, call))
            self._reported = stop
