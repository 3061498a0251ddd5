"""The deriver of working states. It also archives those that have gone idle."""

from functools import partial

from anna_tui.machine.probes import user_name
from anna_tui.memory.state import dialogue, plans, tests
from anna_tui.memory.state.build import LAST_FEW, SessionTail, state_from
from anna_tui.memory.state.summaries import digest_of
from anna_tui.model.parts import Role
from anna_tui.model.sessions import Session
from anna_tui.model.states import WorkingState
from anna_tui.service.derive.deriver import Save
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.service.sessions import configured, limit_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import states
from anna_tui.store.cursors import Cursor
from anna_tui.store.memory import runs

_OPENING, _CALLS_SEARCHED = 20, 120
_BLOCKS, _ENDING, _PROMPTS, _PLAN_CALLS, _EDITS, _RUNS = 40, 12, 30, 150, 200, 30


async def step(workspace: Workspace, session: Session, cursor: Cursor) -> Save:
    state = await read_state(workspace, session)
    root, digest = checkout_of(session).root, digest_of(state, session)
    archived = archived_at(workspace, session)
    return partial(states.save, workspace.database, session, cursor.version, root, state, digest, archived)


async def archive_idle(workspace: Workspace) -> list[str]:
    """Archives the states of idle sessions, and returns their ids.

    Any number of long-lived processes may call it now and then: usually it is one read of a small index.
    """
    return await states.archive_idle(workspace.database, workspace.clock(), _idle_seconds(workspace))


def archived_at(workspace: Workspace, session: Session) -> float | None:
    due = session.last_active + _idle_seconds(workspace)
    return due if due <= workspace.clock() else None


async def read_state(workspace: Workspace, session: Session) -> WorkingState:
    """Works out a session's state from a bounded number of blocks, however long the session is."""
    database, id = workspace.database, session.id
    head = [
        number for start, stop in session.head.spans[-_ENDING:] for number in range(start, stop)[-_ENDING:]
    ]
    ending = head[-_ENDING:]
    async with database.transaction(write=False):
        suite_runs = [run for run in await runs.latest_of(database, id, _RUNS) if not run.stashed]
        widest = tests.widest(tests.decided(suite_runs))
        prompts = await states.latest_messages(database, id, Role.USER, _PROMPTS)
        shown = [run.origin.number for run in (*suite_runs[-1:], widest) if run]
        by_number = {each.number: each for each in await states.numbered_blocks(database, id, ending + shown)}
        tail = SessionTail(
            latest=await states.latest_blocks(database, id, _BLOCKS),
            ending=[by_number[number] for number in ending if number in by_number],
            prompts=prompts,
            commands=await states.opening_commands(database, id, _OPENING),
            preceding=await states.blocks_before(database, id, [each.number for each in prompts]),
            replies=await states.latest_messages(database, id, Role.ASSISTANT, LAST_FEW),
            planning=await states.latest_tool_uses(database, id, plans.TOOLS, _PLAN_CALLS),
            shipping=await states.latest_uses_with(database, id, dialogue.SHIPPERS, _CALLS_SEARCHED),
            edits=await states.edited_files(database, id, _EDITS),
            runs=suite_runs,
            run_calls=[by_number[number] for number in shown if number in by_number],
        )
    return state_from(tail, configured(workspace, session), user_name(), limit_of(workspace, session).tokens)


def _idle_seconds(workspace: Workspace) -> float:
    return workspace.config.idle_minutes * 60
