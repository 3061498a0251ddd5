"""Applies a session's pins to a request before it is forwarded. It has to be quick."""

from collections.abc import Awaitable, Callable

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.parts import Kind, Role
from anna_tui.model.pins import Insertion
from anna_tui.model.turns import Purpose
from anna_tui.service.exchanges import Exchange
from anna_tui.service.pinning import pinned_texts
from anna_tui.service.recognising import Recogniser, is_opening
from anna_tui.service.workspace import Workspace
from anna_tui.steering.restating import PinnedText, replay, restate, summary_index
from anna_tui.store import directives, sessions
from anna_tui.store.directives import Marker
from anna_tui.wire.callers import purpose_of, session_in_body
from anna_tui.wire.jsonio import Unreadable
from anna_tui.wire.keys import trails as trails_of
from anna_tui.wire.request import Request, RequestReader

_USUAL_TOKENS_PER_CHARACTER = 0.3


class CannotRestate(Exception):
    """The request goes out as it did before, and the user is told why."""


class _Plan(Struct, frozen=True):
    marker: Marker
    pins: list[PinnedText]
    insertions: list[Insertion]


class Steering:
    def __init__(
        self,
        workspace: Workspace,
        reader: RequestReader,
        recogniser: Recogniser,
        recording_done: Callable[[], Awaitable[None]],
    ) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._reader = reader
        self._recogniser = recogniser
        self._recording_done = recording_done
        self._plans: dict[str, _Plan] = {}
        self._met: set[str] = set()
        self._summarising: dict[str, str | None] = {}
        """For sessions whose last request asked for a summary, the digest of the summary that they had."""

    async def steer(self, exchange: Exchange) -> None:
        """Sets the exchange's rewrite, if it needs one. Whatever is new in it is stored first."""
        if not (session_id := await self._session_of(exchange)):
            return
        if session_id not in self._met:
            await self._inherit(session_id, exchange)
        plan = await self._plan(session_id)
        if not plan.pins and not plan.insertions:
            return
        request = exchange.parsed(self._reader)
        purpose = purpose_of(request, exchange.caller, exchange.endpoint.purpose)
        if request.held_by_server:
            raise CannotRestate("the provider holds this session's history, so anna cannot see what it lacks")
        trails, insertions = trails_of(request.parts), plan.insertions
        if purpose is Purpose.TURN:
            insertions = await self._advance(session_id, exchange, request, trails, plan)
        elif purpose is Purpose.COMPACTION:
            index = summary_index(request.parts, compacted=False)
            self._summarising[session_id] = None if index is None else request.parts[index].digest
        _rewrite(exchange, request, trails, insertions)

    def fall_back(self, exchange: Exchange) -> None:
        """Repeats the last good rewrite from memory, for when `steer` has failed."""
        plan = self._plans.get(exchange.session_id or "")
        if plan and plan.insertions:
            request = exchange.parsed(self._reader)
            _rewrite(exchange, request, trails_of(request.parts), plan.insertions)

    async def _session_of(self, exchange: Exchange) -> str | None:
        exchange.session_id = exchange.caller.session_id
        if exchange.session_id or not await directives.any_directives(self._database):
            return exchange.session_id
        request = exchange.parsed(self._reader)
        exchange.session_id = session_in_body(request)
        if not exchange.session_id and await directives.any_on_trails(self._database):
            await self._recording_done()  # the reply that this request continues may still be in the queue
            if known := await self._recogniser.recognise(self._database, request):
                exchange.session_id, exchange.summary = known.session_id, known.summary
        return exchange.session_id

    async def _inherit(self, session_id: str, exchange: Exchange) -> None:
        """A fork starts with another session's history, and so needs what anna added to that history."""
        is_new = not await sessions.get(self._database, session_id, exchange.at)
        if (
            is_new
            and await directives.any_insertions(self._database)
            and not (await self._plan(session_id)).insertions
        ):
            parts = exchange.parsed(self._reader).parts
            if not is_opening(parts):
                inherited = await directives.insertions_on(self._database, trails_of(parts))
                await directives.add_insertions(self._database, session_id, inherited, exchange.at)
        self._met.add(session_id)

    async def _plan(self, session_id: str) -> _Plan:
        marker, plan = await directives.marker(self._database, session_id), self._plans.get(session_id)
        if not plan or plan.marker != marker:
            pins = await pinned_texts(self._workspace, session_id)
            plan = self._plans[session_id] = _Plan(
                marker, pins, await directives.insertions(self._database, session_id)
            )
        return plan

    async def _advance(
        self, session_id: str, exchange: Exchange, request: Request, trails: dict[str, int], plan: _Plan
    ) -> list[Insertion]:
        # What was added to the old history must not come back, even if the new one reads the same.
        retire = exchange.caller.compacted and any(not each.retired for each in plan.insertions)
        earlier = [replace(each, retired=True) for each in plan.insertions] if retire else plan.insertions
        added = restate(
            request,
            trails,
            plan.pins,
            earlier,
            new_summary=self._new_summary(session_id, exchange, request),
            repeat_after_characters=await self._repeat_after_characters(session_id, exchange.at),
        )
        if added:
            self._check(request, request.with_text([(trails[each.trail], each.text) for each in added]))
        if added or retire:
            async with self._database.transaction():
                if retire:
                    await directives.retire_insertions(self._database, session_id)
                await directives.add_insertions(self._database, session_id, added, exchange.at)
            self._plans[session_id] = replace(plan, insertions=earlier + added)
        return earlier + added

    def _new_summary(self, session_id: str, exchange: Exchange, request: Request) -> int | None:
        index = summary_index(request.parts, exchange.caller.compacted)
        if index is None:
            return None
        replaced = (
            self._summarising.pop(session_id, request.parts[index].digest) != request.parts[index].digest
        )
        return index if exchange.caller.compacted or replaced or is_opening(request.parts[index:]) else None

    async def _repeat_after_characters(self, session_id: str, now: float) -> float:
        """No tokenizer runs in a request's path, so distance is measured at the session's own density."""
        session = await sessions.get(self._database, session_id, now)
        density = (session.tokens_per_character if session else None) or _USUAL_TOKENS_PER_CHARACTER
        return self._workspace.config.repeat_pins_after_tokens / min(max(density, 0.15), 0.6)

    def _check(self, request: Request, rewritten: bytes) -> None:
        """Added text must leave everything but the user's own text as it was."""

        def frame(of: Request) -> list[str]:
            return [p.identity for p in of.parts if p.role is not Role.USER or p.kind is Kind.TOOL_RESULT]

        try:
            intact = frame(self._reader.read(request.format, rewritten)) == frame(request)
        except Unreadable:
            intact = False
        if not intact:
            raise CannotRestate("the rewritten request did not pass anna's own check")


def _rewrite(
    exchange: Exchange, request: Request, trails: dict[str, int], insertions: list[Insertion]
) -> None:
    if additions := tuple((index, insertion.text) for index, insertion in replay(insertions, trails)):
        exchange.rewritten, exchange.additions = request.with_text(additions), additions
