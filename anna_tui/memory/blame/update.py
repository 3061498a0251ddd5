"""Brings a checkout's reverts and breakages up to date, from some time on."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from anna_tui.memory.blame.failures import follow, rewound
from anna_tui.memory.blame.fixes import repair_of
from anna_tui.memory.blame.timeline import REACH, CheckoutTimeline
from anna_tui.memory.blame.verdicts import blame_for
from anna_tui.model.breakages import Breakage, FailureSpan
from anna_tui.model.memory import Edit, Revert

LOOKBACK = 2 * REACH
"""How many earlier edits and runs a timeline needs, to give the same result as the whole history."""
_REVERT_REACH = 30  # earlier edits of the same file


def blame_since(
    timeline: CheckoutTimeline, open_breakages: Sequence[Breakage], since: float
) -> tuple[list[Revert], list[Breakage]]:
    """The reverts, and the new or changed breakages, from a time on. `open_breakages` were open then."""
    reverts = list(_reverts_in(timeline, since))
    timeline.reverts += reverts
    before = {breakage.id: breakage for breakage in open_breakages}
    spans = follow((rewound(breakage.span, since) for breakage in open_breakages), timeline, since)
    judged = (_judged(span, before.get(span.id), timeline, since) for span in spans)
    return reverts, [breakage for breakage in judged if breakage != before.get(breakage.id)]


def with_proved_repairs(timeline: CheckoutTimeline, found: Sequence[Breakage]) -> list[Breakage]:
    """Judges the attempts, fixes and ending of each breakage by its proof, if it has one."""
    return [
        replace(each, repair=repair_of(each.span, timeline, each.blame)) if each.proof else each
        for each in found
    ]


def _judged(span: FailureSpan, before: Breakage | None, timeline: CheckoutTimeline, since: float) -> Breakage:
    latest = span.green or span.latest
    is_checked = any(run.origin.at >= since for run in timeline.stashed_runs(span))
    if before and span == before.span and latest.origin.at < since and not is_checked:
        return before
    if before and not timeline.reaches(span.red.origin, latest.origin):
        blame = before.found
    else:
        blame = blame_for(span, repair_of(span, timeline).fixes, timeline)
    return Breakage(span, blame, repair_of(span, timeline, blame))


def _reverts_in(timeline: CheckoutTimeline, since: float) -> Iterator[Revert]:
    """The reverts made from a time on. An edit is undone once, and putting it back undoes nothing."""
    undone = {revert.edit_id for revert in timeline.reverts}
    undoers = {revert.by_edit_id for revert in timeline.reverts}
    by_id = {edit.id: edit for edit in timeline.edits}
    of_file: dict[str, list[Edit]] = {}
    for edit in timeline.edits:
        earlier = of_file.setdefault(edit.file, [])
        if edit.origin.at >= since:
            recent = earlier[-_REVERT_REACH:]
            in_force = [each for each in recent if each.id not in undone and each.id not in undoers]
            by_hand = [each for each in in_force if timeline.diff(edit).undoes(timeline.diff(each))]
            by_git = [by_id[id] for id in edit.undoes if id in by_id and id not in undone]
            by_anna = [
                each
                for each in earlier
                if each.step_id in edit.undoes and each.id not in undone and each.id not in undoers
            ]
            for target in by_git or by_anna or by_hand[-1:]:
                undone.add(target.id)
                undoers.add(edit.id)
                delay = edit.origin.at - target.origin.at
                yield Revert(target.id, edit.id, edit.origin.at, delay, edit.reason)
        earlier.append(edit)
