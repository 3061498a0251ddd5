"""Which edits were undone, and by which."""

from collections.abc import Iterator

from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.model.memory import Edit, Revert

_REACH = 30  # earlier edits of the same file


def reverts_in(timeline: CheckoutTimeline, since: float) -> Iterator[Revert]:
    """The reverts made from a time on. An edit is undone once, and putting it back undoes nothing."""
    undone = {revert.edit_id for revert in timeline.reverts}
    undoers = {revert.by_edit_id for revert in timeline.reverts}
    by_id = {edit.id: edit for edit in timeline.edits}
    of_file: dict[str, list[Edit]] = {}
    for edit in timeline.edits:
        earlier = of_file.setdefault(edit.file, [])
        if edit.origin.at >= since:
            in_force = [
                each for each in earlier[-_REACH:] if each.id not in undone and each.id not in undoers
            ]
            by_hand = [each for each in in_force if timeline.diff(edit).undoes(timeline.diff(each))]
            by_git = [by_id[id] for id in edit.undoes if id in by_id and id not in undone]
            for target in by_git or by_hand[-1:]:
                undone.add(target.id)
                undoers.add(edit.id)
                delay = edit.origin.at - target.origin.at
                yield Revert(target.id, edit.id, edit.origin.at, delay, edit.reason)
        earlier.append(edit)
