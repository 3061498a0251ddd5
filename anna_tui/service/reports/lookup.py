"""Any record by its id alone, and the failures that bear on a file or a test."""

import asyncio

from anna_tui.display import one_line, printable
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block
from anna_tui.model.breakages import Breakage
from anna_tui.model.checks import CheckKind
from anna_tui.model.decisions import DecisionRecord
from anna_tui.model.findings import Chain, EditOutcome
from anna_tui.model.memory import SuiteRun, Task
from anna_tui.service.context.blocks import BlockBody, find_blocks, read_block
from anna_tui.service.decisions.queries import get_record
from anna_tui.service.memory import queries
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.sessions import get_session, working_project
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import records
from anna_tui.store.memory import lookup

Found = EditOutcome | SuiteRun | Chain | Task | BlockBody | DecisionRecord
_BREAKAGES_SEARCHED = 2_000
_LOOKS, _SECONDS_BETWEEN_LOOKS = 30, 0.05


class NoSuchRecord(AnnaError):
    """An unknown id. Another project's counts as unknown, so that no answer shows that it exists."""


async def find_project(workspace: Workspace, folder: str | None) -> str:
    """The project of a named folder, with its memory up to date, or else that of the working folder."""
    return (await queries.open_memory(workspace, folder))[0] if folder else await working_project(workspace)


async def fetch(workspace: Workspace, record_id: str, project: str | None) -> Found:
    """The record with an id, from any project if none is given. A block is as the agent last sent it."""
    database, record_id = workspace.database, printable(record_id).strip().strip("[]")
    for decision in await records.starting(database, record_id, 1):
        if decision.id == record_id and project in (None, decision.project):
            return await get_record(workspace, record_id)
    source = await lookup.kind_and_session(database, record_id)
    session = await get_session(workspace, source[1]) if source else None
    if not session or project not in (None, memory_of(session)):
        where = " in this project" if project else ""
        raise NoSuchRecord(f"There is no record {one_line(record_id, 40)}{where}.")
    match source:
        case "edit", _:
            return (await queries.outcomes_of(workspace, [await queries.find_edit(workspace, record_id)]))[0]
        case "run", _:
            return await queries.find_run(workspace, record_id)
        case "breakage", _:
            return await queries.chain_of(workspace, await queries.find_breakage(workspace, record_id))
        case "task", _:
            return await queries.find_task(workspace, record_id)
    return await read_block(workspace, (await find_blocks(workspace, [record_id]))[0])


async def calling_block(workspace: Workspace, project: str, call_id: str) -> Block | None:
    """The block of a tool call. It waits a moment, since the tool may run before its call is recorded."""
    for _ in range(_LOOKS):
        if block_id := await lookup.block_of_call(
            workspace.database, project, printable(call_id), workspace.clock()
        ):
            return (await find_blocks(workspace, [block_id]))[0]
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    return None


async def related_failures(
    workspace: Workspace,
    project: str,
    limit: int,
    *,
    file: str | None = None,
    text: str | None = None,
    kind: CheckKind | None = None,
    since: float = 0,
) -> list[Breakage]:
    """The breakages about a file or folder, or with a text in a test, error or file.

    Open ones come first, and routine ones last.
    """
    found = [
        each
        for each in await queries.what_broke(workspace, project, _BREAKAGES_SEARCHED, kind=kind, since=since)
        if (not file or _involves(each, file)) and (not text or _mentions(each, text))
    ]
    return sorted(found, key=lambda each: (bool(each.ending), each.is_routine))[:limit]


def _files_of(breakage: Breakage) -> list[str]:
    attempts = (edit for attempt in breakage.repair.attempts for edit in attempt.edits)
    edited = [edit.file for edit in (*breakage.suspects, *attempts, *breakage.repair.fixes)]
    return edited + [failure.file for failure in breakage.span.failures]


def _involves(breakage: Breakage, file: str) -> bool:
    return file == "." or any(f"{each}/".startswith(f"{file}/") for each in _files_of(breakage))


def _mentions(breakage: Breakage, text: str) -> bool:
    errors = (f"{failure.name} {failure.text}" for failure in breakage.span.failures)
    said = "\n".join([breakage.id, breakage.span.scope.runner, *errors, *_files_of(breakage)]).casefold()
    return all(word in said for word in text.casefold().split())
