"""Decides which pins, notes and briefs a request must add, and where.

Text is only ever added where nothing has been sent yet: at the end of a request, or after a summary
that is new. From then on it is added again to every request with the same history. So neither pinning
nor unpinning changes a prefix to which the provider has bound its cache and the model's thinking.
"""

from collections.abc import Container, Sequence

from msgspec import Struct

from anna_tui.model.blocks import Zone
from anna_tui.model.directives import Directive, Pin
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.rewrites import Insertion, InsertionStatus, handed_notes, sent_directives
from anna_tui.steering.rewrites import RequestIndex
from anna_tui.wire.keys import in_conversation
from anna_tui.wire.parts import note_part

MAX_HOOK_BYTES = 9_500
"""From 10,000 on, agents give the model a preview of a hook's text and the name of a file."""
_SHORTEST_QUOTE = 20  # characters; anything shorter turns up in other text by chance
_INTRODUCTION = "The user pinned the following, to keep it in view. It is repeated word for word."


class PinnedText(Struct, frozen=True):
    pin: Pin
    text: str
    digest: str
    origin: str
    """Who said it, so that a tool's output is not taken for the user's words."""
    typed: bool
    """The user wrote it for the pin, so no request has held it before."""


class _View:
    """The parts in which a pin's text counts as present."""

    def __init__(self, parts: Sequence[Part], start: int, always_read: Sequence[Part] = ()) -> None:
        self._start, self._parts = start, parts[start:]
        self._digests = {part.digest for part in (*always_read, *self._parts)}

    def holds(self, pinned: PinnedText, present: Sequence[tuple[int, Insertion]]) -> bool:
        in_view = (each for index, each in present if index >= self._start)
        if pinned.digest in self._digests or any(_restates(each, pinned) for each in in_view):
            return True
        quote, texts = pinned.text.strip(), (p.text for p in self._parts if p.kind is not Kind.THINKING)
        return len(quote) >= _SHORTEST_QUOTE and any(quote in text for text in texts)


def replay(insertions: Sequence[Insertion], indexed: RequestIndex) -> list[tuple[int, Insertion]]:
    """The insertions that belong in a request, each with its place."""
    return [
        (indexed.prefix_hashes[each.prefix_hash], each)
        for each in insertions
        if each.prefix_hash in indexed.prefix_hashes and each.status is InsertionStatus.ACTIVE
    ]


def is_brief(insertion: Insertion) -> bool:
    return not insertion.directive_ids


def restate(
    indexed: RequestIndex,
    pins: Sequence[PinnedText],
    insertions: Sequence[Insertion],
    new_summary: int | None,
    repeat_after_characters: float,
) -> list[Insertion]:
    """The insertions to add. There are none while the request's end cannot take text.

    `new_summary` is the index of a summary on which no turn has been made yet.
    """
    if not pins:
        return []
    parts, present = indexed.request.parts, replay(insertions, indexed)
    sent = {directive for insertion in insertions for directive in insertion.directive_ids}
    due: dict[Zone, list[PinnedText]] = {Zone.PRIMACY: [], Zone.RECENCY: []}
    summaries = (index for index in _summaries(parts) if parts[index].role is Role.ASSISTANT)
    start = max(summaries, default=0)  # the provider ignores what comes before a summary in the model's turn
    always_read = [part for part in parts[:start] if part.role is Role.SYSTEM]
    views = {
        Zone.PRIMACY: _View(parts, start, always_read),
        Zone.RECENCY: _View(parts, _start_of_reach(parts, start, repeat_after_characters)),
    }
    for pinned in pins:
        zone = pinned.pin.position.zone
        is_new_rule = pinned.typed and not any(_restates(each, pinned) for _, each in present)
        owed = (is_new_rule or zone is Zone.RECENCY) and pinned.pin.directive_id not in sent
        if owed or not views[zone].holds(pinned, present):
            due[zone].append(pinned)
    if not any(due.values()) or not (end := _open_end(indexed)):
        return []
    places = {Zone.PRIMACY: end, Zone.RECENCY: end}
    if new_summary is not None and parts[new_summary].role is Role.USER:
        hash_at = {index: prefix_hash for prefix_hash, index in indexed.prefix_hashes.items()}
        places[Zone.PRIMACY] = hash_at[new_summary]
    return [
        Insertion(places[zone], framed(group), tuple(each.pin.directive_id for each in group))
        for zone, group in due.items()
        if group
    ]


def note_key(text: str) -> str:
    return f"{note_part(text).identity}#1"


def append_notes(
    indexed: RequestIndex,
    notes: Sequence[Directive],
    insertions: Sequence[Insertion],
    answered: Container[str],
) -> list[Insertion]:
    """The notes to add. Each is sent until a request with it is answered, and then stays in history."""
    made = sent_directives(insertions)
    sent = {note.id for note in notes if note.id in made and note_key(note.text or "") in answered}
    sent |= {id for _, each in replay(insertions, indexed) for id in each.directive_ids}
    sent |= handed_notes(insertions)
    unsent = [note for note in notes if note.id not in sent]
    if not unsent or not (end := _open_end(indexed)):
        return []
    return [Insertion(end, note.text or "", (note.id,)) for note in unsent]


def append_briefs(
    indexed: RequestIndex, texts: Sequence[str], insertions: Sequence[Insertion]
) -> list[Insertion]:
    """The briefs to add. A request that is sent again gets what it got before, and no more."""
    if not texts or not (end := _open_end(indexed)):
        return []
    start = indexed.unsent_from
    unanswered = [each for index, each in replay(insertions, indexed) if index >= start and is_brief(each)]
    if any(each.prefix_hash == end for each in unanswered):
        return []
    return [Insertion(end, text, ()) for text in texts if all(each.text != text for each in unanswered)]


def _open_end(indexed: RequestIndex) -> str | None:
    """The prefix hash of the request's end, if text can be added there."""
    request, end = indexed.request, next(reversed(indexed.prefix_hashes), None)
    is_users = end and request.parts[indexed.prefix_hashes[end]].role is Role.USER
    return end if is_users and request.format.accepts_text(request.ending()) else None


def summary_index(parts: Sequence[Part], compacted: bool) -> int | None:
    """The newest summary. If the agent says that it compacted, its opening message is one, however worded."""
    marked = max(_summaries(parts), default=None)
    if marked is not None or not compacted:
        return marked
    opening = (
        i
        for i, part in enumerate(parts)
        if in_conversation(part) and part.kind not in (Kind.REMINDER, Kind.NOTE)
    )
    first = next(opening, None)
    return first if first is not None and parts[first].kind is Kind.MESSAGE else None


def framed(group: Sequence[PinnedText]) -> str:
    """One delimited block. Its tag grows until no pinned text can close it."""
    tag = "pinned"
    while any(f"</{tag}" in each.text for each in group):
        tag += "_"
    pins = (f'<{tag}-item from="{each.origin}">\n{each.text}\n</{tag}-item>' for each in group)
    return "\n".join([f"<{tag}>", _INTRODUCTION, *pins, f"</{tag}>"])


def framed_note(text: str) -> str:
    """A note as a hook delivers it."""
    return f"<anna-note>\n{text}\n</anna-note>"


def fits_a_hook(text: str) -> bool:
    return len(text.encode()) <= MAX_HOOK_BYTES


def _summaries(parts: Sequence[Part]) -> list[int]:
    summary = Kind.SUMMARY  # looking it up would take most of the loop's time
    return [index for index, part in enumerate(parts) if part.kind is summary]


def _restates(insertion: Insertion, pinned: PinnedText) -> bool:
    return f">\n{pinned.text}\n</" in insertion.text


def _start_of_reach(parts: Sequence[Part], earliest: int, characters: float) -> int:
    for index in reversed(range(earliest, len(parts))):
        if (characters := characters - len(parts[index].text)) <= 0:
            return index
    return earliest
