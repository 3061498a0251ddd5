"""Applies a session's directives to a request before it is forwarded. It has to be quick."""

from collections.abc import Hashable

from cachetools import Cache
from msgspec.structs import replace

from anna_tui.context.cache_life import cache_life
from anna_tui.errors import AnnaError
from anna_tui.jsonio import Unreadable
from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import latest
from anna_tui.model.turns import Purpose
from anna_tui.service.live.compaction import Compaction, CompactionDetector
from anna_tui.service.live.exchange import Incoming, Outgoing, Pending, Rewritten
from anna_tui.service.live.fallbacks import keep_accepted
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.sessions import LiveSession
from anna_tui.service.live.steering_state import flattened_rewrites, load_state, rewritten
from anna_tui.service.steering.suspensions import suspend_unsendable
from anna_tui.service.workspace import Workspace
from anna_tui.steering.plan import SteeringState, TurnInfo, advance, in_doubt, pending_rewrites
from anna_tui.steering.rewrites import RequestIndex, unfit_directives
from anna_tui.steering.thinking_blocks import thinking_rewrites
from anna_tui.store import blocks, rewrites, sessions, turns
from anna_tui.store.directives import Marker
from anna_tui.wire.prompt_cache import cache_seconds
from anna_tui.wire.recent import request_cache
from anna_tui.wire.request import Request
from anna_tui.wire.rewrite import Written

_USUAL_TOKENS_PER_CHARACTER = 0.3
_SIDE_CALL_REFUSED = (
    "The provider refused a summary or side request with anna's changes. That one went through without"
    " some of them."
)


def _size_of(last_turn: tuple[RequestIndex, Written]) -> int:
    return sum(map(len, last_turn[0].request.fields.values()))


class Steering:
    def __init__(self, workspace: Workspace, queue: RecordingQueue, compactions: CompactionDetector) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._queue = queue
        self._compactions = compactions
        self._last_turns: Cache[Hashable, tuple[RequestIndex, Written]] = request_cache(_size_of)
        """By session. Whole requests are bounded by their bytes, and so are no part of a `LiveSession`."""

    async def steer(
        self, outgoing: Outgoing, session: LiveSession, marker: Marker, compaction: Compaction | None
    ) -> Outgoing:
        """The request with its rewrite, if it needs one. Whatever is new in that is stored first.

        `compaction` is None if it has yet to be looked for.
        """
        if not (state := session.state) or session.marker != marker:
            state = await load_state(self._workspace, session.id)
            session.marker, session.state = marker, state
        if not outgoing.identity or (state.is_empty and not outgoing.briefs):
            return outgoing
        incoming = outgoing.incoming
        if incoming.request.held_by_server:
            if state.has_only_briefs:  # which the provider holds as well
                return outgoing
            raise AnnaError("the provider holds this session's history, so anna cannot see or change it")
        if incoming.purpose is not Purpose.TURN:
            return await self._steer_side_call(outgoing, session, state)
        compaction = compaction or self._compactions.detect(incoming, outgoing.identity, session)
        return await self._steer_turn(outgoing, session, state, compaction)

    async def note_accepted(self, outgoing: Outgoing, session: LiveSession) -> None:
        """Makes an accepted try the session's history, and posts a notice of what it gave up."""
        pending, fallback = outgoing.pending, outgoing.fallback
        if not pending or (not fallback and all(each.accepted for each in pending.state.rewrites)):
            return
        if (purpose := outgoing.incoming.purpose) is Purpose.TURN:  # any other call leaves no history to keep
            for notice in await keep_accepted(self._workspace, session.id, outgoing, pending.state):
                self._queue.post_notice(notice, session.id)
            # At once, so that the last good rewrite in memory is this one.
            session.marker, session.state = None, await load_state(self._workspace, session.id)
        elif purpose is not Purpose.COUNT and fallback and (fallback.drops_pending or fallback.withdrawn):
            self._queue.post_notice(_SIDE_CALL_REFUSED, session.id)

    async def _steer_side_call(
        self, outgoing: Outgoing, session: LiveSession, state: SteeringState
    ) -> Outgoing:
        incoming, flattened = outgoing.incoming, []
        if incoming.purpose is Purpose.COMPACTION:
            self._compactions.note_summary_request(incoming, session)
        if incoming.caller.profile.flattens_history and (state.changes or state.rewrites):
            last, _ = self._last_turns.get(session.id, (None, {}))
            flattened = await flattened_rewrites(self._workspace, session.id, incoming.request, last)
        if incoming.purpose is Purpose.SIDE and not flattened:
            return with_last_rewrite(outgoing, session)
        # A summary should not be made of what was just dropped, nor a count include it.
        indexed = RequestIndex.of(incoming.request)
        state = replace(state, rewrites=state.rewrites + pending_rewrites(indexed, state) + flattened)
        return replace(outgoing, rewritten=rewritten(indexed, state, is_turn=False), pending=Pending(state))

    async def _steer_turn(
        self, outgoing: Outgoing, session: LiveSession, state: SteeringState, compaction: Compaction
    ) -> Outgoing:
        request = outgoing.incoming.request
        last, written = self._last_turns.pop(session.id, (None, {}))
        indexed = last.moved_to(request) if last else RequestIndex.of(request)
        self._last_turns[session.id] = indexed, written
        if state.has_only_briefs and not outgoing.briefs and not outgoing.incoming.caller.compacted:
            # Most requests of most sessions: nothing can be new, so the store is not asked.
            sent = rewritten(indexed, state, is_turn=True, written=written)
            return replace(outgoing, rewritten=sent, pending=Pending(state))
        turn = await self._turn_info(outgoing, session, compaction, in_doubt(indexed, state))
        plan = advance(indexed, state, turn)
        sent = rewritten(indexed, plan.state, is_turn=True, changed=plan.changed, written=written)
        if plan.ended or plan.insertions or plan.rewrites:
            if sent and not _is_intact(outgoing.incoming, sent):
                raise AnnaError("the rewritten request did not pass anna's own check")
            async with self._database.transaction():
                await rewrites.end_insertions(self._database, session.id, plan.ended)
                await rewrites.add_insertions(self._database, session.id, plan.insertions, outgoing.at)
                await rewrites.add(self._database, session.id, plan.rewrites, outgoing.at)
            session.marker, session.state = None, plan.state
        session.cached_until = outgoing.at + cache_life(request.model, cache_seconds(request)).most
        if ids := [*state.unsendable, *unfit_directives(indexed, state.changes, latest(state.rewrites))]:
            await suspend_unsendable(self._workspace, session.id, ids)
        return replace(outgoing, rewritten=sent, pending=Pending(plan.state, plan.insertions))

    async def _turn_info(
        self, outgoing: Outgoing, session: LiveSession, compaction: Compaction, doubtful_keys: set[str]
    ) -> TurnInfo:
        database = self._database
        is_cold = outgoing.at >= session.cached_until and outgoing.at >= (
            await turns.cache_expiry(database, session.id) or 0
        )
        # No tokenizer runs in a request's path, so distance is measured at the session's own density.
        density = await sessions.density(database, session.id) or _USUAL_TOKENS_PER_CHARACTER
        if unknown := doubtful_keys - session.answered_keys:
            history = await turns.of_session(database, session.id)
            numbers = await blocks.numbers_by_key(database, session.id, unknown)
            session.answered_keys |= {
                key for key, number in numbers.items() if any(number in turn.context for turn in history)
            }
        return TurnInfo(
            outgoing.incoming.caller.compacted,
            compaction.new_summary,
            answered=session.answered_keys,
            cache_is_cold=is_cold,
            repeat_after_characters=self._workspace.config.repeat_pins_after_tokens
            / min(max(density, 0.15), 0.6),
            briefs=[brief.text for brief in outgoing.briefs],
        )


def with_last_rewrite(outgoing: Outgoing, session: LiveSession) -> Outgoing:
    """The request with what the provider has accepted so far. It works from memory, without the store."""
    if not session.state:
        return outgoing
    incoming = outgoing.incoming
    indexed = RequestIndex.of(incoming.request)
    accepted = [rewrite for rewrite in session.state.rewrites if rewrite.accepted]
    state = replace(session.state, rewrites=accepted + thinking_rewrites(indexed, latest(accepted)))
    sent = rewritten(indexed, state, is_turn=incoming.purpose is Purpose.TURN)
    return replace(outgoing, rewritten=sent, pending=Pending(state))


def _is_intact(incoming: Incoming, sent: Rewritten) -> bool:
    """Whether every call and result is still where it was, whatever else the rewrite does."""
    try:
        read = incoming.reader.read(incoming.request.format, sent.body, will_continue=False)
    except Unreadable:
        return False
    return _tool_use(read) == _tool_use(incoming.request)


def _tool_use(request: Request) -> list[tuple[Kind, str | None]]:
    kinds = (Kind.TOOL_CALL, Kind.TOOL_RESULT)
    return [(part.kind, part.call_id) for part in request.parts if part.kind in kinds]
