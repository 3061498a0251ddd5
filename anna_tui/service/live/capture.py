"""Turns the proxy's exchanges into steps, and records them."""

import sys
import uuid
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.model.parts import KeyedPart, Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Purpose, Source
from anna_tui.service.live.exchange import Answer, Exchange
from anna_tui.service.live.session_id import Recogniser, is_opening
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.workspace import Workspace
from anna_tui.steering.insertions import summary_index
from anna_tui.store import sessions, turns
from anna_tui.wire.callers import agent_of
from anna_tui.wire.compression import decompress
from anna_tui.wire.endpoints import read_reply
from anna_tui.wire.environment import working_folder
from anna_tui.wire.format import Reply
from anna_tui.wire.keys import Numbering, in_held_history, prefix_hashes
from anna_tui.wire.notes import split_notes
from anna_tui.wire.parts import note_part, unseen_part
from anna_tui.wire.prompt_cache import cache_seconds, has_spare_marker
from anna_tui.wire.replies import as_kept_by
from anna_tui.wire.request import Request, RequestReader

_HELD_BY_PROVIDER = unseen_part("Held by the provider: history that this request names and does not send.")


class Capture:
    def __init__(self, workspace: Workspace, reader: RequestReader, recogniser: Recogniser) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._reader = reader
        self._recogniser = recogniser
        self._recorder = Recorder(workspace, Source.WIRE)

    async def observe(self, exchange: Exchange, answer: Answer | None) -> str | None:
        """Without an answer, the request is still in flight. Returns the session that it advances."""
        request = exchange.parsed(self._reader)
        purpose = exchange.purpose(self._reader)
        reply = _reply(exchange, answer) if answer and purpose is not Purpose.COUNT else None
        await self._identify(exchange, request)
        if purpose is not Purpose.TURN:
            if reply and exchange.session_id not in self._recorder.left_out:
                if purpose is Purpose.COMPACTION and exchange.session_id and not exchange.caller.session_id:
                    self._recogniser.note_summary(exchange.session_id, reply.parts)
                call = _call(exchange, request, reply)
                await turns.add_side_call(self._database, exchange.session_id, exchange.at, purpose, call)
            return None
        is_known = bool(exchange.session_id)
        session_id = exchange.session_id = exchange.session_id or str(uuid.uuid4())
        if delegation := exchange.caller.profile.delegation:
            parent_id = self._recogniser.parent_of(delegation, request)
            exchange.caller = replace(exchange.caller, parent_id=parent_id)
            self._recogniser.note_delegations(delegation, session_id, reply.parts if reply else ())
        reply = reply and as_kept_by(profile_of(agent_of(request, exchange.caller)), reply)
        await self._recorder.record([_step(session_id, exchange, request, reply, is_known)])
        if session_id in self._recorder.left_out:
            return None
        if not exchange.caller.session_id:
            await self._store_prefix_hashes(session_id, request, answer, reply)
        return session_id

    async def _identify(self, exchange: Exchange, request: Request) -> None:
        exchange.session_id = exchange.session_id or exchange.caller.session_id
        if not exchange.session_id and (
            known := await self._recogniser.recognise(self._database, exchange.caller, request, exchange.at)
        ):
            exchange.session_id, exchange.summary = known.session_id, known.summary

    async def _store_prefix_hashes(
        self, session_id: str, request: Request, answer: Answer | None, reply: Reply | None
    ) -> None:
        if not answer and is_opening(request.parts):
            return  # or another conversation that opens with the same words would be taken for a retry
        now, asked = self._workspace.clock(), [*prefix_hashes(request.parts)][-1:]
        await sessions.add_prefix_hashes(self._database, session_id, asked, now)
        if reply:
            answered = [*prefix_hashes(reply.parts, *asked)][-1:]
            names = filter(None, (*answered, reply.response_id or reply.message_id, request.held_by_server))
            await sessions.add_prefix_hashes(self._database, session_id, names, now + 1e-6)
            self._recogniser.note_reply(session_id, request, reply.parts)


def _reply(exchange: Exchange, answer: Answer) -> Reply | None:
    """None for a call that was rejected or cut short."""
    if not 200 <= answer.status < 300 or not answer.body:
        return None
    reply = read_reply(exchange.endpoint.format, decompress(answer.body, answer.encoding))
    return reply if reply.complete else None


def _step(
    session_id: str, exchange: Exchange, request: Request, reply: Reply | None, is_known: bool
) -> ContextDelta:
    caller, held, numbering = exchange.caller, request.held_by_server, Numbering()

    def keyed(part: Part) -> KeyedPart:
        occurrence = numbering.add(part)
        is_history = part.role is not Role.SYSTEM
        return in_held_history(occurrence, exchange.at) if held and is_history else occurrence

    sent = [keyed(_HELD_BY_PROVIDER)] if held and not is_known else []
    sent += _as_the_model_saw(exchange, request, keyed)
    agent, provider = agent_of(request, caller), request.format.provider
    folder = working_folder(request.parts, agent, exchange.folder)
    return ContextDelta(
        SessionFacts(
            session_id,
            agent,
            provider,
            caller.parent_id,
            request.model,
            folder,
            window=caller.window,
            is_headless=caller.is_headless,
        ),
        exchange.at,
        keep=sys.maxsize if held else 0,
        sent=tuple(sent),
        reply=tuple(map(keyed, reply.parts)) if reply else (),
        call=_call(exchange, request, reply) if reply else None,
    )


def _call(exchange: Exchange, request: Request, reply: Reply) -> ModelCall:
    rewrites = exchange.rewritten.rewrites if exchange.rewritten else ()
    compacted = exchange.caller.compacted
    cache = cache_seconds(request), has_spare_marker(request)
    return ModelCall(reply.message_id, request.model, reply.usage, compacted, *cache, rewrites)


def _as_the_model_saw(
    exchange: Exchange, request: Request, keyed: Callable[[Part], KeyedPart]
) -> Iterator[KeyedPart]:
    parts, summary, ignored = list(request.parts), exchange.summary, range(0)
    if summary is not None or (summary := summary_index(parts, exchange.caller.compacted)) is not None:
        if parts[summary].identity.startswith("compaction:") and parts[summary].role is Role.ASSISTANT:
            ignored = range(request.starts[0], summary)  # as the provider does, before its own summary
        parts[summary] = replace(parts[summary], kind=Kind.SUMMARY)
    notes: dict[int, list[Part]] = {}
    for index, text in exchange.rewritten.additions if exchange.rewritten else ():
        notes.setdefault(index, []).append(note_part(text))
    for index, part in enumerate(parts):
        rest, hooked = split_notes(part)
        occurrences = [keyed(each) for each in (*hooked, rest, *notes.get(index, ()))]
        if index not in ignored:
            yield from occurrences
