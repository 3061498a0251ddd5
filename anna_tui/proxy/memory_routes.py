"""Memory as JSON, for scripts and editors that hold the token."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from anna_tui.display import one_line, timestamp
from anna_tui.errors import AnnaError, StoreError
from anna_tui.model.checks import CheckKind
from anna_tui.model.decisions import DecisionRecord
from anna_tui.model.findings import Chain, EditOutcome
from anna_tui.model.memory import SuiteRun, Task
from anna_tui.proxy.access import is_authorised
from anna_tui.proxy.failures import error_response
from anna_tui.render import records
from anna_tui.render.history import parse_time
from anna_tui.service.context.blocks import BlockBody
from anna_tui.service.live.pipeline import RequestPipeline
from anna_tui.service.memory import queries, why
from anna_tui.service.reports import lookup
from anna_tui.service.reports.project import find_agent
from anna_tui.service.sessions import find_session, project_folder
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, Workspace, second_workspace

_STATUSES: dict[type[AnnaError], int] = {lookup.NoSuchRecord: 404, StoreError: 503}
_Name = Annotated[str, Meta(min_length=1, max_length=2_000)]
_Limit = Annotated[int, Meta(ge=1, le=1_000)]


class _Scope(Struct, frozen=True, forbid_unknown_fields=True):
    project: _Name | None = None
    session: _Name | None = None


class _EditsQuery(_Scope, frozen=True):
    agent: _Name | None = None
    limit: _Limit = 20


class _FailuresQuery(_Scope, frozen=True):
    file: _Name | None = None
    text: _Name | None = None
    kind: CheckKind | None = None
    since: _Name | None = None
    limit: _Limit = 20


async def answer(request: web.Request, pipeline: RequestPipeline) -> web.Response:
    if not is_authorised(request.headers):
        refusal = error_response(401, "Send `Authorization: Bearer TOKEN`. `anna token` prints the token.")
        refusal.headers["www-authenticate"] = "Bearer"
        return refusal
    if not (question := _question(request)):
        return error_response(
            404,
            "The routes are /agent-memory/file/{path}/recent-edits, /agent-memory/file/{path}/my-edits,"
            " /agent-memory/related-failures and /memory/{id}.",
        )
    if request.method != "GET":
        refusal = error_response(405, "Memory can only be read here. Use GET.")
        refusal.headers["allow"] = "GET"
        return refusal
    await pipeline.queue.nearly_derived()
    # A client that hangs up must not leave a connection to the store half opened.
    return await asyncio.shield(_answered(pipeline.workspace, question))


def _question(request: web.Request) -> Callable[[Workspace], Awaitable[Any]] | None:
    query = dict(request.query)
    match request.path.split("/")[1:]:
        case ["memory", record_id] if record_id:
            return lambda workspace: _record(workspace, record_id, query)
        case ["agent-memory", "related-failures"]:
            return lambda workspace: _failures(workspace, query)
        case ["agent-memory", "file", *path, "recent-edits" | "my-edits" as which] if any(path):
            return lambda workspace: _edits(workspace, "/".join(path), query, only_mine=which == "my-edits")
    return None


async def _answered(first: Workspace, question: Callable[[Workspace], Awaitable[Any]]) -> web.Response:
    """Answers on a connection of its own, so that a slow question holds up no steering or recording."""
    try:
        async with second_workspace(first, PROXY_LOCK_TIMEOUT) as workspace:
            return web.json_response(await question(workspace), headers={"cache-control": "no-store"})
    except msgspec.ValidationError as error:
        return error_response(400, f"Bad query: {one_line(str(error))}.")
    except AnnaError as error:
        return error_response(_STATUSES.get(type(error), 400), str(error))


async def _edits(workspace: Workspace, path: str, given: dict[str, str], *, only_mine: bool) -> Any:
    query = msgspec.convert(given, _EditsQuery, strict=False)
    project, session = await queries.open_memory(workspace, query.project, query.session)
    agent = await find_agent(workspace, project, query.agent)
    if only_mine and not session and not agent:
        session = await find_session(workspace, None, project)
    session_id = session.id if session and only_mine else None
    found = await queries.latest_edits(
        workspace,
        project,
        query.limit,
        file=await _file(workspace, path, project),
        agent=agent,
        session_id=session_id,
    )
    return list(map(records.edit_record, found))


async def _failures(workspace: Workspace, given: dict[str, str]) -> Any:
    query = msgspec.convert(given, _FailuresQuery, strict=False)
    project, _ = await queries.open_memory(workspace, query.project, query.session)
    file = query.file and await _file(workspace, query.file, project)
    since = parse_time(query.since, workspace.clock()) if query.since else 0
    found = await lookup.related_failures(
        workspace, project, query.limit, file=file, text=query.text, kind=query.kind, since=since
    )
    return list(map(records.breakage_record, found))


async def _record(workspace: Workspace, record_id: str, given: dict[str, str]) -> Any:
    scope = msgspec.convert(given, _Scope)
    project = (await queries.open_memory(workspace, scope.project, scope.session))[0] if given else None
    match found := await lookup.fetch(workspace, record_id, project):
        case EditOutcome():
            return {"record": "edit"} | records.edit_record(found)
        case SuiteRun():
            return {"record": "run"} | records.run_record(found)
        case Chain():
            return {"record": "breakage"} | records.chain_record(found)
        case Task():
            return {"record": "task"} | records.task_record(found)
        case DecisionRecord():
            return {"record": "decision"} | records.full_record(found)
        case BlockBody(block=block, text=text):
            names = ("id", "session_id", "kind", "role", "call_id", "tool")
            facts = {name: getattr(block, name) for name in names}
            return {"record": "block", **facts, "at": timestamp(block.since), "text": text}


async def _file(workspace: Workspace, path: str, project: str) -> str:
    """A path as memory has it. A relative one starts at the project's top, not in the proxy's folder."""
    top = await project_folder(workspace, project)
    return why.locate(str(Path(top, path)), top)[0] if Path(top).is_absolute() else path
