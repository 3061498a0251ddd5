"""Sends a refused request again with less of anna's in it, and keeps what the provider accepts."""

from contextlib import suppress

from msgspec.structs import replace

from anna_tui.jsonio import Unreadable
from anna_tui.model.rewrites import NO_BRIEFS_KEY, Effect, InsertionStatus, Rewrite, latest
from anna_tui.model.turns import Purpose
from anna_tui.service.live.exchange import Answer, Exchange, Rewritten
from anna_tui.service.live.steering_state import rewritten
from anna_tui.service.steering.suspensions import described, suspend
from anna_tui.service.workspace import Workspace
from anna_tui.steering.fallbacks import Fallback, Refusal, fallbacks
from anna_tui.steering.plan import SteeringState, is_brief
from anna_tui.steering.rewrites import RequestIndex
from anna_tui.store import rewrites
from anna_tui.wire.compression import decompress
from anna_tui.wire.request import RequestReader

_COMPLAINT_BYTES = 1_000  # some servers go on to quote the request


def fall_back(exchange: Exchange, course: SteeringState, answer: Answer, reader: RequestReader) -> bool:
    """Whether there is a request left to try, which is then the exchange's."""
    complaint = b""
    with suppress(Unreadable):
        complaint = decompress(answer.body, answer.encoding)[:_COMPLAINT_BYTES]
    if not (refusal := Refusal.of(answer.status, complaint.decode(errors="replace"))):
        return False
    if answer.status == 413 and exchange.encoding:  # a rewrite goes uncompressed, however little it adds
        refusal = replace(refusal, is_of_length=False)
    exchange.refusals[_fingerprint(exchange.rewritten)] = refusal
    places, is_turn = RequestIndex.of(exchange.parsed(reader)), exchange.purpose(reader) is Purpose.TURN
    for fallback in fallbacks(places, course, exchange.added, list(exchange.refusals.values())):
        outgoing = rewritten(places, fallback.applied_to(course), is_turn=is_turn)
        if _fingerprint(outgoing) not in exchange.refusals:
            exchange.fallback, exchange.rewritten = fallback, outgoing
            return True
    return False


async def keep_accepted(workspace: Workspace, exchange: Exchange, course: SteeringState) -> list[str]:
    """Makes the turn that the provider took the session's history. Returns what the user has to know."""
    database, session_id = workspace.database, exchange.session_id or ""
    fallback = exchange.fallback or Fallback()
    on_trial = [rewrite for rewrite in course.rewrites if not rewrite.proven]
    # A full window is no reason to give up a pin, least of all just before a compaction.
    is_full = any(refusal.is_of_length for refusal in exchange.refusals.values())
    refused = [*fallback.undone, *(on_trial if fallback.ends_trial else ())]
    ids = {rewrite.directive_id for rewrite in refused if rewrite.effect is Effect.REPLACE}
    added = list(latest(fallback.rewrites).values())
    ends_briefs = not is_full and any(map(is_brief, fallback.withdrawn))
    if ends_briefs:
        added.append(Rewrite(NO_BRIEFS_KEY, Effect.ADAPT))
    if not is_full:
        ids |= {id for each in fallback.withdrawn for id in each.directive_ids}
    async with database.transaction():
        if on_trial:
            await rewrites.settle(database, session_id, accepted=not fallback.ends_trial, up_to=exchange.at)
        await rewrites.add(database, session_id, added, exchange.at)
        withdrawn = (replace(each, fate=InsertionStatus.WITHDRAWN) for each in fallback.withdrawn)
        await rewrites.end_insertions(database, session_id, withdrawn)
        suspended = (
            await suspend(workspace, session_id, ids, with_earlier=bool(fallback.undone)) if ids else []
        )

    notices = []
    if suspended:
        notices.append(
            f"The provider refused a request with {described(suspended)}. It went through without."
        )
    if ends_briefs:
        notices.append(
            "The provider refused a request with a brief. It went through without, and this session"
            " gets no more."
        )
    if is_full and fallback.withdrawn:
        notices.append(
            "A request was too long with anna's pins, notes or briefs, and went through without."
            " Pins and notes are sent again when there is room."
        )
    if not is_full and _is_unaccounted(fallback, {directive.id for directive in suspended}):
        notices.append(
            "The provider refused a request with changes that the session started with, or with text that"
            " was pinned earlier. It went through without, and they are no longer applied."
        )
    return notices


def _is_unaccounted(fallback: Fallback, suspended: set[int]) -> bool:
    """Whether something went for which no directive stands, such as a fork's inheritance or a tool's drop."""
    return any(rewrite.directive_id not in suspended for rewrite in fallback.undone) or any(
        suspended.isdisjoint(each.directive_ids) for each in fallback.withdrawn if not is_brief(each)
    )


def _fingerprint(outgoing: Rewritten | None) -> int:
    return hash(outgoing and outgoing.body)
