"""Briefs for agents that have no hooks: chosen from the end of a request, and added to it."""

import asyncio
from collections.abc import Callable

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from anna_tui.memory.briefs import items
from anna_tui.memory.briefs.triggers import ResultSignal, new_prompt, new_uses, signal_in
from anna_tui.model.briefs import Brief, BriefTrigger, Channel, Occasion, ToolUse
from anna_tui.model.turns import Purpose
from anna_tui.service.briefs.collisions import has_company
from anna_tui.service.briefs.select import brief_for, note_given
from anna_tui.service.live.compaction import Compaction, CompactionDetector
from anna_tui.service.live.exchange import Incoming, Outgoing
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.session_id import is_opening
from anna_tui.service.live.sessions import LiveSession
from anna_tui.service.live.worker import Lookahead
from anna_tui.service.recording.privacy import is_excluded, keeps_text
from anna_tui.service.workspace import Workspace

BRIEF_TIMEOUT = 3.0
"""The seconds after which a request goes without its brief."""
_MOST_BRIEFS = 3
_FOLDERS_KEPT = 256


class BriefSignals(Struct, frozen=True):
    """What the end of a request shows, before memory is asked."""

    folder: str
    results: list[tuple[ToolUse, ResultSignal]]
    """The new tool results that may call for a brief."""
    is_due: bool
    """There is something to ask memory about: such a result, a prompt, a start or a compaction."""
    has_company: bool = False
    """Another live session works in the same worktree, so any request may have a collision to be told."""


class ProxyBriefs:
    def __init__(
        self,
        workspace: Workspace,
        lookups: Workspace,
        queue: RecordingQueue,
        lookahead: Lookahead,
        compactions: CompactionDetector,
        are_given: Callable[[], bool],
    ) -> None:
        self._workspace = workspace
        self._lookups = lookups
        self._queue = queue
        self._lookahead = lookahead
        self._compactions = compactions
        self._are_given = are_given
        self._prepared_folders: LRUCache[str, None] = LRUCache(_FOLDERS_KEPT)

    async def signals_in(self, incoming: Incoming, named: LiveSession | None) -> BriefSignals | None:
        """None if the request can get no brief. `named` is the session that its headers name."""
        if not self._are_given() or (named and named.folder == ""):
            return None
        if incoming.purpose is not Purpose.TURN or incoming.request.held_by_server:
            return None
        if named and named.folder is None:
            named.folder = incoming.agent_folder or ""
        folder = named.folder if named else incoming.agent_folder
        if not folder or is_excluded(self._workspace, folder):
            return None
        if folder not in self._prepared_folders:
            self._prepared_folders[folder] = None
            self._queue.prepare_memory(folder)
        parts = incoming.request.parts
        uses = new_uses(parts) if keeps_text(self._workspace) else []
        is_shared = await has_company(self._lookups, folder)
        doubtful = (use for use in uses if not self._lookahead.clears(use) or is_shared)
        results = [(use, signal) for use in doubtful if (signal := signal_in(use, folder))]
        may_be_compacted = incoming.caller.compacted or self._compactions.has_unseen_summary(incoming)
        is_due = bool(results or new_prompt(parts) or may_be_compacted or is_opening(parts))
        return BriefSignals(folder, results, is_due or is_shared, is_shared)

    async def choose(
        self, incoming: Incoming, session: LiveSession, signals: BriefSignals, compaction: Compaction
    ) -> tuple[Brief, ...]:
        """The request's briefs, with any that the provider has yet to accept from an earlier one."""
        if signals.is_due:
            async with asyncio.timeout(BRIEF_TIMEOUT):
                await self._wait_for_memory(incoming, signals, compaction)
                triggers = _triggers(incoming, session, signals, compaction)
                session.was_briefed = True
                session.unconfirmed_briefs = await self._briefs_for(triggers, session.unconfirmed_briefs)
        return session.unconfirmed_briefs

    async def note_accepted(self, outgoing: Outgoing, session: LiveSession) -> None:
        """Records as given those briefs that the accepted try still had."""
        session.unconfirmed_briefs = ()
        sent = {text for _, text in outgoing.rewritten.additions} if outgoing.rewritten else set()
        for brief in outgoing.briefs:
            if brief.text in sent:
                await note_given(self._workspace, brief, Channel.PROXY)

    async def _wait_for_memory(
        self, incoming: Incoming, signals: BriefSignals, compaction: Compaction
    ) -> None:
        has_failure = any(signal is ResultSignal.FAILURE for _, signal in signals.results)
        if has_failure and (named := incoming.caller.session_id):  # any other has waited to be identified
            await self._queue.nearly_recorded(named)  # it may hold the edit that broke a test
        if compaction.calls_for_brief:
            await self._queue.nearly_derived()  # the brief tells where the work stands

    async def _briefs_for(
        self, triggers: list[BriefTrigger], earlier: tuple[Brief, ...]
    ) -> tuple[Brief, ...]:
        """Adds to the earlier ones. None is on record as given yet, so they are kept from repeating here."""
        chosen = list(earlier)
        for trigger in triggers:
            # Any other searches the project's memory, which could hold up the streams of other requests.
            is_for_collisions = trigger.occasion is Occasion.TOOL and not trigger.use
            workspace = self._lookups if is_for_collisions else self._workspace
            if len(chosen) < _MOST_BRIEFS and (brief := await brief_for(workspace, trigger)):
                told = {item.key for each in chosen for item in each.items}
                if news := items.without(brief, told):
                    chosen.append(news)
        return tuple(chosen)


def _triggers(
    incoming: Incoming, session: LiveSession, signals: BriefSignals, compaction: Compaction
) -> list[BriefTrigger]:
    occasion = Occasion.COMPACTION if compaction.calls_for_brief else Occasion.START
    first = BriefTrigger(occasion, session.id, incoming.caller.agent, signals.folder)
    triggers = [first] if compaction.calls_for_brief or not session.was_briefed else []
    triggers += [replace(first, occasion=Occasion.TOOL, use=use) for use, _ in signals.results]
    after_summary = 0 if compaction.summary is None else compaction.summary + 1
    if prompt := new_prompt(incoming.request.parts[after_summary:]):
        triggers.append(replace(first, occasion=Occasion.PROMPT, prompt=prompt))
    elif signals.has_company and not signals.results:
        triggers.append(replace(first, occasion=Occasion.TOOL))
    return triggers
