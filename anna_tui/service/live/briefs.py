"""Briefs for agents that have no hooks: chosen from the end of a request, and added to it."""

import asyncio
import uuid
from collections.abc import Callable, Sequence

from msgspec.structs import astuple, replace

from anna_tui.memory.briefs import items
from anna_tui.memory.briefs.triggers import ResultSignal, new_prompt, new_uses, sign_in
from anna_tui.model.briefs import Brief, BriefTrigger, Channel, Occasion, ToolUse
from anna_tui.model.parts import Part
from anna_tui.model.turns import Purpose
from anna_tui.service.briefs.select import brief_for, note_given
from anna_tui.service.live.exchange import Exchange
from anna_tui.service.live.lookahead import Lookahead
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.session_id import is_opening
from anna_tui.service.live.session_start import Admission
from anna_tui.service.recording.privacy import is_excluded, keeps_text
from anna_tui.service.workspace import Workspace
from anna_tui.steering.insertions import summary_index
from anna_tui.wire.request import Request, RequestReader

_MOST_BRIEFS = 3
_PATIENCE = 3.0
_Signs = list[tuple[ToolUse, ResultSignal]]


class ProxyBriefs:
    def __init__(
        self,
        workspace: Workspace,
        reader: RequestReader,
        admission: Admission,
        backlog: RecordingQueue,
        foresight: Lookahead,
        has_hooks: Callable[[], bool],
    ) -> None:
        self._workspace = workspace
        self._reader = reader
        self._admission = admission
        self._backlog = backlog
        self._foresight = foresight
        self._has_hooks = has_hooks
        self._folders: dict[str, str | None] = {}
        """None for a session that gets no briefs, whose requests then need no reading."""
        self._prepared: set[str] = set()
        self._met: set[str] = set()
        self._summaries: set[str] = set()
        self._unconfirmed: dict[str, list[Brief]] = {}
        """Offered with a request that the provider has yet to accept."""

    @property
    def are_given(self) -> bool:
        return any(astuple(self._workspace.config.briefs)) and not self._has_hooks()

    async def choose(self, exchange: Exchange) -> None:
        """Sets the exchange's briefs. That may take finding its session."""
        if not self.are_given or not self._folders.get(exchange.session_id or "", True):
            return
        request = exchange.parsed(self._reader)
        if exchange.purpose(self._reader) is not Purpose.TURN or request.held_by_server:
            return
        if not (folder := self._folder_of(exchange, request)):
            return
        parts, compacted = request.parts, exchange.caller.compacted
        signs = self._signs_in(parts, folder)
        summary = summary_index(parts, compacted)
        is_unseen = summary is not None and parts[summary].digest not in self._summaries
        if new_prompt(parts) or signs or is_unseen or compacted or is_opening(parts):
            async with asyncio.timeout(_PATIENCE):
                await self._choose(exchange, request, folder, signs)
        else:
            exchange.briefs = tuple(self._unconfirmed.get(exchange.session_id or "", ()))

    async def settle(self, exchange: Exchange) -> None:
        """The provider has accepted the request: with its briefs, or only without them."""
        session_id = exchange.session_id or ""
        self._unconfirmed.pop(session_id, None)
        sent = {text for _, text in exchange.rewritten.additions} if exchange.rewritten else set()
        for brief in exchange.briefs:
            if brief.text in sent:
                await note_given(self._workspace, brief, Channel.PROXY)

    def _folder_of(self, exchange: Exchange, request: Request) -> str | None:
        if known := self._folders.get(exchange.session_id or ""):
            return known
        folder = exchange.agent_folder(request)
        folder = None if is_excluded(self._workspace, folder) else folder
        if exchange.session_id:
            self._folders[exchange.session_id] = folder
        if folder and folder not in self._prepared:
            self._prepared.add(folder)
            self._backlog.prepare_memory(folder)
        return folder

    def _signs_in(self, parts: Sequence[Part], folder: str) -> _Signs:
        uses = new_uses(parts) if keeps_text(self._workspace) else []
        doubtful = (use for use in uses if not self._foresight.clears(use))
        return [(use, sign) for use in doubtful if (sign := sign_in(use, folder))]

    async def _choose(self, exchange: Exchange, request: Request, folder: str, signs: _Signs) -> None:
        parts, compacted = request.parts, exchange.caller.compacted
        if not exchange.session_id:
            await self._admission.recognise(exchange, request)
        elif any(sign is ResultSignal.FAILURE for _, sign in signs):
            await self._backlog.nearly_recorded(exchange.session_id)  # it may hold the edit that broke a test
        session_id = exchange.session_id or str(uuid.uuid4())
        if not self._folders.get(session_id, True):
            return
        prompt = new_prompt(parts)
        summary = summary_index(parts, compacted) if exchange.summary is None else exchange.summary
        if summary is not None:
            is_unseen = parts[summary].digest not in self._summaries
            self._summaries.add(parts[summary].digest)
            compacted |= is_opening(parts[summary:]) or (is_unseen and session_id in self._met)
            prompt = new_prompt(parts[summary + 1 :])
        if compacted:
            await self._backlog.nearly_derived()  # the brief tells where the work stands
        cue = BriefTrigger(
            Occasion.COMPACTION if compacted else Occasion.START, session_id, exchange.caller.agent, folder
        )
        cues = [cue] * (compacted or session_id not in self._met)
        cues += [replace(cue, occasion=Occasion.TOOL, use=use) for use, _ in signs]
        cues += [replace(cue, occasion=Occasion.PROMPT, prompt=prompt)] * bool(prompt)
        self._met.add(session_id)
        if chosen := await self._briefs_for(cues, self._unconfirmed.get(session_id, [])):
            self._unconfirmed[session_id] = chosen
        if chosen or is_opening(parts):
            exchange.session_id, exchange.briefs = session_id, tuple(chosen)

    async def _briefs_for(self, cues: list[BriefTrigger], earlier: list[Brief]) -> list[Brief]:
        """None of them is on record as given yet, so they have to be kept from repeating each other."""
        chosen = list(earlier)
        for cue in cues:
            if len(chosen) < _MOST_BRIEFS and (brief := await brief_for(self._workspace, cue)):
                told = {item.key for each in chosen for item in each.items}
                if news := items.without(brief, told):
                    chosen.append(news)
        return chosen
