"""Brings a checkout's reverts and breakages up to date, from some time on."""

from collections.abc import Sequence

from anna_tui.memory.blame.failures import follow, rewound
from anna_tui.memory.blame.fixes import repair_of
from anna_tui.memory.blame.reverts import reverts_in
from anna_tui.memory.blame.timeline import REACH, CheckoutTimeline
from anna_tui.memory.blame.verdicts import blame_for
from anna_tui.model.breakages import Breakage, FailureSpan
from anna_tui.model.memory import Revert

LOOKBACK = 2 * REACH
"""How many earlier edits and runs a timeline needs, to give the same result as the whole history."""


def blame_since(
    timeline: CheckoutTimeline, open_breakages: Sequence[Breakage], since: float
) -> tuple[list[Revert], list[Breakage]]:
    """The reverts, and the new or changed breakages, from a time on. `open_breakages` were open then."""
    reverts = list(reverts_in(timeline, since))
    timeline.reverts += reverts
    before = {breakage.id: breakage for breakage in open_breakages}
    spans = follow((rewound(breakage.span, since) for breakage in open_breakages), timeline, since)
    judged = (_judged(span, before.get(span.id), timeline, since) for span in spans)
    return reverts, [breakage for breakage in judged if breakage != before.get(breakage.id)]


def _judged(span: FailureSpan, before: Breakage | None, timeline: CheckoutTimeline, since: float) -> Breakage:
    latest = span.green or span.latest
    is_checked = any(run.origin.at >= since for run in timeline.stashed_runs(span))
    if before and span == before.span and latest.origin.at < since and not is_checked:
        return before
    if before and not timeline.reaches(span.red.origin, latest.origin):
        blame = before.found
    else:
        blame = blame_for(span, repair_of(span, timeline, is_blamed=False).fixes, timeline)
    return Breakage(span, blame, repair_of(span, timeline, is_blamed=blame.verdict.blames))
