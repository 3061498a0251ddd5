"""Questions about a project's edits, checks and breakages. Call `derive` or `open_memory` first."""

import os
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.memory.text.diffs import Diff, is_test_file
from anna_tui.memory.text.edit_outcomes import outcome_of
from anna_tui.memory.text.similarity import best_matches, query_words, rescored
from anna_tui.model.breakages import Breakage
from anna_tui.model.checks import CheckKind
from anna_tui.model.findings import Chain, EditOutcome, Match
from anna_tui.model.memory import Edit, Revert, SuiteRun, Task
from anna_tui.model.sessions import Session
from anna_tui.service.derive.registry import derive
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.projects.identity import follow
from anna_tui.service.sessions import find_session, working_project
from anna_tui.service.workspace import Workspace
from anna_tui.store import projects
from anna_tui.store.database import Database
from anna_tui.store.memory import breakages, edits, reasons, runs, tasks

_Record = TypeVar("_Record")
_ByIds = Callable[[Database, list[str]], Awaitable[dict[str, _Record]]]

ALL = -1
_HOLDERS_PER_WORD = 1_000
_MOST_COUNTED = 20_000  # only the logarithm of the count weighs
_EDITS_PER_MATCH = 3


async def open_memory(
    workspace: Workspace, folder: str | None = None, session_name: str | None = None
) -> tuple[str, Session | None]:
    """The project of a named session, of a folder or of the working folder, with its memory up to date."""
    session = await find_session(workspace, session_name) if session_name else None
    if session:
        project = memory_of(session)
    elif folder:
        project = await named_project(workspace, folder)
    else:
        project = await working_project(workspace)
    await derive(workspace, project=project, only="memory")
    return project, session


async def named_project(workspace: Workspace, folder: str) -> str:
    """The project of a folder. One that is gone has to have been a project's own, or a worktree of it."""
    database, path = workspace.database, full_path(folder)
    place = await follow(database, path)
    if not os.path.isdir(path):  # noqa: PTH112 - it does not raise for a name that is too long
        stored = await projects.get(database, place.project.id)
        known = {stored.folder, *await projects.worktrees(database, stored.id)} if stored else set()
        if known.isdisjoint((path, place.site.folder)):
            raise AnnaError(f"{folder} is not a folder, nor the project of any session.")
    return place.project.id


def full_path(folder: str) -> str:
    return os.path.abspath(os.path.expanduser(printable(folder)))  # noqa: PTH100, PTH111 - these do not raise


async def runs_of(workspace: Workspace, session: Session) -> list[SuiteRun]:
    """A session's test runs, oldest first."""
    return await checks_of(workspace, session, CheckKind.TEST)


async def checks_of(workspace: Workspace, session: Session, kind: CheckKind | None = None) -> list[SuiteRun]:
    """A session's runs of one kind of check or of all, oldest first."""
    return await runs.latest_of(workspace.database, session.id, ALL, kind)


async def what_broke(
    workspace: Workspace,
    project: str,
    limit: int = ALL,
    *,
    session_id: str | None = None,
    agent: str | None = None,
    only_open: bool = False,
    kind: CheckKind | None = None,
    since: float = 0,
    with_routine: bool = True,
) -> list[Breakage]:
    """The project's breakages, newest first."""
    database = workspace.database
    return await breakages.latest(
        database,
        project,
        limit,
        session_id=session_id,
        agent=agent,
        only_open=only_open,
        kind=kind,
        since=since,
        with_routine=with_routine,
    )


async def to_act_on(
    workspace: Workspace, project: str, limit: int, *, agent: str | None, since: float
) -> tuple[list[Breakage], int]:
    """What is open, recurs or is green by a changed test, newest first, and how many others there are."""
    return await breakages.to_act_on(workspace.database, project, limit, agent, since, workspace.clock())


async def count_routine(
    workspace: Workspace,
    project: str,
    *,
    session_id: str | None = None,
    agent: str | None = None,
    since: float = 0,
) -> int:
    """How many breakages `what_broke` leaves out as routine."""
    return await breakages.count_routine(workspace.database, project, session_id, agent, since)


async def find_breakage(workspace: Workspace, id: str) -> Breakage:
    return await _find(workspace, breakages.by_ids, "breakage", id, "`anna broke` lists them.")


async def find_edit(workspace: Workspace, id: str) -> Edit:
    return await _find(workspace, edits.by_ids, "edit", id, "`anna edits` lists them.")


async def find_run(workspace: Workspace, id: str) -> SuiteRun:
    return await _find(workspace, runs.by_ids, "run", id, "`anna checks --json` lists a session's.")


async def find_task(workspace: Workspace, id: str) -> Task:
    return await _find(workspace, tasks.by_ids, "task", id, "`anna task` shows a session's current one.")


async def _find(workspace: Workspace, by_ids: _ByIds[_Record], kind: str, id: str, hint: str) -> _Record:
    id = printable(id)
    if not (found := (await by_ids(workspace.database, [id])).get(id)):
        raise AnnaError(f"There is no {kind} {id}. {hint}")
    return found


async def chain_of(workspace: Workspace, breakage: Breakage) -> Chain:
    database, span = workspace.database, breakage.span
    involved = await edits.by_ids(database, breakage.roles)
    culprit = involved.get(breakage.culprit.edit_id) if breakage.culprit else None
    asked = await tasks.by_ids(database, [culprit.task_id] if culprit else [])
    seen = filter(None, (span.red, *span.still_red, span.green))
    claims = await tasks.claims_about(database, (run.run_id for run in seen))
    earlier = await breakages.by_ids(database, (await breakages.repeats(database, [breakage.id])).values())
    request = next((task.request for task in asked.values()), "")
    return Chain(breakage, involved, request, claims, next(iter(earlier.values()), None))


async def latest_edits(
    workspace: Workspace,
    project: str,
    limit: int = ALL,
    *,
    file: str | None = None,
    agent: str | None = None,
    session_id: str | None = None,
) -> list[EditOutcome]:
    """The project's edits with their outcomes, newest first."""
    found = await edits.latest(
        workspace.database, project, limit, file=file, agent=agent, session_id=session_id
    )
    return await outcomes_of(workspace, found)


async def outcomes_of(workspace: Workspace, found: Sequence[Edit]) -> list[EditOutcome]:
    database, ids = workspace.database, [edit.id for edit in found]
    asked = await tasks.by_ids(database, {edit.task_id for edit in found})
    roles, reverts = await breakages.roles_of(database, ids), await edits.reverts_of(database, ids)
    involved = await breakages.by_ids(database, {id for parts in roles.values() for _, id in parts})
    statuses = await runs.next_statuses(database, ids)
    reverts_by_edit: dict[str, list[Revert]] = {}
    for revert in reverts:
        for edit_id in (revert.edit_id, revert.by_edit_id):
            reverts_by_edit.setdefault(edit_id, []).append(revert)
    return [
        outcome_of(
            edit,
            asked[edit.task_id].request if edit.task_id in asked else "",
            [(role, involved[id]) for role, id in roles.get(edit.id, ()) if id in involved],
            reverts_by_edit.get(edit.id, ()),
            statuses.get(edit.id),
        )
        for edit in found
    ]


async def tried_before(
    workspace: Workspace, project: str, text: str, limit: int, *, besides: str | None = None
) -> list[Match]:
    """The tasks most like a description, best first. `besides` is the id of a task to leave out."""
    database, words = workspace.database, query_words(text)
    holders = {word: await edits.serials_with(database, project, [word], _HOLDERS_PER_WORD) for word in words}
    if common := [word for word in words if len(holders[word]) == _HOLDERS_PER_WORD]:
        # Only the latest edits with a common word were fetched. Those that have every word count as well.
        with_all = await edits.serials_with(
            database, project, [w for w in words if holders[w]], _HOLDERS_PER_WORD
        )
        holders |= {word: list({*holders[word], *with_all}) for word in common}
    total = await edits.count(database, project, _MOST_COUNTED)
    candidates = best_matches(holders, total, 40 * limit)
    best = rescored(holders, total, await reasons.said_of(database, candidates))
    places = await edits.places(database, (serial for serial, _ in best))
    best = [(serial, score) for serial, score in best if serial in places]
    groups: dict[str | int, list[tuple[int, float]]] = {}
    for serial, score in sorted(best, key=lambda each: (-each[1], -places[each[0]][1])):
        if not (besides and places[serial][0] == besides):
            groups.setdefault(places[serial][0] or serial, []).append((serial, score))
    chosen = [group[: 4 * _EDITS_PER_MATCH] for group in groups.values()][:limit]
    found = await edits.by_serials(database, (serial for group in chosen for serial, _ in group))
    outcomes = dict(zip(found, await outcomes_of(workspace, list(found.values())), strict=True))
    asked = await tasks.by_ids(database, {edit.task_id for edit in found.values()})
    matches = []
    for group in chosen:
        group.sort(key=lambda each: (-each[1], _tie_break(outcomes[each[0]])))
        shown = tuple(outcomes[serial] for serial, _ in group[:_EDITS_PER_MATCH])
        matches.append(Match(group[0][1], asked.get(shown[0].edit.task_id or ""), shown))
    return matches


def _tie_break(outcome: EditOutcome) -> tuple[bool, ...]:
    """Orders equal matches: what went wrong first, then code, then tests, then documents."""
    return not outcome.kind.is_warning, Diff(outcome.edit.change).is_prose, is_test_file(outcome.edit.file)
