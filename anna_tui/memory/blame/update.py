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
"""How many earlier edits and runs a history needs, for the result to be that of starting from nothing."""


def blame_since(
    history: CheckoutTimeline, standing: Sequence[Breakage], since: float
) -> tuple[list[Revert], list[Breakage]]:
    """`standing` are those that were open at that time. Returns only the breakages that are new or differ."""
    reverts = list(reverts_in(history, since))
    history.reverts += reverts
    before = {breakage.id: breakage for breakage in standing}
    episodes = follow((rewound(breakage.episode, since) for breakage in standing), history, since)
    judged = (_judged(episode, before.get(episode.id), history, since) for episode in episodes)
    return reverts, [breakage for breakage in judged if breakage != before.get(breakage.id)]


def _judged(
    episode: FailureSpan, before: Breakage | None, history: CheckoutTimeline, since: float
) -> Breakage:
    latest = episode.green or episode.latest
    is_checked = any(run.origin.at >= since for run in history.stashed_runs(episode))
    if before and episode == before.episode and latest.origin.at < since and not is_checked:
        return before
    if before and not history.reaches(episode.red.origin, latest.origin):
        blame = before.found
    else:
        blame = blame_for(episode, repair_of(episode, history, is_blamed=False).fixes, history)
    return Breakage(episode, blame, repair_of(episode, history, is_blamed=blame.verdict.blames))
