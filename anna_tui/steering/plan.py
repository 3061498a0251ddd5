"""Everything that is new in one turn's request: changes first, then pins, notes and briefs."""

from collections.abc import Container, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.context.models import is_mistral
from anna_tui.model.directives import Directive
from anna_tui.model.rewrites import (
    NO_BRIEFS_KEY,
    Effect,
    Insertion,
    InsertionStatus,
    Rewrite,
    bridge_key,
    latest,
)
from anna_tui.steering.insertions import (
    PinnedText,
    append_briefs,
    append_notes,
    is_brief,
    note_key,
    replay,
    restate,
)
from anna_tui.steering.rewrites import PendingChange, RequestIndex, as_sent, due_rewrites, first_changed
from anna_tui.steering.thinking_blocks import thinking_rewrites


class SteeringState(Struct, frozen=True):
    """What the user wants of a session, and what anna has done to it so far."""

    pins: Sequence[PinnedText]
    changes: Sequence[PendingChange]
    notes: Sequence[Directive]
    withdrawn_notes: frozenset[int]
    insertions: list[Insertion]
    rewrites: list[Rewrite]
    unsendable: Sequence[int] = ()
    """The directives of pins and notes that are left out of the above, since their text has a placeholder."""

    @property
    def is_empty(self) -> bool:
        return not any((self.pins, self.changes, self.notes, self.insertions, self.rewrites, self.unsendable))

    @property
    def has_only_briefs(self) -> bool:
        return replace(self, insertions=[each for each in self.insertions if not is_brief(each)]).is_empty


class TurnInfo(Struct, frozen=True):
    compacted: bool
    """The agent says that this is its first request since it compacted."""
    new_summary: int | None
    cache_is_cold: bool
    repeat_after_characters: float
    answered: Container[str]
    """Those of the keys from `in_doubt` that an answered request has held."""
    briefs: Sequence[str] = ()


class RewritePlan(Struct, frozen=True):
    state: SteeringState
    """The state once the plan is carried out."""
    ended: list[Insertion]
    insertions: list[Insertion]
    rewrites: list[Rewrite]
    changed: int | None
    """The first part that is not as it was in the last request."""


def advance(indexed: RequestIndex, state: SteeringState, turn: TurnInfo) -> RewritePlan:
    earlier = [replace(each, status=_status(each, indexed, state, turn)) for each in state.insertions]
    ended = [now for now, before in zip(earlier, state.insertions, strict=True) if now != before]
    places = indexed.prefix_hashes
    taken_out = (each.prefix_hash for each in ended if each.status is InsertionStatus.WITHDRAWN)
    withdrawn = [places[each] for each in taken_out if each in places]

    active = latest(state.rewrites)
    is_free = turn.cache_is_cold or turn.new_summary is not None or turn.compacted
    free_from = 0 if is_free else min([indexed.unsent_from, *withdrawn])
    repeated = [key for key in indexed.newest_prompts if key in turn.answered]
    rewrites = due_rewrites(indexed, state.changes, active, free_from=free_from, repeated=repeated)
    first = first_changed(indexed, rewrites)
    changed = min(withdrawn if first is None else [first, *withdrawn], default=None)
    # An undo counts as accepted at once, since a retry has nothing further back to go to.
    undoes = bool(withdrawn) or any(rewrite.effect is Effect.RESTORE for rewrite in rewrites)
    rewrites += thinking_rewrites(indexed, active, changed, accepted=undoes)

    as_read = as_sent(indexed, active | latest(rewrites))
    added = restate(as_read, state.pins, earlier, turn.new_summary, turn.repeat_after_characters)
    added += append_notes(indexed, state.notes, earlier, turn.answered)
    if NO_BRIEFS_KEY not in active:
        added += append_briefs(indexed, turn.briefs, earlier)
    bridge = bridge_key(indexed.request.model)
    # Mistral needs a reply before added text. What was sent without one stays, until it is refused.
    if added and is_mistral(indexed.request.model) and not replay(earlier, indexed) and bridge not in active:
        rewrites.append(Rewrite(bridge, Effect.ADAPT))
    advanced = replace(state, insertions=earlier + added, rewrites=state.rewrites + rewrites)
    return RewritePlan(advanced, ended, added, rewrites, changed)


def in_doubt(indexed: RequestIndex, state: SteeringState) -> set[str]:
    """The keys for which it matters whether the provider has ever answered a request with them."""
    present = {id for _, each in replay(state.insertions, indexed) for id in each.directive_ids}
    notes = {note_key(note.text or "") for note in state.notes if note.id not in present}
    return notes | {change.key for change in state.changes}.intersection(indexed.newest_prompts)


def pending_rewrites(indexed: RequestIndex, state: SteeringState) -> list[Rewrite]:
    """The changes that are to go with the next request, for one that must not advance the session."""
    active = latest(state.rewrites)
    rewrites = due_rewrites(indexed, state.changes, active, free_from=len(indexed.request.parts))
    return rewrites + thinking_rewrites(indexed, active, first_changed(indexed, rewrites), accepted=False)


def _status(
    insertion: Insertion, indexed: RequestIndex, state: SteeringState, turn: TurnInfo
) -> InsertionStatus:
    if insertion.status is not InsertionStatus.ACTIVE:
        return insertion.status
    if state.withdrawn_notes.intersection(insertion.directive_ids):
        return InsertionStatus.WITHDRAWN
    # What was added to the old history must not come back, even if the new one reads the same. A note
    # has to, if this is the retry of the request that first carried it.
    is_note = any(note.id in insertion.directive_ids for note in state.notes)
    if turn.compacted and insertion.prefix_hash in indexed.prefix_hashes and not is_note:
        return InsertionStatus.RETIRED
    return InsertionStatus.ACTIVE
