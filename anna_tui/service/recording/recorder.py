"""Stores steps. Live traffic and transcripts both come through here."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.context.cache_life import usual_cache_seconds
from anna_tui.context.calibration import Calibration
from anna_tui.errors import StoreError
from anna_tui.machine.price_list import window_of
from anna_tui.model.parts import KeyedPart, Kind
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.sessions import Session
from anna_tui.model.turns import ContextDelta, ModelCall, Purpose, Source, Turn
from anna_tui.service.recording.amendments import amend
from anna_tui.service.recording.block_ids import unused_ids
from anna_tui.service.recording.blocks import Prepared, model_of, prepare, without_text
from anna_tui.service.recording.calls import EarlierCalls
from anna_tui.service.recording.privacy import is_wanted, keeps_text
from anna_tui.service.recording.session_buffer import SessionBuffer
from anna_tui.service.recording.session_row import updated_session
from anna_tui.service.recording.unnamed_calls import UnnamedCalls, adopt_imported
from anna_tui.service.workspace import Workspace
from anna_tui.store import allowances, blocks, delivery, sessions, turns, word_index
from anna_tui.store.history import metadata
from anna_tui.wire.parts import unseen_part

_BUFFERS_KEPT = 40
_LONGEST_WAIT = 100  # blocks between a call and its result
_EXTRA_TO_INDEX = 100  # texts from elsewhere that each write also indexes
_NOT_IN_TRANSCRIPT = KeyedPart(
    "unseen#1",
    unseen_part(
        "Not in transcript: tokens that the provider counted and the transcript does not show, such as the"
        " system prompt and the tool definitions. Run the agent through anna to see them."
    ),
)

_Preparations = dict[tuple[str, str], Prepared]


class _SourcePosition(Struct, frozen=True):
    """Where a source stands in a session."""

    view: BlockRanges = BlockRanges()
    message_id: str | None = None


class Recorder:
    """Stores the steps of one source: a proxy, or one transcript file."""

    def __init__(
        self, workspace: Workspace, source: Source, *, outlives_proxy: bool = False, indexes: bool = True
    ) -> None:
        """If it `outlives_proxy`, it pays no heed to the lease that a dead one has left on a session.

        Unless it `indexes`, its caller adds the texts to the index of words.
        """
        self._workspace = workspace
        self._database = workspace.database
        self._source = source
        self._outlives_proxy, self._indexes = outlives_proxy, indexes
        self._positions: dict[str, _SourcePosition] = {}
        self._unnamed_calls: dict[str, UnnamedCalls] = {}
        self._buffers: LRUCache[str, tuple[int | None, SessionBuffer]] = LRUCache(_BUFFERS_KEPT)
        self.left_out: set[str] = set()
        """The sessions that it was given and did not record, since they are excluded or forgotten."""
        self.has_deferred = False
        """A transcript was ahead of a session that counts as live, whose context it left to the wire."""

    async def record(self, steps: Sequence[ContextDelta]) -> None:
        await self._workspace.refresh_settings()
        by_session: dict[str, list[ContextDelta]] = {}
        for step in steps:
            by_session.setdefault(step.session.id, []).append(self._with_unseen(step))
        for session_id, its_steps in by_session.items():
            try:
                await self._record(session_id, its_steps)
            except BaseException:
                self._buffers.pop(session_id, None)  # it may hold what was rolled back
                raise

    def _with_unseen(self, step: ContextDelta) -> ContextDelta:
        if self._source is Source.WIRE:
            return step
        if step.keep:
            return replace(step, keep=step.keep + 1)
        return replace(step, sent=(_NOT_IN_TRANSCRIPT, *step.sent))

    async def _record(self, session_id: str, given: list[ContextDelta]) -> None:
        async with self._database.transaction(write=False):
            session, buffer = await self._load(session_id)
            calls = await self._earlier_calls(buffer, given[0].session.agent)
        if not await self._should_record(given[0], session):
            return
        steps = self._with_calls_matched(given, session, buffer)
        prepared = await asyncio.to_thread(self._prepare, steps, buffer, calls, {})
        async with self._database.transaction():
            session, current = await self._load(session_id)
            if current is not buffer:  # another process wrote in between
                if not await self._should_record(steps[0], session):
                    return
                calls = await self._earlier_calls(current, steps[0].session.agent)
                steps = self._with_calls_matched(given, session, current)
                buffer, prepared = current, self._prepare(steps, current, calls, prepared)
            if session and self._source is Source.TRANSCRIPT and keeps_text(self._workspace):
                session = await amend(self._database, session, steps, buffer, calls)
            head, position = await self._apply(steps, buffer, prepared, live=await self._is_proxied(session))
            changes = buffer.take_changes()
            title = session.title if session else None
            session = await updated_session(self._workspace, session, steps, buffer, head, self._source)
            if not keeps_text(self._workspace):
                session = replace(session, title=title)
            await sessions.save(self._database, session)
            if steps[-1].session.is_headless:
                await metadata.note_headless(self._database, session_id)
            await blocks.rekey(self._database, changes.rekeyed)
            await blocks.add(self._database, changes.blocks)
            if self._indexes:
                await word_index.extend(self._database, len(changes.blocks) + _EXTRA_TO_INDEX)
            await blocks.resize(self._database, changes.resized.values())
            for turn in changes.discarded:
                await turns.remove(self._database, session_id, turn.message_id)
                call = ModelCall(turn.message_id, turn.model, turn.usage, cache_seconds=turn.cache_seconds)
                await turns.add_side_call(self._database, session_id, turn.at, Purpose.DISCARDED, call)
            await turns.save(self._database, session_id, changes.turns.values())
            for side in (side for step in steps for side in step.side_calls):
                await turns.add_logged_side_call(self._database, session_id, side)
            await allowances.add(self._database, session_id, (r for step in steps for r in step.readings))
        self._buffers[session_id] = session.revision, buffer
        if self._source is Source.TRANSCRIPT:  # a request brings its whole context
            self._positions[session_id] = position

    def _with_calls_matched(
        self, steps: list[ContextDelta], session: Session | None, buffer: SessionBuffer
    ) -> list[ContextDelta]:
        if self._source is Source.TRANSCRIPT:
            return self._unnamed_calls.setdefault(buffer.session_id, UnnamedCalls()).matched(steps, buffer)
        if session and profile_of(session.agent).withholds_call_ids:
            return [adopt_imported(step, session.head, buffer) for step in steps]
        return steps

    async def _should_record(self, first: ContextDelta, stored: Session | None) -> bool:
        """Whether to record a session. A refusal is remembered, since later steps may name no folder."""
        facts = first.session
        if not stored and self.left_out & {facts.id, facts.parent_id}:
            self.left_out.add(facts.id)
        elif await is_wanted(self._workspace, first, stored):
            self.left_out.discard(facts.id)
        else:
            self.left_out.add(facts.id)
            if not stored:
                await turns.remove_side_calls(self._database, facts.id)
                await allowances.remove(self._database, facts.id)
        return facts.id not in self.left_out

    async def _is_proxied(self, session: Session | None) -> bool:
        if not session or not session.live or self._outlives_proxy:
            return False
        return not await delivery.is_unproxied(self._database, session.id, self._workspace.clock())

    async def _load(self, session_id: str) -> tuple[Session | None, SessionBuffer]:
        session = await sessions.get(self._database, session_id, self._workspace.clock())
        revision = session.revision if session else None
        cached = self._buffers.pop(session_id, None)
        if not cached or cached[0] != revision:
            buffer = SessionBuffer(
                session_id,
                await blocks.of_session(self._database, session_id),
                await turns.of_session(self._database, session_id),
                await turns.side_call_ids(self._database, session_id)
                if self._source is Source.TRANSCRIPT
                else set(),
            )
            cached = revision, buffer
        self._buffers[session_id] = cached
        return session, cached[1]

    async def _earlier_calls(self, buffer: SessionBuffer, agent: str) -> EarlierCalls:
        calls, stored = EarlierCalls(agent), buffer.blocks.values()
        answered = {block.call_id for block in stored if block.kind is Kind.TOOL_RESULT}
        for block in stored:
            content = None
            is_recent = block.number >= len(stored) - _LONGEST_WAIT
            if block.kind is Kind.TOOL_CALL and is_recent and block.call_id not in answered:
                with suppress(StoreError):  # a damaged text must not stop the recording
                    content = await blocks.content(self._database, block)
            calls.note(block, block.features, content)
        return calls

    def _prepare(
        self, steps: list[ContextDelta], buffer: SessionBuffer, calls: EarlierCalls, prepared: _Preparations
    ) -> _Preparations:
        for step in steps:
            model = model_of(step) or (buffer.last.model if buffer.last else "")
            window_of(model)  # the first look at the price list is too slow for under the lock
            for keyed in self._lacking(step, buffer):
                if (name := (keyed.key, keyed.part.digest)) not in prepared:
                    ready = prepare(keyed.part, model, step.session.folder, calls=calls)
                    is_kept = keeps_text(self._workspace)
                    prepared[name] = ready if is_kept else without_text(ready, keyed.part)
        return prepared

    def _lacking(self, step: ContextDelta, buffer: SessionBuffer) -> Iterator[KeyedPart]:
        return (each for each in (*step.sent, *step.reply) if buffer.lacks(each, self._source))

    async def _apply(
        self, steps: list[ContextDelta], buffer: SessionBuffer, prepared: _Preparations, live: bool
    ) -> tuple[BlockRanges | None, _SourcePosition]:
        """Returns the session's new head, if it has one, and where the source now stands."""
        ids = await unused_ids(
            self._database, buffer.session_id, {key for key, _ in prepared if not buffer.knows(key)}
        )
        models = {step.call.model for step in steps if step.call}
        calibrations = {model: await turns.calibration(self._database, model) for model in models}
        head, position = None, self._positions.get(buffer.session_id, _SourcePosition())
        for step in steps:
            if self._source is Source.WIRE and buffer.has_turn_of(step):
                continue
            for keyed in self._lacking(step, buffer):
                ready = prepared[keyed.key, keyed.part.digest]
                buffer.add_block(ids.pop(keyed.key, None), keyed, ready, step.at)
            position = self._advance(step, buffer, position, calibrations)
            is_ahead = _is_ahead(step, position, buffer.last)
            if self._source is Source.WIRE or (is_ahead and not live):
                head = position.view
            elif is_ahead:
                self.has_deferred = True
        for model, calibration in calibrations.items():
            await turns.save_calibration(self._database, model, calibration)
        return head, position

    def _advance(
        self,
        step: ContextDelta,
        buffer: SessionBuffer,
        position: _SourcePosition,
        calibrations: dict[str, Calibration],
    ) -> _SourcePosition:
        if self._source is Source.WIRE and buffer.last:  # any number of proxies may serve one session
            position = _SourcePosition(buffer.last.after, buffer.last.message_id)
        kept = position.view.first(step.keep)
        # A request that continues a server's history sends its tools again, and they are there already.
        context = kept.plus(BlockRanges().plus(buffer.numbers(step.sent)).without(kept))
        reply = BlockRanges().plus(buffer.numbers(step.reply))
        if not (call := step.call):
            return _SourcePosition(context, position.message_id)
        before = buffer.turns.get(position.message_id or "")
        inherited = usual_cache_seconds(call.model)
        if before and usual_cache_seconds(before.model) == inherited:  # not from another provider's model
            inherited = before.cache_seconds
        removed_size, removed_tokens = buffer.removed_by(call.rewrites, calibrations[call.model])
        seen = Turn(
            number=0,
            message_id=buffer.message_id(call, context, reply, self._source),
            at=step.at,
            source=self._source,
            model=call.model,
            context=context,
            reply=reply,
            usage=call.usage,
            predicted_tokens=None,
            compacted=call.compacted,
            cache_seconds=inherited if call.cache_seconds is None else call.cache_seconds,
            spare_marker=call.spare_marker,
            removed_size=removed_size,
            removed_tokens=removed_tokens,
            is_copied=call.is_copied,
        )
        turn, learned = buffer.add_turn(seen, before, calibrations[call.model])
        if not call.is_abridged:
            calibrations[call.model] = learned
        return _SourcePosition(seen.after, turn.message_id if turn else None)


def _is_ahead(step: ContextDelta, position: _SourcePosition, last: Turn | None) -> bool:
    """Whether a transcript's step tells of a later context than anything on record."""
    if not last:
        return True
    return last.source is Source.TRANSCRIPT and (step.at >= last.at or position.message_id == last.message_id)
