"""Lays linked decisions out as a tree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from anna_tui.model.decisions import INVERSES, Branch, Decision, Link, Relation


def tree(decisions: Mapping[str, Decision], links: Iterable[Link]) -> list[Branch]:
    """The decisions as branches, roots first, then oldest first. One with several parents is opened once."""
    inside = [link for link in links if link.source_id in decisions and link.target_id in decisions]
    children: dict[str, list[Link]] = defaultdict(list)
    for link in sorted(
        _without_inherited(inside), key=lambda link: decisions[link.source_id].at, reverse=True
    ):
        children[link.target_id].append(link)
    has_parent = {link.source_id for link in inside}
    # Those with parents come last, and are only reached from here if their links form a ring.
    roots = sorted(decisions.values(), key=lambda each: (each.id in has_parent, each.at))
    listed: list[Branch] = []
    opened: set[str] = set()
    for root in roots:
        waiting = [] if root.id in opened else [Branch(root, 0, None, None)]
        while waiting:
            listed.append(branch := waiting.pop())
            if (id := branch.decision.id) not in opened:
                opened.add(id)
                waiting += [
                    Branch(decisions[link.source_id], branch.depth + 1, id, INVERSES[link.relation])
                    for link in children[id]
                ]
    return listed


def _without_inherited(links: list[Link]) -> list[Link]:
    """Drops the links that each version of a decision repeats, but for the one from first to last."""
    earlier = {link.source_id: link.target_id for link in links if link.relation is Relation.SUPERSEDES}
    later, known = {old: new for new, old in earlier.items()}, set(links)

    def is_inherited(link: Link) -> bool:
        return Link(earlier.get(link.source_id, ""), link.relation, link.target_id) in known

    own = {link for link in links if not is_inherited(link)}
    return [
        link
        for link in links
        if link in own and Link(link.source_id, link.relation, later.get(link.target_id, "")) not in own
    ]
