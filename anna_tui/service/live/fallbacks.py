"""Sends a refused request again with less of anna's in it, and keeps what the provider accepts."""

from contextlib import suppress

from msgspec.structs import replace

from anna_tui.jsonio import Unreadable
from anna_tui.model.rewrites import NO_BRIEFS_KEY, Effect, InsertionStatus, Rewrite, latest
from anna_tui.model.turns import Purpose
from anna_tui.service.live.exchange import Answer, Outgoing, Rewritten
from anna_tui.service.live.steering_state import rewritten
from anna_tui.service.steering.suspensions import described, suspend
from anna_tui.service.workspace import Workspace
from anna_tui.steering.fallbacks import Fallback, Refusal, fallbacks
from anna_tui.steering.insertions import is_brief
from anna_tui.steering.plan import SteeringState
from anna_tui.steering.rewrites import RequestIndex
from anna_tui.store import rewrites
from anna_tui.wire.compression import decompress

_COMPLAINT_BYTES = 1_000  # some servers go on to quote the request


def next_try(refused: Outgoing, answer: Answer) -> Outgoing | None:
    """The first fallback that gives a body which has not been refused yet, if there is one."""
    incoming, complaint = refused.incoming, b""
    with suppress(Unreadable):
        complaint = decompress(answer.body, answer.encoding)[:_COMPLAINT_BYTES]
    refusal = Refusal.of(answer.status, complaint.decode(errors="replace"))
    if not (refusal and (pending := refused.pending)):
        return None
    if answer.status == 413 and incoming.encoding:  # a rewrite goes uncompressed, however little it adds
        refusal = replace(refusal, is_of_length=False)
    refusals = {**refused.refusals, _fingerprint(refused.rewritten): refusal}
    indexed, is_turn = RequestIndex.of(incoming.request), incoming.purpose is Purpose.TURN
    for fallback in fallbacks(indexed, pending.state, pending.new_insertions, list(refusals.values())):
        sent = rewritten(indexed, fallback.applied_to(pending.state), is_turn=is_turn)
        if _fingerprint(sent) not in refusals:
            return replace(refused, rewritten=sent, fallback=fallback, refusals=refusals)
    return None


async def keep_accepted(
    workspace: Workspace, session_id: str, outgoing: Outgoing, state: SteeringState
) -> list[str]:
    """Makes the turn that the provider took the session's history. Returns what the user has to know."""
    database, fallback = workspace.database, outgoing.fallback or Fallback()
    pending = [rewrite for rewrite in state.rewrites if not rewrite.accepted]
    # A full window is no reason to give up a pin, least of all just before a compaction.
    is_full = any(refusal.is_of_length for refusal in outgoing.refusals.values())
    refused = [*fallback.undone, *(pending if fallback.drops_pending else ())]
    ids = {rewrite.directive_id for rewrite in refused if rewrite.effect is Effect.REPLACE}
    added = list(latest(fallback.rewrites).values())
    ends_briefs = not is_full and any(map(is_brief, fallback.withdrawn))
    if ends_briefs:
        added.append(Rewrite(NO_BRIEFS_KEY, Effect.ADAPT))
    if not is_full:
        ids |= {id for each in fallback.withdrawn for id in each.directive_ids}
    async with database.transaction():
        if pending:
            await rewrites.settle(
                database, session_id, accepted=not fallback.drops_pending, up_to=outgoing.at
            )
        await rewrites.add(database, session_id, added, outgoing.at)
        withdrawn = (replace(each, status=InsertionStatus.WITHDRAWN) for each in fallback.withdrawn)
        await rewrites.end_insertions(database, session_id, withdrawn)
        suspended = await suspend(workspace, session_id, ids, with_earlier=bool(fallback.undone))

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


def _fingerprint(sent: Rewritten | None) -> int:
    return hash(sent and sent.body)
