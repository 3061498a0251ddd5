"""Finding decisions, and tracing them to their roots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from anna_tui.display import printable
from anna_tui.errors import AnnaError, StoreError
from anna_tui.memory import patterns
from anna_tui.memory.text.similarity import best_matches, query_words
from anna_tui.memory.text.words import words_in
from anna_tui.model.decisions import (
    CURRENT,
    AuditAction,
    AuditEvent,
    Branch,
    Decider,
    Decision,
    DecisionRecord,
    DecisionState,
    DecisionType,
    Link,
)
from anna_tui.model.findings import Pattern
from anna_tui.render.decisions import lineage_tree
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import records, subjects

_MOST_COMPARED = 1_000


def looks_like_id(text: str) -> bool:
    return bool(re.fullmatch(r"d-[a-z2-7]{1,9}", text))


async def find_decision(workspace: Workspace, name: str, project: str | None = None) -> Decision:
    """Finds a decision by its id or a unique prefix of it. If a project is given, another's is not found."""
    name = printable(name).strip()
    found = await records.starting(workspace.database, name, 20) if name else []
    found = [each for each in found if project in (None, each.project)]
    if not found:
        raise AnnaError(f"There is no decision {name}. `anna decisions` lists them.")
    if len(found) > 1:
        examples = f"{found[0].id} and {found[1].id}"
        raise AnnaError(f"Several decisions start with {name}, such as {examples}. Type more of the id.")
    return found[0]


async def query(
    workspace: Workspace,
    project: str,
    *,
    session_id: str | None = None,
    type: DecisionType | None = None,
    text: str = "",
    states: Iterable[DecisionState] = CURRENT,
    limit: int = -1,
    with_routine: bool = True,
) -> list[Decision]:
    """The project's decisions, newest first. Each word of `text` has to occur, in any case."""
    await _archive_expired(workspace)
    words = printable(text).split()
    return await records.matching(
        workspace.database, project, session_id, type, words, states, limit, with_routine=with_routine
    )


async def count_routine(workspace: Workspace, project: str, session_id: str | None = None) -> int:
    return await records.count_routine(workspace.database, project, session_id)


async def lessons_like(workspace: Workspace, project: str, text: str, limit: int) -> list[Decision]:
    """What users and agents have written down that shares rare words with a description, best first."""
    written = [
        each
        for type in (DecisionType.NOTE, DecisionType.LESSON)  # of equal matches, the later here wins
        for each in reversed(await query(workspace, project, type=type, limit=_MOST_COMPARED))
    ]
    words = [set(words_in(each.text)) for each in written]
    holders = {word: [n for n, its in enumerate(words) if word in its] for word in query_words(text)}
    return [written[number] for number in best_matches(holders, len(written), limit)]


async def records_of(workspace: Workspace, decisions: Sequence[Decision]) -> list[DecisionRecord]:
    """The decisions, each with its links and its audit trail."""
    ids = [each.id for each in decisions]
    links: dict[str, list[Link]] = defaultdict(list)
    events: dict[str, list[AuditEvent]] = defaultdict(list)
    for link in await records.links_of(workspace.database, ids):
        links[link.source_id].append(link)
        links[link.target_id].append(link)
    for event in await records.events_of(workspace.database, ids):
        events[event.decision_id].append(event)
    return [DecisionRecord(each, tuple(links[each.id]), tuple(events[each.id])) for each in decisions]


async def get_record(workspace: Workspace, name: str, project: str | None = None) -> DecisionRecord:
    await _archive_expired(workspace)
    return (await records_of(workspace, [await find_decision(workspace, name, project)]))[0]


async def lineage(workspace: Workspace, decision: Decision) -> list[Branch]:
    """A decision's tree: all that it stems from, up to the roots, and all that stems from it."""
    database = workspace.database
    await _archive_expired(workspace)
    async with database.transaction(write=False):
        found = await records.by_ids(database, await records.kin_of(database, decision.id))
        return lineage_tree(found, await records.links_of(database, found))


async def routing_patterns(workspace: Workspace, project: str, agent: str | None = None) -> list[Pattern]:
    """Which choices succeeded for which intent, surest first."""
    found = patterns.routing(await subjects.routing_cases(workspace.database, project, agent))
    return sorted(found, key=lambda pattern: -pattern.confidence)


async def _archive_expired(workspace: Workspace) -> None:
    database, now = workspace.database, workspace.clock()
    if await records.expired_ids(database, now):
        with suppress(StoreError):  # a store that takes no writes can still be read
            async with database.transaction():
                ids = await records.expired_ids(database, now)
                events = [AuditEvent(id, now, AuditAction.ARCHIVED, Decider.ANNA, "it expired") for id in ids]
                await records.add_events(database, events)
