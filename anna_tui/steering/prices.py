"""What a change to a context costs at once, and how soon it pays that back."""

import math
from collections.abc import Mapping

from anna_tui.context.models import binds_thinking, claude_version, gpt_version
from anna_tui.model.money import Price, Rates
from anna_tui.model.parts import Kind, Role
from anna_tui.model.views import ContextView

# For the payback alone, which needs only the proportions, when a model's price is unknown.
_CLAUDE_PROPORTIONS = Rates(1, 5, 0.1, 1.25, 2)
_OTHER_PROPORTIONS = Rates(1, 5, 0.1, 1, 1)
_MARKER_REACH = 16  # blocks; a marker looks back 20, and the next request adds a few


def price_of(
    view: ContextView, new_tokens: Mapping[str, int], rates: Rates | None, *, cache_is_warm: bool
) -> Price:
    """The price of a change. `new_tokens` has the size that each changed block will have, by id."""
    model, entries = view.session.model or "", view.entries
    changed = [index for index, entry in enumerate(entries) if entry.block.id in new_tokens]
    if not changed:
        return Price(0, 0, 0, 0.0, 0.0, 0)
    removed = sum(entries[index].tokens - new_tokens[entries[index].block.id] for index in changed)
    sent = set(view.turns[-1].context) if view.turns else set()
    # From a change that is already due, the cache and the thinking are lost anyway.
    paid_for = next(
        (i for i, e in enumerate(entries) if e.treatment.pending and e.block.number in sent), None
    )
    loses_thinking = view.session.provider == "anthropic" and binds_thinking(model)
    lost = [
        e
        for e in entries[changed[0] : paid_for]
        if loses_thinking and e.block.kind is Kind.THINKING and e.tokens
    ]
    sizes = dict(new_tokens) | {entry.block.id: 0 for entry in lost}
    recached = 0
    if cache_is_warm and any(entries[index].block.number in sent for index in changed):
        end = None if paid_for is None else _last_cache_entry(view, paid_for)
        again = entries[_last_cache_entry(view, changed[0]) : end]
        recached = sum(
            sizes.get(entry.block.id, entry.tokens) for entry in again if entry.block.number in sent
        )

    per_million = rates or (_CLAUDE_PROPORTIONS if claude_version(model) else _OTHER_PROPORTIONS)
    seconds = view.turns[-1].cache_seconds if view.turns else 0
    read = (per_million.cache_read if seconds else per_million.input) / 1e6
    saving = read * (removed + sum(entry.tokens for entry in lost))
    once = max(0.0, (per_million.writing(seconds) / 1e6 - read) * recached - saving)
    payback = math.ceil(once / saving) if saving > 0 else None if once else 0
    if not rates:
        return Price(removed, recached, len(lost), None, None, payback)
    return Price(removed, recached, len(lost), round(once, 6), round(saving, 6), payback)


def _last_cache_entry(view: ContextView, changed: int) -> int:
    """Where the last cache entry before a change ends: before a reply, or anywhere for older GPTs."""
    if (gpt_version(view.session.model or "") or (9, 9)) < (5, 6):
        return changed
    entries = view.entries
    in_reach = view.turns[-1].spare_marker or len(entries) - changed < _MARKER_REACH
    for index in range(changed, 0, -1):
        before, role = entries[index - 1].block, entries[index].block.role
        ends_preamble = before.kind in (Kind.SYSTEM, Kind.UNSEEN) and role is Role.USER
        if ends_preamble or (in_reach and role is Role.ASSISTANT and before.role is not Role.ASSISTANT):
            return index
    return 0
