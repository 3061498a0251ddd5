"""Applies a session's directives to a request before it is forwarded. It has to be quick."""

from collections.abc import Callable

from msgspec.structs import replace

from anna_tui.jsonio import Unreadable
from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import latest
from anna_tui.model.turns import Purpose
from anna_tui.service.live.exchange import Exchange, Rewritten
from anna_tui.service.live.fallbacks import keep_accepted
from anna_tui.service.live.session_id import is_opening
from anna_tui.service.live.steering_state import load_course, rewritten
from anna_tui.service.live.summaries import flattened_rewrites
from anna_tui.service.steering.suspensions import suspend_unsendable
from anna_tui.service.workspace import Workspace
from anna_tui.steering.insertions import summary_index
from anna_tui.steering.plan import RewritePlan, SteeringState, TurnInfo, advance, in_doubt, pending_rewrites
from anna_tui.steering.rewrites import RequestIndex, unfit_directives
from anna_tui.steering.thinking_blocks import thinking_rewrites
from anna_tui.store import blocks, directives, rewrites, sessions, turns
from anna_tui.store.directives import Marker
from anna_tui.wire.prompt_cache import cache_seconds
from anna_tui.wire.recent import Recent
from anna_tui.wire.request import Request, RequestReader
from anna_tui.wire.rewrite import Written

_USUAL_TOKENS_PER_CHARACTER = 0.3
_ASIDE_REFUSED = (
    "The provider refused a summary or side request with anna's changes. That one went through without"
    " some of them."
)


class CannotSteer(Exception):
    """The request goes out as it did before, and the user is told why."""


class Steering:
    def __init__(self, workspace: Workspace, reader: RequestReader, tell: Callable[[str, str], None]) -> None:
        self._tell = tell
        self._workspace = workspace
        self._database = workspace.database
        self._reader = reader
        self._courses: dict[str, tuple[Marker | None, SteeringState]] = {}
        self._cached_until: dict[str, float] = {}
        """Ahead of the store, which learns of a request only once it is answered."""
        self._last_turns: Recent[tuple[RequestIndex, Written]] = Recent()
        self._answered: dict[str, set[str]] = {}
        self._summarising: dict[str, str | None] = {}
        """For sessions whose last request asked for a summary, the digest of the summary that they had."""

    async def steer(self, session_id: str, marker: Marker, exchange: Exchange) -> None:
        """Sets the exchange's rewrite, if it needs one. Whatever is new in it is stored first."""
        if session_id not in self._courses or self._courses[session_id][0] != marker:
            self._courses[session_id] = marker, await load_course(self._workspace, session_id)
        course = self._courses[session_id][1]
        if course.is_empty and not exchange.briefs:
            return
        request = exchange.parsed(self._reader)
        if request.held_by_server:
            if course.has_only_briefs:  # which the provider holds as well
                return
            raise CannotSteer("the provider holds this session's history, so anna cannot see or change it")
        purpose = exchange.purpose(self._reader)
        if purpose is Purpose.TURN:
            last, written = self._last_turns.take(session_id) or (None, {})
            places = last.moved_to(request) if last else RequestIndex.of(request)
            self._last_turns.put(session_id, (places, written), sum(map(len, request.fields.values())))
            await self._advance(session_id, exchange, places, course, written)
            return
        if purpose is Purpose.COMPACTION:
            index = summary_index(request.parts, compacted=False)
            self._summarising[session_id] = None if index is None else request.parts[index].digest
        flattened = []
        if exchange.caller.profile.flattens_history and (course.wishes or course.rewrites):
            last, _ = self._last_turns.get(session_id) or (None, {})
            flattened = await flattened_rewrites(self._workspace, session_id, request, last)
        if purpose is Purpose.SIDE and not flattened:
            self.repeat_last_rewrite(exchange)
            return
        # A summary should not be made of what was just dropped, nor a count include it.
        places = RequestIndex.of(request)
        history = course.rewrites + pending_rewrites(places, course) + flattened
        exchange.course = replace(course, rewrites=history)
        exchange.rewritten = rewritten(places, exchange.course, is_turn=False)

    def repeat_last_rewrite(self, exchange: Exchange) -> None:
        """From memory, and only as far as the provider has accepted it."""
        if known := self._courses.get(exchange.session_id or ""):
            course, places = known[1], RequestIndex.of(exchange.parsed(self._reader))
            proven = [rewrite for rewrite in course.rewrites if rewrite.proven]
            exchange.course = replace(course, rewrites=proven + thinking_rewrites(places, latest(proven)))
            is_turn = exchange.purpose(self._reader) is Purpose.TURN
            exchange.rewritten = rewritten(places, exchange.course, is_turn=is_turn)

    async def settle(self, exchange: Exchange, course: SteeringState) -> None:
        """The provider has accepted a request that was written by that course, or by a fallback from it."""
        session_id, purpose, fallback = (
            exchange.session_id or "",
            exchange.purpose(self._reader),
            exchange.fallback,
        )
        if purpose is not Purpose.TURN:  # it leaves no history, so there is nothing to keep
            if fallback and (fallback.ends_trial or fallback.withdrawn) and purpose is not Purpose.COUNT:
                self._tell(_ASIDE_REFUSED, session_id)
        elif fallback or not all(rewrite.proven for rewrite in course.rewrites):
            for notice in await keep_accepted(self._workspace, exchange, course):
                self._tell(notice, session_id)
            # At once, so that the last good rewrite in memory is this one.
            self._courses[session_id] = None, await load_course(self._workspace, session_id)

    async def _advance(
        self,
        session_id: str,
        exchange: Exchange,
        places: RequestIndex,
        course: SteeringState,
        written: Written,
    ) -> None:
        if course.has_only_briefs and not exchange.briefs and not exchange.caller.compacted:
            # Most requests of most sessions: nothing can be new, so the store is not asked.
            exchange.course = course
            exchange.rewritten = rewritten(places, course, is_turn=True, written=written)
            return
        step = advance(places, course, await self._moment(session_id, exchange, places, course))
        outgoing = rewritten(places, step.course, is_turn=True, changed=step.changed, written=written)
        if step.ended or step.insertions or step.rewrites:
            self._check(places.request, outgoing)
            await self._store(session_id, course, step, exchange.at)
        exchange.course, exchange.added, exchange.rewritten = step.course, step.insertions, outgoing
        self._cached_until[session_id] = exchange.at + cache_seconds(places.request)
        if ids := [*course.unsendable, *unfit_directives(places, course.wishes, latest(course.rewrites))]:
            await suspend_unsendable(self._workspace, session_id, ids)

    async def _store(self, session_id: str, course: SteeringState, step: RewritePlan, at: float) -> None:
        """If it only adds text, and nothing else has changed meanwhile, the course needs no reloading."""
        database, (known, cached) = self._database, self._courses[session_id]
        async with database.transaction():
            before, _ = await directives.glance(database, session_id)
            await rewrites.end_insertions(database, session_id, step.ended)
            await rewrites.add_insertions(database, session_id, step.insertions, at)
            await rewrites.add(database, session_id, step.rewrites, at)
            is_exact = cached is course and before == known and not (step.ended or step.rewrites)
            after = (await directives.glance(database, session_id))[0] if is_exact else None
        self._courses[session_id] = after, step.course

    async def _moment(
        self, session_id: str, exchange: Exchange, places: RequestIndex, course: SteeringState
    ) -> TurnInfo:
        request = places.request
        is_cold = exchange.at >= self._cached_until.get(session_id, 0) and exchange.at >= (
            await turns.cache_expiry(self._database, session_id) or 0
        )
        # No tokenizer runs in a request's path, so distance is measured at the session's own density.
        density = await sessions.density(self._database, session_id) or _USUAL_TOKENS_PER_CHARACTER
        return TurnInfo(
            exchange.caller.compacted,
            self._new_summary(session_id, exchange, request),
            answered=await self._answered_of(session_id, in_doubt(places, course)),
            cache_is_cold=is_cold,
            repeat_after_characters=self._workspace.config.repeat_pins_after_tokens
            / min(max(density, 0.15), 0.6),
            briefs=[brief.text for brief in exchange.briefs],
        )

    async def _answered_of(self, session_id: str, keys: set[str]) -> set[str]:
        known = self._answered.setdefault(session_id, set())
        if unknown := keys - known:
            history = await turns.of_session(self._database, session_id)
            numbers = await blocks.numbers_by_key(self._database, session_id, unknown)
            known |= {
                key for key, number in numbers.items() if any(number in turn.context for turn in history)
            }
        return known

    def _new_summary(self, session_id: str, exchange: Exchange, request: Request) -> int | None:
        """The index of a summary on which no turn has been made yet."""
        index = (
            summary_index(request.parts, exchange.caller.compacted)
            if exchange.summary is None
            else exchange.summary
        )
        if index is None:
            return None
        digest = request.parts[index].digest
        is_new = exchange.caller.compacted or self._summarising.pop(session_id, digest) != digest
        return index if is_new or is_opening(request.parts[index:]) else None

    def _check(self, request: Request, outgoing: Rewritten | None) -> None:
        """Whatever else a rewrite does, every call and result must stay where it was."""

        def tool_use(of: Request) -> list[tuple[Kind, str | None]]:
            return [
                (part.kind, part.call_id)
                for part in of.parts
                if part.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT)
            ]

        try:
            sent = outgoing and self._reader.read(request.format, outgoing.body, will_continue=False)
            intact = not sent or tool_use(sent) == tool_use(request)
        except Unreadable:
            intact = False
        if not intact:
            raise CannotSteer("the rewritten request did not pass anna's own check")
