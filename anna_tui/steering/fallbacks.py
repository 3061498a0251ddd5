"""What to send when the provider refuses a rewritten request, from the least given up to the most."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import (
    BINDING_KEY,
    Effect,
    Insertion,
    InsertionStatus,
    Rewrite,
    bridge_key,
    latest,
    thinking_key,
)
from anna_tui.regexes import Regex
from anna_tui.steering.insertions import is_brief, replay
from anna_tui.steering.plan import SteeringState
from anna_tui.steering.rewrites import RequestIndex, applicable
from anna_tui.steering.thinking_blocks import MARKS, mark_for, thinking_rewrites

REFUSING_STATUSES = (400, 413, 422, 500)
_OF_TEMPLATE = Regex(r"jinja|raise_exception|roles must alternate", re.IGNORECASE)
_OF_THINKING = Regex(r"thinking|reasoning_content|signature|block_binding|\bbeta\b", re.IGNORECASE)
_OF_BINDING = "bound to a different conversation"
_OF_LENGTH = Regex(r"too[ _](?:long|large)|context[ _](?:length|window|limit)", re.IGNORECASE)


class Refusal(Struct, frozen=True):
    is_of_thinking: bool
    is_of_binding: bool
    is_of_length: bool

    @staticmethod
    def of(status: int, complaint: str) -> "Refusal | None":
        """Reads a refusal.

        None for a server's own failure. llama.cpp also answers 500 when a chat template objects.
        """
        if status == 500 and not _OF_TEMPLATE.search(complaint):
            return None
        is_of_length = status == 413 or bool(_OF_LENGTH.search(complaint))
        is_of_thinking = not is_of_length and bool(_OF_THINKING.search(complaint))
        return Refusal(is_of_thinking, _OF_BINDING in complaint, is_of_length)


class Fallback(Struct, frozen=True):
    """How the steering state has to change for one more try. It is stored only if that try is accepted."""

    rewrites: Sequence[Rewrite] = ()
    withdrawn: Sequence[Insertion] = ()
    drops_pending: bool = False
    """The rewrites that the provider has never accepted are left out."""
    undone: Sequence[Rewrite] = ()
    """The changes that it had accepted, and that are taken back."""

    def applied_to(self, state: SteeringState) -> SteeringState:
        kept = [rewrite for rewrite in state.rewrites if rewrite.accepted or not self.drops_pending]
        insertions = [
            replace(each, status=InsertionStatus.WITHDRAWN) if each in self.withdrawn else each
            for each in state.insertions
        ]
        return replace(state, insertions=insertions, rewrites=[*kept, *self.rewrites])


def fallbacks(
    indexed: RequestIndex, state: SteeringState, added: Sequence[Insertion], refusals: Sequence[Refusal]
) -> Iterator[Fallback]:
    """The fallbacks to try, of which some may give the same request. `added` has its new insertions."""
    for fallback in _in_order(indexed, state, added, refusals):
        # What is too long already is not sent again with dropped text put back.
        if not refusals[0].is_of_length or (
            _growth(indexed, fallback.applied_to(state)) < _growth(indexed, state)
        ):
            yield fallback


def _in_order(
    indexed: RequestIndex, state: SteeringState, added: Sequence[Insertion], refusals: Sequence[Refusal]
) -> Iterator[Fallback]:
    request, present = indexed.request, replay(state.insertions, indexed)
    new = [each for index, each in present if index >= indexed.unsent_from or each in added]
    # New text goes at the end or after a new summary, so it cuts off no thinking that was still valid.
    if refusals[0].is_of_binding and len(new) == len(present) and not _touched(indexed, state):
        return
    if refusals[0].is_of_thinking:
        yield from _with_other_thinking(indexed, state, Fallback())
    if any(request.parts[index].kind is Kind.TOOL_RESULT for index, _ in present):
        yield Fallback([Rewrite(bridge_key(request.model), Effect.ADAPT)])

    accepted = latest(rewrite for rewrite in state.rewrites if rewrite.accepted)
    without_pending = Fallback(thinking_rewrites(indexed, accepted), drops_pending=True)
    yield Fallback(withdrawn=[each for each in new if is_brief(each)])
    yield without_pending
    yield Fallback(withdrawn=new)
    yield replace(without_pending, withdrawn=new)

    own = _own_bytes(indexed, accepted, [each for _, each in present])
    yield own
    # Thinking that was made on the rewritten history does not fit the agent's own.
    if _has_turned_to_thinking(refusals):
        yield from _with_other_thinking(indexed, state, own)


def _has_turned_to_thinking(refusals: Sequence[Refusal]) -> bool:
    """Whether the last complaint is of thinking, and an earlier one was of something else.

    A complaint that quotes the request may mention thinking by chance, but not its binding.
    """
    if any(each.is_of_binding for each in refusals):
        return refusals[-1].is_of_thinking and not all(each.is_of_binding for each in refusals)
    return refusals[-1].is_of_thinking and not all(each.is_of_thinking for each in refusals)


def _own_bytes(indexed: RequestIndex, active: dict[str, Rewrite], present: Sequence[Insertion]) -> Fallback:
    restored = [
        Rewrite(key, Effect.RESTORE)
        for key, rewrite in active.items()
        if rewrite.effect is not Effect.RESTORE and (key in indexed.keys or key == BINDING_KEY)
    ]
    undone = [
        rewrite
        for index, rewrite in applicable(indexed, active).items()
        if indexed.request.parts[index].kind is not Kind.THINKING
    ]
    return Fallback(restored, present, drops_pending=True, undone=undone)


def _with_other_thinking(indexed: RequestIndex, state: SteeringState, base: Fallback) -> Iterator[Fallback]:
    """Tries each mark on the thinking after anna's changes, since a model's name need not tell which."""
    request, state = indexed.request, base.applied_to(state)
    active = latest(state.rewrites)
    if not (touched := _touched(indexed, state)):
        return
    for mark in dict.fromkeys((mark_for(request, active), *MARKS)):
        learned = Rewrite(thinking_key(request.model), Effect.ADAPT, mark)
        marks = thinking_rewrites(indexed, active | latest([learned]), min(touched) - 1)
        yield replace(base, rewrites=[*base.rewrites, learned, *marks])


def _touched(indexed: RequestIndex, state: SteeringState) -> list[int]:
    """The parts at which anna has ever changed history that had been sent."""
    withdrawn = (each.prefix_hash for each in state.insertions if each.status is InsertionStatus.WITHDRAWN)
    rewritten = [indexed.keys[each.key] for each in state.rewrites if each.key in indexed.keys]
    return rewritten + [indexed.prefix_hashes[each] for each in withdrawn if each in indexed.prefix_hashes]


def _growth(indexed: RequestIndex, state: SteeringState) -> int:
    """The characters by which the state lengthens the request."""
    added = sum(len(each.text) for _, each in replay(state.insertions, indexed))
    changed = applicable(indexed, latest(state.rewrites)).items()
    return added + sum(len(rewrite.text) - len(indexed.request.parts[i].text) for i, rewrite in changed)
