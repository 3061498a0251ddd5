"""Finds the session that a fork came from, and gives the fork its pins and what anna did to its history."""

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.blocks import Block
from anna_tui.model.directives import Directive, Verb
from anna_tui.model.parts import Part, Role
from anna_tui.model.rewrites import InsertionStatus
from anna_tui.service.directives import active_directives, issue
from anna_tui.service.recording.block_ids import unused_ids
from anna_tui.service.steering.pins import pins_in
from anna_tui.service.workspace import Workspace
from anna_tui.steering.rewrites import RequestIndex
from anna_tui.store import blocks, rewrites

_DISTINCTIVE_LENGTH = 40
_DISTINCTIVE_ID_LENGTH = 12


class Fork(Struct, frozen=True):
    session_id: str
    origin_id: str
    at: float
    """When the origin made the last reply that the two share."""


async def find_fork(workspace: Workspace, session_id: str, indexed: RequestIndex) -> Fork | None:
    """Where a session branched off, judged by the model's output alone: users repeat themselves."""
    keys = [key for key, index in indexed.keys.items() if _is_distinctive(indexed.request.parts[index])]
    found = await rewrites.origin_of(workspace.database, session_id, keys)
    return Fork(session_id, *found) if found else None


def _is_distinctive(part: Part) -> bool:
    if part.role is not Role.ASSISTANT:
        return False
    if part.call_id:
        return len(part.call_id) >= _DISTINCTIVE_ID_LENGTH
    return part.opaque or len(part.text) >= _DISTINCTIVE_LENGTH


async def inherit(workspace: Workspace, fork: Fork, now: float) -> None:
    database = workspace.database
    async with database.transaction():
        history = await rewrites.of_session(database, fork.origin_id)
        changed = [each for each in history if each.accepted and each.at <= fork.at]
        await rewrites.add(database, fork.session_id, changed, now)
        active, batch = await active_directives(workspace, fork.origin_id), []
        for pin in active.pins:
            block = await _in_fork(workspace, fork, pin.block_id, pin.version)
            batch.append(Directive(Verb.PIN, block.id, 1, pin.position))
        applied = {each.directive_id for each in changed}
        for block_id, change in active.changes.items():
            if change and change.text and change.id not in applied:
                block = await _in_fork(workspace, fork, block_id, change.version or 1)
                batch.append(replace(change, block_id=block.id, version=1))
        await issue(workspace, fork.session_id, batch)
        # What restated one of the origin's pins has restated the fork's, which is therefore not owed.
        own = {pin.block_id: pin.directive_id for pin in await pins_in(workspace, fork.session_id)}
        heirs = {
            pin.directive_id: own[new.block_id or ""] for pin, new in zip(active.pins, batch, strict=False)
        }
        shared = [
            replace(each, directive_ids=tuple(heirs.get(id, id) for id in each.directive_ids))
            for each in await rewrites.insertions(database, fork.origin_id)
            if each.status is InsertionStatus.ACTIVE and each.at <= fork.at
        ]
        await rewrites.add_insertions(database, fork.session_id, shared, now)


async def _in_fork(workspace: Workspace, fork: Fork, block_id: str, version: int) -> Block:
    """The fork's own block for one of the origin's, copied if the fork's history no longer holds it."""
    database = workspace.database
    original = (await blocks.versions(database, block_id))[version - 1]
    if own := await blocks.by_key(database, fork.session_id, original.key):
        return own
    [copy_id] = (await unused_ids(database, fork.session_id, {original.key})).values()
    number = await blocks.next_number(database, fork.session_id)
    copy = replace(original, id=copy_id, session_id=fork.session_id, number=number, version=1)
    await blocks.add(database, [(copy, await blocks.content(database, original))])
    return copy
