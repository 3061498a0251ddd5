"""Joins the record of steps to memory."""

import os
from collections.abc import Iterable, Sequence

from anna_tui.memory.extract.cursor import ExtractorState
from anna_tui.memory.extract.steps import StepRecord, is_accounted_for
from anna_tui.model.memory import Checkout
from anna_tui.store import projects
from anna_tui.store.database import Database
from anna_tui.store.memory import edits
from anna_tui.store.steps import records, spans


async def step_record(
    database: Database, session_id: str, state: ExtractorState, call_ids: Iterable[str]
) -> StepRecord:
    """The steps of some calls, and all that are new to the state. It needs a transaction."""
    found = await spans.of_calls(database, session_id, call_ids)
    since = min([state.watched_until, *(span.began for span in found)])
    steps = await records.involving(database, state.checkout.project, session_id, since)
    by_call = {(session_id, span.call.id): span for span in found}
    missing = {(call.session_id, call.id) for step in steps for call in step.calls} - by_call.keys()
    for other in {session for session, _ in missing}:
        ids = (id for session, id in missing if session == other)
        by_call |= {(other, span.call.id): span for span in await spans.of_calls(database, other, ids)}
    until = max([await spans.last_end(database, session_id), *(step.at for step in steps)])
    return StepRecord(session_id, steps, by_call, until)


async def withdraw_accounted_for(
    database: Database, project: str, checkout_id: int, times: Sequence[float]
) -> list[float]:
    """Removes the outside edits around these times that an imported session made. Returns their times.

    Either of the two may be read first.
    """
    rivals = await edits.outside_and_unwatched(database, project, checkout_id, min(times), max(times))
    doubles = [edit for edit, inferred in rivals.items() if is_accounted_for(edit, inferred)]
    await edits.remove(database, (edit.id for edit in doubles))
    return [edit.origin.at for edit in doubles]


async def roots_of(database: Database, checkout: Checkout) -> list[str]:
    """The folders that a checkout has been in, as agents spell them and as steps do."""
    roots = await projects.roots_of(database, checkout)
    return sorted(roots | {os.path.realpath(root) for root in roots if root.startswith("/")})
