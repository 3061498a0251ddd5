"""Everything that is new in one turn's request: changes first, then pins, notes and briefs."""

from collections.abc import Container, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.context.models import is_mistral
from anna_tui.model.directives import Directive
from anna_tui.model.parts import Role
from anna_tui.model.rewrites import (
    NO_BRIEFS_KEY,
    Effect,
    Insertion,
    InsertionStatus,
    Rewrite,
    bridge_key,
    latest,
)
from anna_tui.steering.insertions import PinnedText, append_notes, note_key, replay, restate
from anna_tui.steering.rewrites import (
    PendingChange,
    RequestIndex,
    applicable,
    as_sent,
    due_rewrites,
    first_changed,
)
from anna_tui.steering.thinking_blocks import thinking_rewrites


class SteeringState(Struct, frozen=True):
    """What the user wants of a session, and what anna has done to it so far."""

    pins: Sequence[PinnedText]
    wishes: Sequence[PendingChange]
    notes: Sequence[Directive]
    withdrawn_notes: frozenset[int]
    insertions: list[Insertion]
    rewrites: list[Rewrite]
    unsendable: Sequence[int] = ()
    """The directives of pins and notes that are left out of the above, since their text has a placeholder."""

    @property
    def is_empty(self) -> bool:
        return not any((self.pins, self.wishes, self.notes, self.insertions, self.rewrites, self.unsendable))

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
    """Of the keys that `in_doubt` gives, those that an answered request has held."""
    briefs: Sequence[str] = ()


class RewritePlan(Struct, frozen=True):
    course: SteeringState
    """With all of this done."""
    ended: list[Insertion]
    insertions: list[Insertion]
    rewrites: list[Rewrite]
    changed: int | None
    """The first part that is not as it was in the last request."""


def advance(places: RequestIndex, course: SteeringState, moment: TurnInfo) -> RewritePlan:
    earlier = [replace(each, fate=_fate(each, places, course, moment)) for each in course.insertions]
    ended = [now for now, before in zip(earlier, course.insertions, strict=True) if now != before]
    withdrawn = [
        index
        for index, each in replay(course.insertions, places.prefix_hashes)
        if _fate(each, places, course, moment) is InsertionStatus.WITHDRAWN
    ]

    active = latest(course.rewrites)
    is_free = moment.cache_is_cold or moment.new_summary is not None or moment.compacted
    free_from = 0 if is_free else min([places.unsent_from, *withdrawn])
    repeated = [key for key in places.newest_prompts if key in moment.answered]
    rewrites = due_rewrites(places, course.wishes, active, free_from=free_from, repeated=repeated)
    changed = min(
        (index for index in (first_changed(places, rewrites), *withdrawn) if index is not None), default=None
    )
    # An undo cannot be put on trial, since there is nothing further back to retreat to.
    undoes = bool(withdrawn) or any(rewrite.effect is Effect.RESTORE for rewrite in rewrites)
    rewrites += thinking_rewrites(places, active, changed, proven=undoes)

    parts = as_sent(places.request.parts, applicable(places, active | latest(rewrites)))
    request = replace(places.request, parts=parts)
    added = restate(
        request,
        places.prefix_hashes,
        course.pins,
        earlier,
        new_summary=moment.new_summary,
        repeat_after_characters=moment.repeat_after_characters,
    )
    added += append_notes(request, places.prefix_hashes, course.notes, earlier, moment.answered)
    if NO_BRIEFS_KEY not in active:
        added += _append_briefs(places, moment.briefs, earlier)
    if added and _needs_bridge(places, earlier) and bridge_key(request.model) not in active:
        rewrites.append(Rewrite(bridge_key(request.model), Effect.ADAPT))
    advanced = replace(course, insertions=earlier + added, rewrites=course.rewrites + rewrites)
    return RewritePlan(advanced, ended, added, rewrites, changed)


def is_brief(insertion: Insertion) -> bool:
    return not insertion.directive_ids


def _needs_bridge(places: RequestIndex, insertions: Sequence[Insertion]) -> bool:
    """Additions that were sent without one stay as they are, until the provider refuses them."""
    return is_mistral(places.request.model) and not replay(insertions, places.prefix_hashes)


def _unanswered_briefs(places: RequestIndex, insertions: Sequence[Insertion]) -> list[Insertion]:
    start = places.unsent_from
    return [
        each for index, each in replay(insertions, places.prefix_hashes) if index >= start and is_brief(each)
    ]


def _append_briefs(
    places: RequestIndex, texts: Sequence[str], insertions: Sequence[Insertion]
) -> list[Insertion]:
    """A request that is sent again gets what it got before, and no more."""
    request, end = places.request, next(reversed(places.prefix_hashes), None)
    if not texts or not end or request.parts[places.prefix_hashes[end]].role is not Role.USER:
        return []
    present = _unanswered_briefs(places, insertions)
    if any(each.prefix_hash == end for each in present) or not request.format.accepts_text(request.ending()):
        return []
    return [Insertion(end, text, ()) for text in texts if all(each.text != text for each in present)]


def in_doubt(places: RequestIndex, course: SteeringState) -> set[str]:
    """The keys for which it matters whether the provider has ever answered a request with them."""
    present = {id for _, each in replay(course.insertions, places.prefix_hashes) for id in each.directive_ids}
    notes = {note_key(note.text or "") for note in course.notes if note.id not in present}
    return notes | {wish.key for wish in course.wishes}.intersection(places.newest_prompts)


def pending_rewrites(places: RequestIndex, course: SteeringState) -> list[Rewrite]:
    """The changes that are to go with the next request, for one that must not advance the session."""
    active = latest(course.rewrites)
    rewrites = due_rewrites(places, course.wishes, active, free_from=len(places.request.parts))
    return rewrites + thinking_rewrites(places, active, first_changed(places, rewrites), proven=False)


def _fate(
    insertion: Insertion, places: RequestIndex, course: SteeringState, moment: TurnInfo
) -> InsertionStatus:
    if insertion.fate is not InsertionStatus.ACTIVE:
        return insertion.fate
    if course.withdrawn_notes.intersection(insertion.directive_ids):
        return InsertionStatus.WITHDRAWN
    # What was added to the old history must not come back, even if the new one reads the same. A note
    # has to, if this is the retry of the request that first carried it.
    is_note = any(note.id in insertion.directive_ids for note in course.notes)
    return (
        InsertionStatus.RETIRED
        if moment.compacted and insertion.prefix_hash in places.prefix_hashes and not is_note
        else InsertionStatus.ACTIVE
    )
