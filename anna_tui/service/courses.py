"""Loads a session's course from the store, and writes a request as that course has it."""

from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import Effect, bridge_key, latest
from anna_tui.service.directing import standing_in
from anna_tui.service.exchanges import Rewritten
from anna_tui.service.pinning import pinned_texts
from anna_tui.service.workspace import Workspace
from anna_tui.steering.advancing import Course
from anna_tui.steering.restating import replay
from anna_tui.steering.rewriting import Places, Wish, applicable, first_changed
from anna_tui.steering.thinking import asks_to_bind
from anna_tui.store import blocks, rewrites
from anna_tui.wire.revising import BINDING_BETA, Revision, Written, revised


async def load_course(workspace: Workspace, session_id: str) -> Course:
    database = workspace.database
    async with database.transaction(write=False):
        standing = await standing_in(workspace, session_id)
        changed, pinned = (
            await blocks.by_ids(database, standing.changes),
            {pin.block_id for pin in standing.pins},
        )
        return Course(
            await pinned_texts(workspace, standing),
            [
                Wish(block.key, block.digest, standing.changes[block.id], block.id in pinned)
                for block in changed.values()
                if block.kind is not Kind.TOOL_DEFINITION  # those are for sessions that have yet to start
            ],
            standing.notes,
            standing.withdrawn_notes,
            await rewrites.insertions(database, session_id),
            await rewrites.of_session(database, session_id),
        )


def rewritten(
    places: Places,
    course: Course,
    *,
    is_turn: bool,
    changed: int | None = None,
    written: Written | None = None,
) -> Rewritten | None:
    """None if the agent's own bytes will do. `changed` is where this request first departs from the last."""
    active = latest(course.rewrites)
    applied = applicable(places, active)
    additions = tuple(
        (index, insertion.text) for index, insertion in replay(course.insertions, places.trails)
    )
    # A side request that has nothing of the session's history is left as it is.
    shares_history = is_turn or bool(additions) or any(key in places.keys for key in active)
    binds = shares_history and asks_to_bind(places.request, active)
    texts = {index: rewrite.text for index, rewrite in applied.items() if rewrite.effect is not Effect.VOID}
    if not (texts or additions or binds):
        return None
    on_trial = first_changed(places, (rewrite for rewrite in applied.values() if not rewrite.proven))
    departures = [index for index in (changed, on_trial) if index is not None and index < places.unsent_from]
    bridges = bridge_key(places.request.model) in active
    revision = Revision(texts, additions, binds, min(departures, default=None), bridges)
    body = revised(places.request, revision, written)
    return Rewritten(body, BINDING_BETA if binds else None, additions, tuple(applied.values()))
