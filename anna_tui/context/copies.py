"""Tells whether two sessions hold the same model call, and which of them made it."""

import re
from collections.abc import Iterable, Mapping

from anna_tui.model.copies import DISTINCTIVE_ID_LENGTH, HeldCall, Holder

_MADE_UP_ID = re.compile(r"[0-9a-f]{32}")  # a hash of the context, for a call without an id of its own


def is_same_call(one: HeldCall, other: HeldCall, holders: Mapping[str, Holder]) -> bool:
    """Whether two calls with prompts of one size are one call. No id proves it, as gateways repeat ids."""
    first, second = holders[one.session_id], holders[other.session_id]
    has_ids = not any(_MADE_UP_ID.fullmatch(each.message_id) for each in (one, other))
    # With ids the outputs may differ, since a copy can be taken while the reply is still coming.
    if one.message_id != other.message_id if has_ids else one.output_tokens != other.output_tokens:
        return False
    said, repeated = _identities(first, one.reply), _identities(second, other.reply)
    if said and repeated and said.isdisjoint(repeated):
        return False
    if one.is_copied or other.is_copied:
        return True
    if first.project != second.project and first.id != second.parent_id and second.id != first.parent_id:
        return False
    if one.is_from_wire or other.is_from_wire:
        return has_ids and len(one.message_id) >= DISTINCTIVE_ID_LENGTH
    return one.at == other.at and _last_sent(first, one) == _last_sent(second, other)


def maker_of(calls: Iterable[HeldCall], holders: Mapping[str, Holder]) -> HeldCall:
    """The original among the copies of a call.

    Where nothing shows it, the earlier verdict stands, or else it is the session that first went its own way.
    """

    def rank(call: HeldCall) -> tuple[bool, bool, bool, bool, list[float], str]:
        holder = holders[call.session_id]
        shown = not call.is_from_wire, call.is_copied, bool(holder.parent_id)
        return *shown, bool(call.origin_id), holder.times, holder.id

    return min(calls, key=rank)


def _identities(holder: Holder, numbers: Iterable[int]) -> set[str]:
    return {holder.keys[number].rpartition("#")[0] for number in numbers}


def _last_sent(holder: Holder, call: HeldCall) -> set[str]:
    return _identities(holder, (stop - 1 for _, stop in call.context.spans[-1:]))
