"""Which decisions are carried over a compaction, and in what form, within a budget of tokens."""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.display import printable
from anna_tui.memory.briefs.items import tokens_in
from anna_tui.memory.decisions.brief import item_of, summary_of
from anna_tui.model.briefs import Item
from anna_tui.model.decisions import DAY, AuditAction, Decision, DecisionType, ErrorDetails, Priority

_SUMMARISE_LOW, _ARCHIVE_MEDIUM, _ONLY_CRITICAL = 0.8, 0.9, 0.95
_OLD_LOW, _OLD_MEDIUM = DAY, 7 * DAY
_OVERFLOW_SHARE = 0.2
_RANKS = {priority: rank for rank, priority in enumerate(Priority)}


class Carried(Struct, frozen=True):
    items: list[Item]
    """The items of the brief, most important first. The last lists the overflow, if there is any."""
    treatments: dict[str, AuditAction]
    """What became of each decision, by its id: carried whole, summarised, listed or archived."""


class CriticalLost(Exception):
    """A fault of anna's own: the rules below would have cut a critical decision short."""


def carry(decisions: Sequence[Decision], budget: int, now: float) -> Carried:
    """Fits decisions into a budget. Each threshold is tested on what the one before it has left."""
    ranked = sorted(decisions, key=_rank)
    items = {each.id: item_of(each) for each in ranked}
    treatments = dict.fromkeys(items, AuditAction.CARRIED)

    def reaches(share: float) -> bool:
        return sum(map(cost_of, items.values())) >= share * budget

    def summarise(chosen: list[Decision]) -> None:
        for each in chosen:
            if cost_of(summary := summary_of(each)) < cost_of(items[each.id]):
                items[each.id], treatments[each.id] = summary, AuditAction.SUMMARISED

    if reaches(_SUMMARISE_LOW):
        summarise([each for each in ranked if each.priority is Priority.LOW and now - each.at > _OLD_LOW])
    if reaches(_ARCHIVE_MEDIUM):
        for each in ranked:
            if each.priority is Priority.MEDIUM and now - each.at > _OLD_MEDIUM:
                del items[each.id]
                treatments[each.id] = AuditAction.ARCHIVED
    if reaches(_ONLY_CRITICAL):
        summarise([each for each in ranked if each.id in items and each.priority is not Priority.CRITICAL])
    fitting, overflow = _fit(list(items.values()), budget)
    carried = Carried(fitting, treatments | dict.fromkeys(overflow, AuditAction.LISTED))
    verify(decisions, carried)
    return carried


def verify(decisions: Sequence[Decision], carried: Carried) -> None:
    """Raises unless each critical decision is there word for word, or is listed for the agent to fetch."""
    for each in decisions:
        treatment = carried.treatments.get(each.id)
        is_whole = treatment is AuditAction.CARRIED and item_of(each) in carried.items
        if each.priority is Priority.CRITICAL and not (is_whole or treatment is AuditAction.LISTED):
            raise CriticalLost(each.id)


def cost_of(item: Item) -> int:
    """An item's tokens as it is sent, rounded up so that the parts never add up to less than the whole."""
    return tokens_in(printable(f"- {item.text}\n")) + 1


def _rank(decision: Decision) -> tuple[int, bool, bool, float]:
    """The order: by priority, then rules, then what is unresolved, then the newest."""
    is_settled = isinstance(decision.details, ErrorDetails) and bool(decision.details.resolution)
    return _RANKS[decision.priority], decision.type is not DecisionType.RULE, is_settled, -decision.at


def _fit(items: list[Item], budget: int) -> tuple[list[Item], list[str]]:
    """The items to give, and the ids of those that had no room."""
    if sum(map(cost_of, items)) <= budget:
        return items, []
    all_ids = [item.key for item in items]
    room = budget - min(cost_of(_overflow(all_ids, len(all_ids))), round(_OVERFLOW_SHARE * budget))
    fitting, overflow = [], []
    for item in items:
        if cost_of(item) <= room:
            fitting.append(item)
            room -= cost_of(item)
        else:
            overflow.append(item.key)
    room = budget - sum(map(cost_of, fitting))
    named = 0
    while named < len(overflow) and cost_of(_overflow(overflow, named + 1)) <= room:
        named += 1
    last = _overflow(overflow, named)
    return [*fitting, last] if cost_of(last) <= room else fitting, overflow


def _overflow(ids: list[str], named: int) -> Item:
    more = [f"{len(ids) - named} more in `anna decisions`"] if named < len(ids) else []
    text = f"Decisions with no room here: {', '.join([*ids[:named], *more])}."
    return Item(text, text)
