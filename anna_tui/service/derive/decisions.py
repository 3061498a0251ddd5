"""The deriver of decisions: routes, tasks, failing commands and proposed rules, and then breakages."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import msgspec
from msgspec import Struct, field

from anna_tui.memory.decisions import errors, proposals, repeats, routes
from anna_tui.memory.decisions.tasks import draft_of
from anna_tui.memory.text.statements import words_of_user
from anna_tui.model.decisions import Draft
from anna_tui.model.instructions import Instruction
from anna_tui.model.memory import Task
from anna_tui.model.sessions import Session
from anna_tui.model.tools import ToolKind
from anna_tui.service.derive.deriver import Save, idle_before
from anna_tui.service.derive.drafts import retract, save_drafts, withdraw_misquotes
from anna_tui.service.derive.repeats import propose_repeated
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import copies, cursors
from anna_tui.store.cursors import Cursor
from anna_tui.store.database import Database, as_json
from anna_tui.store.decisions import evidence, instructions, subjects
from anna_tui.store.decisions.evidence import Span
from anna_tui.store.memory import breakages, checkouts
from anna_tui.tools.catalog import kind_of

_BREAKAGES_AT_ONCE = 200


class DecisionsState(Struct):
    """What the deriver keeps in its cursor."""

    last_request: int = 0
    """The block of the last request, whose work may go on."""
    streaks: errors.Streaks = field(default_factory=errors.Streaks)


async def step(workspace: Workspace, session: Session, cursor: Cursor) -> Save | None:
    """Reads as far as memory has, and waits if memory is in the middle of the session."""
    database, is_idle = workspace.database, session.last_active < idle_before(workspace)
    state = msgspec.json.decode(cursor.state or "{}", type=DecisionsState)
    async with database.transaction(write=False):
        memory = await cursors.get(database, cursors.MEMORY, session.id)
        if not memory or memory.revision is None:
            return None
        stop = memory.next_block
        new, unsettled = Span(session.id, cursor.next_block, stop), Span(session.id, state.last_request, stop)
        tasks = await evidence.tasks_in(database, unsettled)
        drafts, is_working = await _about_requests(database, session, tasks, unsettled, is_idle)
        drafts += await _about_commands(database, new, tasks, state.streaks)
        proposed, given = await _about_prompts(database, session, new)
    state.last_request = tasks[-1].origin.number if tasks else stop
    reached = Cursor(cursor.version, memory.revision, stop, as_json(state), expires_when_idle=is_working)

    async def save() -> None:
        if not await cursors.get(database, cursors.MEMORY, session.id):
            return  # a rebuild has begun meanwhile
        if not cursor.state:
            rules = [each.text for each in proposed] + [each.rule for each in given]
            await withdraw_misquotes(workspace, session.id, tasks, rules)
            await instructions.clear(database, session.id)
        await save_drafts(workspace, memory_of(session), drafts + proposed)
        await instructions.add(database, memory_of(session), given)
        await cursors.save_decisions(database, session.id, reached)

    return save


async def across_sessions(workspace: Workspace, project: str | None) -> None:
    await _update_errors(workspace, project)
    await propose_repeated(workspace, project)


async def _update_errors(workspace: Workspace, project: str | None) -> None:
    """Makes error decisions from the breakages that have changed, in one project or in all."""
    database = workspace.database
    for each in [project] if project else await subjects.undecided_projects(database):
        while await subjects.has_undecided(database, each):
            async with database.transaction():
                if await checkouts.stale_checkout(database, each):
                    break  # its breakages are being worked out again, and whoever does that calls this
                await _about_breakages(workspace, each)


async def _about_requests(
    database: Database, session: Session, tasks: Sequence[Task], whole: Span, is_idle: bool
) -> tuple[list[Draft], bool]:
    """The routing and task decisions of some requests, and whether the last one's work goes on."""
    if not tasks:
        return [], False
    starts = [task.origin.number for task in tasks]
    spans = [Span(session.id, start, stop) for start, stop in pairwise([*starts, whole.stop])]
    last_words = await evidence.last_words(database, session.id, spans)
    is_working = not (is_idle or (starts[-1] in last_words and last_words[starts[-1]].closes))
    calls = await evidence.routing_calls(database, whole)
    if calls and is_working and kind_of(await evidence.last_tool(database, whole)) is ToolKind.ADD_STEP:
        calls = [call for call in calls if call.number < starts[-1]]  # the list is still being written
    touches = await evidence.touches(database, whole) if len(tasks) > 1 or not is_working else {}
    drafts = []
    for task, span in zip(tasks, spans, strict=True):
        routed = routes.drafts_of(task, [call for call in calls if span.start <= call.number < span.stop])
        drafts += routed
        has_ended = span.start in last_words and not (is_working and task is tasks[-1])
        if has_ended and (routed or task.id in touches or session.parent_id):
            drafts.append(draft_of(task, last_words[span.start], touches.get(task.id, []), session.parent_id))
    return drafts, is_working


async def _about_prompts(
    database: Database, session: Session, new: Span
) -> tuple[list[Draft], list[Instruction]]:
    """The rules that the user stated, and the instructions that they gave. A fork's copy is no repeat."""
    proposed, given = [], []
    prompts = await evidence.prompts_in(database, new)
    copied = await copies.blocks_of(database, session.id) if prompts else ()
    for number, block_id, at, text in prompts:
        typed = words_of_user(text, session)
        proposed += proposals.drafts_of(typed, session.id, at, block_id)
        if number not in copied:
            given += repeats.given_in(typed, session.id, at, block_id)
    return proposed, given


async def _about_commands(
    database: Database, new: Span, tasks: Sequence[Task], streaks: errors.Streaks
) -> list[Draft]:
    if not (streaks.by_command or await evidence.has_failures(database, new)):
        return []
    starts, ids = [task.origin.number for task in tasks], [None, *(task.id for task in tasks)]
    changed = streaks.follow(await evidence.tries_in(database, new, lambda n: ids[bisect_right(starts, n)]))
    outputs = await evidence.texts_of(database, (each.last_failure.block_id for each in changed))
    return [
        errors.streak_draft(each, new.session_id, outputs[each.last_failure.block_id]) for each in changed
    ]


async def _about_breakages(workspace: Workspace, project: str) -> None:
    database = workspace.database
    ids = await subjects.take_undecided(database, project, _BREAKAGES_AT_ONCE)
    found = list(filter(errors.deserves_decision, (await breakages.by_ids(database, ids)).values()))
    involved = (id for each in found for id in (each.span.red.run_id, *each.roles))
    task_of, earlier = await evidence.task_ids(database, involved), await breakages.repeats(database, ids)
    drafts = [errors.breakage_draft(each, task_of, earlier.get(each.id)) for each in found]
    await save_drafts(workspace, project, drafts)
    await retract(workspace, project, set(ids) - {each.id for each in found})
