"""Tells whether two sessions hold the same model call, and which of them made it."""

from collections.abc import Iterable, Mapping
from itertools import islice
from operator import eq

from anna_tui.model.copies import DISTINCTIVE_ID_LENGTH, HeldCall, Holder
from anna_tui.model.ranges import BlockRanges
from anna_tui.regexes import Regex

_MADE_UP_ID = Regex(r"[0-9a-f]{32}")  # a hash of the context, for a call without an id of its own
_LONG_RUN = Regex(rf"[0-9A-Za-z]{{{DISTINCTIVE_ID_LENGTH},}}")
_FEWEST_CHARACTERS = 7  # different ones in such a run. Fewer make a counter or padding.
_LONGEST_ANSWER = 1800  # seconds between a request on the wire and its reply in a transcript
_LEAD_UP = 16  # blocks before a call that must agree where no id vouches for it


def is_same_call(one: HeldCall, other: HeldCall, holders: Mapping[str, Holder]) -> bool:
    """Whether two sessions' turns are one call. No id proves it alone, as gateways repeat ids."""
    first, second = holders[one.session_id], holders[other.session_id]
    has_ids = not any(_MADE_UP_ID.fullmatch(each.message_id) for each in (one, other))
    # With ids the outputs may differ, since a copy can be taken while the reply is still coming.
    if one.message_id != other.message_id if has_ids else one.output_tokens != other.output_tokens:
        return False
    said, repeated = _identities(first, one.reply), _identities(second, other.reply)
    if said and repeated and set(said).isdisjoint(repeated):
        return False

    def agree(count: int) -> bool:
        sent = _identities(first, _last(one.context, count)), _identities(second, _last(other.context, count))
        return all(map(eq, *sent))

    is_same_size = (one.prompt_tokens, one.cache_read_tokens) == (
        other.prompt_tokens,
        other.cache_read_tokens,
    )
    is_family = first.id == second.parent_id or second.id == first.parent_id
    if is_same_size and (one.is_copied or other.is_copied):
        return True
    if has_ids and _looks_random(one.message_id):
        if is_family:  # a side question can log its parent's reply with other counts
            return is_same_size or agree(1)
        if is_same_size and agree(1):
            return True
    if not is_same_size or not (is_family or first.project == second.project):
        return False
    if one.is_from_wire or other.is_from_wire:
        is_named = has_ids and len(one.message_id) >= DISTINCTIVE_ID_LENGTH
        return is_named and abs(one.at - other.at) <= _LONGEST_ANSWER
    return one.at == other.at and agree(_LEAD_UP)


def maker_of(calls: Iterable[HeldCall], holders: Mapping[str, Holder]) -> HeldCall:
    """The original among the copies of a call.

    Where nothing shows it, the earlier verdict stands, or else it is the session that first went its own way.
    """

    def rank(call: HeldCall) -> tuple[bool, bool, bool, bool, list[float], str]:
        holder = holders[call.session_id]
        shown = not call.is_from_wire, call.is_copied, bool(holder.parent_id)
        return *shown, bool(call.origin_id), holder.times, holder.id

    return min(calls, key=rank)


def _looks_random(message_id: str) -> bool:
    return any(len(set(run)) >= _FEWEST_CHARACTERS for run in _LONG_RUN.findall(message_id))


def _identities(holder: Holder, numbers: Iterable[int]) -> list[str]:
    return [holder.keys[number].rpartition("#")[0] for number in numbers]


def _last(context: BlockRanges, count: int) -> Iterable[int]:
    """A context's last blocks, from its end backwards."""
    return islice((n for start, stop in reversed(context.spans) for n in reversed(range(start, stop))), count)
