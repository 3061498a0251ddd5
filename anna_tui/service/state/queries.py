"""A session's working state and a project's lasting facts, for commands, screens and briefs."""

from collections.abc import AsyncIterator, Iterable

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.memory.state import brief, summaries
from anna_tui.model.briefs import Item
from anna_tui.model.checks import CheckKind
from anna_tui.model.findings import Page
from anna_tui.model.memory import Checkout
from anna_tui.model.states import Archive, Facts, SessionState, TestingFact
from anna_tui.redact import redact
from anna_tui.render.state import page_of_facts, page_of_state
from anna_tui.service.checks import STATIC, catches_of, checking_of
from anna_tui.service.derive.registry import derive
from anna_tui.service.derive.state import archived_at, read_state
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import Workspace
from anna_tui.store import projects, sessions, states
from anna_tui.store.memory import breakages

_RECENT_SECONDS, _CATCHES_LAST = 7 * 86_400, 30 * 86_400
_SESSIONS_SEARCHED, _MOST_OPEN, _MOST_UNFINISHED, _MOST_BRIEFED = 100, 100, 10, 2
_LONGEST_NAME, _LONGEST_VALUE = 80, 2_000


async def state_of(workspace: Workspace, session_id: str) -> SessionState:
    """A session's state. An archived one is read again from its blocks, and stays archived."""
    await derive(workspace, session=session_id, only="state")
    database, session = workspace.database, await get_session(workspace, session_id)
    state = await states.active(database, session_id) or await read_state(workspace, session)
    summary, metadata = summaries.summary_of(state, session), await states.metadata(database, session_id)
    return SessionState(session, state, summary, archived_at(workspace, session), metadata)


async def state_page(workspace: Workspace, session_id: str) -> Page:
    return page_of_state(await state_of(workspace, session_id), workspace.clock())


async def change_metadata(
    workspace: Workspace, session_id: str, values: dict[str, str], removed: Iterable[str] = ()
) -> None:
    """Sets and removes metadata of a session's state: all of it, or none."""
    database = workspace.database
    changes: dict[str, str | None] = dict.fromkeys(printable(name).strip() for name in removed)
    async with database.transaction():
        await get_session(workspace, session_id)
        if unknown := changes.keys() - await states.metadata(database, session_id):
            raise AnnaError(f"The state has no metadata named {min(unknown)!r}. `anna state` lists it.")
        changes |= dict(_fit_to_store(name, value) for name, value in values.items())
        await states.change_metadata(database, session_id, changes)


def _fit_to_store(name: str, value: str) -> tuple[str, str]:
    name = redact(printable(name).strip())
    if not 0 < len(name) <= _LONGEST_NAME or "\n" in name:
        raise AnnaError(f"Give the metadata a name of 1 to {_LONGEST_NAME} characters, on one line.")
    if len(value) > _LONGEST_VALUE:
        raise AnnaError(f"The value of {name} is over {_LONGEST_VALUE:,} characters. Shorten it.")
    # With its name, since that is what shows some values to be secret.
    return name, redact(f"{name}={printable(value)}").removeprefix(f"{name}=")


async def facts_of(workspace: Workspace, project: str, limit: int = 10) -> Facts:
    """A project's lasting facts, with `limit` archived summaries. A limit of -1 is none."""
    database = workspace.database
    await derive(workspace, project=project, only="memory")
    await derive(workspace, project=project, only="state")
    found = await states.archives(database, project, workspace.clock(), -1)
    still_open = await breakages.latest(database, project, _MOST_OPEN, only_open=True)
    red = {failure.name for each in still_open for failure in each.span.remaining}
    archived = [each for each in found if each.archived_at]
    unfinished = summaries.unfinished_in(found[:_SESSIONS_SEARCHED], red)[:_MOST_UNFINISHED]
    folder = await projects.folder_of(database, project)
    checking, catches = await checking_of(database, project, STATIC), await catches_of(database, project)
    shown = archived if limit < 0 else archived[:limit]
    return Facts(folder, await _testing_of(workspace, project, found), checking, catches, unfinished, shown)


async def _testing_of(workspace: Workspace, project: str, archives: Iterable[Archive]) -> list[TestingFact]:
    by_session = {each.session_id: each for each in archives}
    return [
        TestingFact(fact.command, fact.sessions, fact.latest.at, archive, fact.is_documented)
        for fact in await checking_of(workspace.database, project, [CheckKind.TEST])
        if (archive := by_session.get(fact.latest.session_id))
    ]


async def facts_page(workspace: Workspace, project: str, *, everything: bool) -> Page:
    return page_of_facts(await facts_of(workspace, project), everything=everything)


async def state_items(workspace: Workspace, session_id: str) -> AsyncIterator[Item]:
    """A session's state for the brief after a compaction. It writes nothing, since the agent is waiting."""
    database = workspace.database
    if session := await sessions.get(database, session_id, workspace.clock()):
        state, metadata = await read_state(workspace, session), await states.metadata(database, session_id)
        rule = profile_of(session.agent).compaction
        for item in brief.state_items(state, session_id, metadata, rule):
            yield item


async def start_items(
    workspace: Workspace, checkout: Checkout, session_id: str, agent: str = "", *, beside_others: bool = False
) -> AsyncIterator[Item]:
    """Unfinished work, what hooks and CI keep catching, and the test command, for a session's start.

    Failing tests are left to the items about breakages. The test command is not worth a brief of its own,
    so it needs unfinished work or `beside_others`. It is left out if the agent's own instructions give it.
    """
    now = workspace.clock()
    found = await states.archives(workspace.database, checkout.project, now, _SESSIONS_SEARCHED)
    roots = await projects.roots_of(workspace.database, checkout)
    recent = [
        replace(each, archived_at=None)  # a session that is still open has not left its work
        for each in found
        if each.root in roots and now - each.last_active < _RECENT_SECONDS
    ]
    unfinished = [each for each in summaries.unfinished_in(recent, ()) if each.session_id != session_id]
    for archive in unfinished[:_MOST_BRIEFED]:
        yield brief.unfinished_item(archive)
    catches = await catches_of(workspace.database, checkout.project, now - _CATCHES_LAST)
    # With no command to run first, the name of a red job tells an agent nothing that it can act on.
    for catch in [each for each in catches if each.sessions > 1 and each.command][:_MOST_BRIEFED]:
        yield brief.catch_item(catch)
    if unfinished or beside_others:
        others = [each for each in found if each.session_id != session_id]
        for fact in (await _testing_of(workspace, checkout.project, others))[:1]:
            if not (fact.is_documented and agent in ("", fact.latest.agent)):
                yield brief.testing_item(fact)
