"""Stores steps. Live traffic and transcripts both come through here."""

import asyncio
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.context.calibration import Calibration
from anna_tui.model.parts import KeyedPart
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.sessions import Session
from anna_tui.model.turns import ContextDelta, ModelCall, Purpose, Source, Turn
from anna_tui.service.recording.block_ids import unused_ids
from anna_tui.service.recording.blocks import Prepared, exposures_of, model_of, prepare
from anna_tui.service.recording.privacy import is_wanted, keeps_text, without_text
from anna_tui.service.recording.session_buffer import SessionBuffer
from anna_tui.service.recording.session_row import updated_session
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, delivery, sessions, turns, word_index
from anna_tui.store.history import metadata
from anna_tui.wire.parts import unseen_part
from anna_tui.wire.prompt_cache import SHORT_CACHE_SECONDS

_LEDGERS_KEPT = 40
_INDEX_ARREARS = 100  # texts from elsewhere that each write also indexes
_NOT_IN_TRANSCRIPT = KeyedPart(
    "unseen#1",
    unseen_part(
        "Not in transcript: tokens that the provider counted and the transcript does not show, such as the"
        " system prompt and the tool definitions. Run the agent through anna to see them."
    ),
)

_Preparations = dict[tuple[str, str], Prepared]


class _Place(Struct, frozen=True):
    """Where a source stands in a session."""

    view: BlockRanges = BlockRanges()
    message_id: str | None = None


class Recorder:
    """For one source of steps: a proxy, or one transcript file."""

    def __init__(self, workspace: Workspace, source: Source, *, outlives_proxy: bool = False) -> None:
        """If it `outlives_proxy`, it pays no heed to the lease that a dead one has left on a session."""
        self._workspace = workspace
        self._database = workspace.database
        self._source = source
        self._outlives_proxy = outlives_proxy
        self._places: dict[str, _Place] = {}
        self._ledgers: dict[str, tuple[int | None, SessionBuffer]] = {}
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
                self._ledgers.pop(session_id, None)  # it may hold what was rolled back
                raise

    def _with_unseen(self, step: ContextDelta) -> ContextDelta:
        if self._source is Source.WIRE:
            return step
        if step.keep:
            return replace(step, keep=step.keep + 1)
        return replace(step, sent=(_NOT_IN_TRANSCRIPT, *step.sent))

    async def _record(self, session_id: str, steps: list[ContextDelta]) -> None:
        async with self._database.transaction(write=False):
            session, ledger = await self._load(session_id)
        if not await self._admit(steps[0], session):
            return
        prepared = await asyncio.to_thread(self._prepare, steps, ledger, {})
        async with self._database.transaction():
            session, current = await self._load(session_id)
            if current is not ledger:  # another process wrote in between
                if not await self._admit(steps[0], session):
                    return
                ledger, prepared = current, self._prepare(steps, current, prepared)
            head, place = await self._apply(steps, ledger, prepared, live=await self._is_proxied(session))
            changes = ledger.take_changes()
            title = session.title if session else None
            session = await updated_session(self._workspace, session, steps, ledger, head)
            if not keeps_text(self._workspace):
                session = replace(session, title=title)
            await sessions.save(self._database, session)
            if steps[-1].session.is_headless:
                await metadata.note_headless(self._database, session_id)
            await blocks.add(self._database, changes.blocks)
            await word_index.extend(self._database, len(changes.blocks) + _INDEX_ARREARS)
            await blocks.resize(self._database, changes.resized.values())
            for turn in changes.discarded:
                await turns.remove(self._database, session_id, turn.message_id)
                call = ModelCall(turn.message_id, turn.model, turn.usage, cache_seconds=turn.cache_seconds)
                await turns.add_side_call(self._database, session_id, turn.at, Purpose.DISCARDED, call)
            await turns.save(self._database, session_id, changes.turns.values())
        self._places[session_id], self._ledgers[session_id] = place, (session.revision, ledger)

    async def _admit(self, first: ContextDelta, stored: Session | None) -> bool:
        """Later steps, and a sub-agent's, may not tell the folder for which a session was left out."""
        facts = first.session
        if not stored and self.left_out & {facts.id, facts.parent_id}:
            self.left_out.add(facts.id)
        elif await is_wanted(self._workspace, first, stored):
            self.left_out.discard(facts.id)
        else:
            self.left_out.add(facts.id)
            if not stored:
                await turns.remove_side_calls(self._database, facts.id)
        return facts.id not in self.left_out

    async def _is_proxied(self, session: Session | None) -> bool:
        if not session or not session.live or self._outlives_proxy:
            return False
        return not await delivery.is_unproxied(self._database, session.id, self._workspace.clock())

    async def _load(self, session_id: str) -> tuple[Session | None, SessionBuffer]:
        session = await sessions.get(self._database, session_id, self._workspace.clock())
        revision = session.revision if session else None
        cached = self._ledgers.pop(session_id, None)
        if not cached or cached[0] != revision:
            ledger = SessionBuffer(
                session_id,
                await blocks.of_session(self._database, session_id),
                await turns.of_session(self._database, session_id),
                await turns.side_call_ids(self._database, session_id)
                if self._source is Source.TRANSCRIPT
                else set(),
            )
            cached = revision, ledger
        self._ledgers[session_id] = cached
        if len(self._ledgers) > _LEDGERS_KEPT:
            del self._ledgers[next(iter(self._ledgers))]
        return session, cached[1]

    def _prepare(
        self, steps: list[ContextDelta], ledger: SessionBuffer, prepared: _Preparations
    ) -> _Preparations:
        exposures = exposures_of(ledger.blocks.values())
        for step in steps:
            model = model_of(step) or (ledger.last.model if ledger.last else "")
            for occurrence in self._lacking(step, ledger):
                if (name := (occurrence.key, occurrence.part.digest)) not in prepared:
                    ready = prepare(occurrence.part, model, step.session.folder, exposures=exposures)
                    is_kept = keeps_text(self._workspace)
                    prepared[name] = ready if is_kept else without_text(ready, occurrence.part)
        return prepared

    def _lacking(self, step: ContextDelta, ledger: SessionBuffer) -> Iterator[KeyedPart]:
        return (each for each in (*step.sent, *step.reply) if ledger.lacks(each, self._source))

    async def _apply(
        self, steps: list[ContextDelta], ledger: SessionBuffer, prepared: _Preparations, live: bool
    ) -> tuple[BlockRanges | None, _Place]:
        """Returns the session's new head, if it has one, and where the source now stands."""
        ids = await unused_ids(
            self._database, ledger.session_id, {key for key, _ in prepared if not ledger.knows(key)}
        )
        models = {step.call.model for step in steps if step.call}
        calibrations = {model: await turns.calibration(self._database, model) for model in models}
        head, place = None, self._places.get(ledger.session_id, _Place())
        for step in steps:
            for occurrence in self._lacking(step, ledger):
                ready = prepared[occurrence.key, occurrence.part.digest]
                ledger.add_block(ids.pop(occurrence.key, None), occurrence, ready, step.at)
            place = self._advance(step, ledger, place, calibrations)
            is_ahead = _is_ahead(step, place, ledger.last)
            if self._source is Source.WIRE or (is_ahead and not live):
                head = place.view
            elif is_ahead:
                self.has_deferred = True
        for model, calibration in calibrations.items():
            await turns.save_calibration(self._database, model, calibration)
        return head, place

    def _advance(
        self, step: ContextDelta, ledger: SessionBuffer, place: _Place, calibrations: dict[str, Calibration]
    ) -> _Place:
        if self._source is Source.WIRE and ledger.last:  # any number of proxies may serve one session
            place = _Place(ledger.last.after, ledger.last.message_id)
        kept = place.view.first(step.keep)
        # A request that continues a server's history sends its tools again, and they are there already.
        context = kept.plus(BlockRanges().plus(ledger.numbers(step.sent)).without(kept))
        reply = BlockRanges().plus(ledger.numbers(step.reply))
        if not (call := step.call):
            return _Place(context, place.message_id)
        before = ledger.turns.get(place.message_id or "")
        inherited = before.cache_seconds if before else SHORT_CACHE_SECONDS
        removed_size, removed_tokens = ledger.removed_by(call.rewrites, calibrations[call.model])
        seen = Turn(
            number=0,
            message_id=ledger.message_id(call, context, reply, self._source),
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
        )
        turn, learned = ledger.add_turn(seen, before, calibrations[call.model])
        if not call.is_abridged:
            calibrations[call.model] = learned
        return _Place(seen.after, turn.message_id if turn else None)


def _is_ahead(step: ContextDelta, place: _Place, last: Turn | None) -> bool:
    """Whether a transcript's step tells of a later context than anything on record."""
    if not last:
        return True
    return last.source is Source.TRANSCRIPT and (step.at >= last.at or place.message_id == last.message_id)
