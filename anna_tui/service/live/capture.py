"""Turns the proxy's requests and answers into changes of context, and records them."""

import dataclasses
import sys
from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.jsonio import Unreadable
from anna_tui.model.allowances import Reading
from anna_tui.model.money import AUTOMATIC_CACHE_SECONDS
from anna_tui.model.parts import KeyedPart, Kind, Part, Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.signals import Cue
from anna_tui.model.turns import ContextDelta, ModelCall, Purpose, Source
from anna_tui.service.live.compaction import summary_of
from anna_tui.service.live.exchange import Answer, Captured, Identity, Incoming
from anna_tui.service.live.session_id import Clues, SessionFinder, is_opening
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.recording.signals import note_cue, subject_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import allowances, sessions, turns
from anna_tui.wire.allowances import with_events
from anna_tui.wire.authorship import split_notes, with_untyped_marked
from anna_tui.wire.callers import agent_of
from anna_tui.wire.compression import decompress
from anna_tui.wire.endpoints import read_reply
from anna_tui.wire.environment import working_folder
from anna_tui.wire.failures import complaint_in
from anna_tui.wire.format import Reply
from anna_tui.wire.keys import Numbering, in_held_history, prefix_hashes
from anna_tui.wire.parts import note_part, unseen_part
from anna_tui.wire.prompt_cache import cache_seconds, has_spare_marker
from anna_tui.wire.replies import as_kept_by
from anna_tui.wire.request import RequestReader
from anna_tui.wire.usage import tier_of, with_extras

_HELD_BY_PROVIDER = unseen_part("Held by the provider: history that this request names and does not send.")


class CaptureOutcome(Struct, frozen=True):
    identity: Identity | None
    session: SessionFacts | None
    """The session that the request has advanced, if any."""
    clues: Clues


class Capture:
    """Records one proxy's requests, one at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._reader = RequestReader()
        self._finder = SessionFinder()
        self._recorder = Recorder(workspace, Source.WIRE)

    async def record(self, captured: Captured, clues: Clues) -> CaptureOutcome:
        """Stores a request, and its answer if it has one."""
        self._finder.clues, self._recorder.left_out = clues, set(clues.left_out)
        incoming = dataclasses.replace(captured.incoming, reader=self._reader)
        identity = captured.identity or await self._finder.identify(self._database, incoming)
        session = await self._record(replace(captured, incoming=incoming), identity)
        if identity and identity.session_id in self._recorder.left_out:
            clues.left_out[identity.session_id] = None
        elif identity:
            clues.left_out.pop(identity.session_id, None)
        return CaptureOutcome(identity, session, clues)

    async def _record(self, captured: Captured, identity: Identity | None) -> SessionFacts | None:
        incoming = captured.incoming
        reply = _reply(captured) if incoming.purpose is not Purpose.COUNT else None
        if not identity or incoming.purpose is not Purpose.TURN:
            session_id = identity.session_id if identity else None
            if session_id not in self._recorder.left_out:
                await allowances.add(self._database, session_id, _readings(captured))
            if reply:
                await self._record_side_call(captured, session_id, reply)
            return None
        facts = facts_of(incoming, identity, self._finder)
        if delegation := incoming.caller.profile.delegation:
            self._finder.note_delegations(delegation, facts.id, reply.parts if reply else ())
        whole, reply = reply, reply and as_kept_by(profile_of(facts.agent), reply)
        await self._recorder.record([_delta(captured, identity, facts, reply)])
        if facts.id in self._recorder.left_out:
            return None
        if not incoming.caller.session_id:
            await self._store_prefix_hashes(facts.id, captured, reply)
        if captured.answer:
            cue, text = (
                _cue_of(whole, reply, facts) if whole and reply else _instead_of_reply(captured.answer)
            )
            await note_cue(self._workspace, facts.id, facts.parent_id or facts.id, cue, text, by_hook=False)
        return facts

    async def _record_side_call(self, captured: Captured, session_id: str | None, reply: Reply) -> None:
        if session_id in self._recorder.left_out:
            return
        purpose = captured.incoming.purpose
        if purpose is Purpose.COMPACTION and session_id and not captured.incoming.caller.session_id:
            self._finder.note_summary(session_id, reply.parts)
        await turns.add_side_call(self._database, session_id, captured.at, purpose, _call(captured, reply))

    async def _store_prefix_hashes(self, session_id: str, captured: Captured, reply: Reply | None) -> None:
        """Stores what the session's next request will be recognised by."""
        request = captured.incoming.request
        if not captured.answer and is_opening(request.parts):
            return  # or another conversation that opens with the same words would be taken for a retry
        now, asked = self._workspace.clock(), [*captured.incoming.prefix_hashes][-1:]
        await sessions.add_prefix_hashes(self._database, session_id, asked, now)
        if reply:
            answered = [*prefix_hashes(reply.parts, *asked)][-1:]
            names = filter(None, (*answered, reply.response_id or reply.message_id, request.held_by_server))
            await sessions.add_prefix_hashes(self._database, session_id, names, now + 1e-6)
            self._finder.note_reply(session_id, request, reply.parts)


def facts_of(incoming: Incoming, identity: Identity, finder: SessionFinder) -> SessionFacts:
    request, caller = incoming.request, incoming.caller
    agent, delegation = agent_of(request, caller), caller.profile.delegation
    return SessionFacts(
        identity.session_id,
        agent,
        request.format.provider,
        finder.parent_of(delegation, request) if delegation else caller.parent_id,
        request.model,
        working_folder(request.parts, agent, incoming.started_in),
        window=caller.window,
        is_headless=caller.is_headless,
        trigger=caller.trigger,
    )


def _reply(captured: Captured) -> Reply | None:
    """The model's reply. None for a call that is in flight, was rejected or was cut short."""
    answer = captured.answer
    if not answer or not 200 <= answer.status < 300 or not answer.body:
        return None
    reply = read_reply(captured.incoming.endpoint.format, decompress(answer.body, answer.encoding))
    return reply if reply.complete else None


def _cue_of(whole: Reply, kept: Reply, facts: SessionFacts) -> tuple[Cue, str]:
    if len(whole.parts) == len(kept.parts):
        return Cue.ANSWERED, ""
    call = next(part for part in whole.parts if part not in kept.parts)
    return Cue.CALLED, subject_of(call.tool, call.arguments, facts.folder)


def _instead_of_reply(answer: Answer) -> tuple[Cue, str]:
    if answer.failure:
        return Cue.FAILED, f"The connection failed: {answer.failure}"
    if answer.is_abandoned and (answer.status < 300 or not answer.body):
        return Cue.STOPPED, ""
    if answer.status < 300:
        return Cue.FAILED, "The provider's answer broke off."
    try:
        said = decompress(answer.body, answer.encoding).decode(errors="replace")
    except Unreadable:
        said = ""
    return Cue.FAILED, f"{answer.status} {complaint_in(said)}"


def _readings(captured: Captured) -> tuple[Reading, ...]:
    """What the answer says of a subscription's allowances. A refusal says it too."""
    if not (answer := captured.answer):
        return ()
    body = decompress(answer.body, answer.encoding) if answer.body and answer.status < 300 else b""
    reading = with_events(answer.reading, body, captured.at)
    return (reading,) if reading else ()


def _delta(captured: Captured, identity: Identity, facts: SessionFacts, reply: Reply | None) -> ContextDelta:
    held, numbering = captured.incoming.request.held_by_server, Numbering()

    def keyed(part: Part) -> KeyedPart:
        numbered = numbering.add(part)
        is_history = part.role is not Role.SYSTEM
        return in_held_history(numbered, captured.at) if held and is_history else numbered

    sent = [keyed(_HELD_BY_PROVIDER)] if held and identity.is_new else []
    sent += _as_the_model_saw(captured, summary_of(captured.incoming, identity), keyed)
    return ContextDelta(
        facts,
        captured.at,
        keep=sys.maxsize if held else 0,
        sent=tuple(sent),
        reply=tuple(map(keyed, reply.parts)) if reply else (),
        call=_call(captured, reply) if reply else None,
        readings=_readings(captured),
    )


def _call(captured: Captured, reply: Reply) -> ModelCall:
    request, compacted = captured.incoming.request, captured.incoming.caller.compacted
    usage, seconds = reply.usage, cache_seconds(request)
    # ChatGPT's answers name the default tier even in fast mode.
    is_on_plan = bool(captured.answer and captured.answer.reading)
    is_as_asked = not reply.states_tier or (is_on_plan and request.field("service_tier"))
    if is_as_asked and (tier := tier_of(request.field("speed"), request.field("service_tier"))):
        usage = with_extras(usage, tier=tier)
    if reply.model and not reply.model.startswith(request.model):
        usage = with_extras(usage, answered_by=reply.model)
    if not seconds and usage and (usage.cache_read_tokens or usage.cache_write_tokens):
        seconds = AUTOMATIC_CACHE_SECONDS  # it was cached unasked
    cache = seconds, has_spare_marker(request)
    return ModelCall(reply.message_id, request.model, usage, compacted, *cache, captured.rewrites)


def _as_the_model_saw(
    captured: Captured, summary: int | None, keyed: Callable[[Part], KeyedPart]
) -> Iterator[KeyedPart]:
    request = captured.incoming.request
    parts, ignored = with_untyped_marked(request.parts, captured.incoming.caller.untyped), range(0)
    if summary is not None:
        if parts[summary].identity.startswith("compaction:") and parts[summary].role is Role.ASSISTANT:
            ignored = range(request.starts[0], summary)  # as the provider does, before its own summary
        parts[summary] = replace(parts[summary], kind=Kind.SUMMARY)
    notes: dict[int, list[Part]] = {}
    for index, text in captured.additions:
        notes.setdefault(index, []).append(note_part(text))
    for index, part in enumerate(parts):
        rest, hooked = split_notes(part)
        numbered = [keyed(each) for each in (*hooked, rest, *notes.get(index, ()))]
        if index not in ignored:
            yield from numbered
