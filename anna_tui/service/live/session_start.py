"""Finds the session that a request is to be steered as, and gives a new one what it starts with."""

import uuid

from anna_tui.model.turns import Purpose
from anna_tui.service.decisions.rules import any_rules, pin_rules, rules_of
from anna_tui.service.directives import omitted_tools
from anna_tui.service.live.exchange import Exchange
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.session_id import Recogniser, is_opening
from anna_tui.service.projects.identity import place_of
from anna_tui.service.steering.forks import find_fork, inherit
from anna_tui.service.workspace import Workspace
from anna_tui.steering.rewrites import RequestIndex, omissions
from anna_tui.store import directives, rewrites, turns
from anna_tui.wire.keys import prefix_hashes
from anna_tui.wire.request import Request, RequestReader


class Admission:
    def __init__(
        self, workspace: Workspace, reader: RequestReader, recogniser: Recogniser, backlog: RecordingQueue
    ) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._reader = reader
        self._recogniser = recogniser
        self._backlog = backlog
        self._met: set[str] = set()

    @property
    def _steers_all(self) -> bool:
        return self._workspace.config.autopilot or bool(self._workspace.config.always_compress)

    async def admit(self, exchange: Exchange) -> str | None:
        """None if there is nothing to steer it by. Unless that takes reading it, the request is not read."""
        exchange.session_id = exchange.caller.session_id
        await self._workspace.refresh_settings()
        if exchange.session_id in self._met:
            return exchange.session_id
        if self._steers_all or await self._anything_applies():
            request = exchange.parsed(self._reader)
            if not exchange.session_id:
                await self._recognise_if_steered(exchange, request)
            if exchange.purpose(self._reader) is not Purpose.TURN:
                return exchange.session_id  # a title is asked for before the session's first turn
            if exchange.session_id not in self._met:
                await self._start(exchange, request)
                await self._pin_rules(exchange, request)
        if exchange.session_id:
            self._met.add(exchange.session_id)
        return exchange.session_id

    async def recognise(self, exchange: Exchange, request: Request) -> None:
        """Sets the session of a request whose headers name none, if it is a known one."""
        await self._backlog.nearly_recorded()  # the reply that this request continues may be in it
        if known := await self._recogniser.recognise(self._database, exchange.caller, request, exchange.at):
            exchange.session_id, exchange.summary = known.session_id, known.summary

    async def _anything_applies(self) -> bool:
        return (
            await directives.anything_is_steered(self._database)
            or await rewrites.any_insertions(self._database)
            or await any_rules(self._workspace)
        )

    async def _recognise_if_steered(self, exchange: Exchange, request: Request) -> None:
        briefed = await rewrites.session_inserting_at(self._database, prefix_hashes(request.parts))
        may_be_imported = exchange.caller.profile.makes_call_ids  # known by those, with no prefix hash yet
        if (
            briefed
            or may_be_imported
            or self._steers_all
            or await directives.any_steered_by_prefix(self._database)
        ):
            await self.recognise(exchange, request)
        if not exchange.session_id and not is_opening(request.parts):
            exchange.session_id = briefed  # recording is behind, and the brief has to be repeated even so

    async def _pin_rules(self, exchange: Exchange, request: Request) -> None:
        if request.held_by_server or not await any_rules(self._workspace):
            return
        project = await self._project_of(exchange, request)
        if project and await rules_of(self._workspace, project):
            if not exchange.session_id:
                await self.recognise(exchange, request)
            exchange.session_id = exchange.session_id or str(uuid.uuid4())
            await self._backlog.record_now(exchange)  # pins need their session to be in the store
            await pin_rules(self._workspace, exchange.session_id)

    async def _project_of(self, exchange: Exchange, request: Request) -> str | None:
        folder = exchange.agent_folder(request)
        return (await place_of(self._database, folder)).project.id if folder else None

    async def _start(self, exchange: Exchange, request: Request) -> None:
        session_id = exchange.session_id
        if request.held_by_server or (session_id and await self._has_begun(session_id)):
            return
        if is_opening(request.parts):
            await self._omit_tools(exchange, RequestIndex.of(request))
        elif session_id and (fork := await find_fork(self._workspace, session_id, RequestIndex.of(request))):
            await self._backlog.record_now(exchange)  # pins need their session to be in the store
            await inherit(self._workspace, fork, exchange.at)

    async def _has_begun(self, session_id: str) -> bool:
        """On the wire, that is. Its transcript may have been imported already."""
        marker, _ = await directives.glance(self._database, session_id)
        return bool(marker.last_insertion or marker.last_rewrite) or await turns.any_from_wire(
            self._database, session_id
        )

    async def _omit_tools(self, exchange: Exchange, places: RequestIndex) -> None:
        """Only from a session's first request, since a later change of tools would lose the whole cache."""
        project, agent = await self._project_of(exchange, places.request), exchange.caller.agent
        tools = await omitted_tools(self._workspace, project, agent) if project else set()
        if omitted := omissions(places, tools):
            exchange.session_id = exchange.session_id or str(uuid.uuid4())
            await rewrites.add(self._database, exchange.session_id, omitted, exchange.at)
