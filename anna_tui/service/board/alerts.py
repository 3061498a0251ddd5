"""What the user should know now about each live session, and the state of its checks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from anna_tui import display
from anna_tui.context import pace
from anna_tui.memory.text.phrases import listed
from anna_tui.model.allowances import Allowance
from anna_tui.model.board import Alert, CheckState, LiveStatus, SessionActivity
from anna_tui.model.breakages import Verdict
from anna_tui.model.collisions import Collision, FileTouch, Resident
from anna_tui.model.limits import Basis
from anna_tui.model.reviews import FindingKind, Review
from anna_tui.model.sessions import Session
from anna_tui.model.states import StateFlag
from anna_tui.render.allowances import name_of, percent
from anna_tui.service.board.checks import check_state
from anna_tui.service.reviews.queries import Reviewer
from anna_tui.service.sessions import limit_of
from anna_tui.service.steps.collisions import collisions_among, contested_in, shared_worktrees, uncommitted
from anna_tui.service.workspace import Workspace
from anna_tui.store import alerts, states, turns
from anna_tui.store.alerts import Revisions

_FEW_TURNS = 20
_SUBAGENT_SECONDS = 120  # by which a sub-agent that is still at work may lag behind its parent
_ONLY_AT_REST = (FindingKind.RED, FindingKind.UNTESTED, FindingKind.ASSERTION_CHANGED)
"""These are ordinary in work that is under way."""


class Assessment(Struct, frozen=True):
    checks: CheckState
    alerts: tuple[Alert, ...]
    """The most pressing first."""


class _Known(Struct):
    """What was last worked out for a session, each part with what it depends on."""

    reviewer: Reviewer
    review_basis: object = None
    checks: CheckState = CheckState.NONE
    findings: Sequence[Alert] = ()
    state_basis: object = None
    flags: Sequence[Alert] = ()


class Assessor:
    """Assesses the live sessions again and again. Only what has changed is worked out anew.

    It reads memory as it stands, and writes nothing.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._stamp: object = None
        self._known: dict[str, _Known] = {}
        self._contested: dict[str, tuple[object, list[FileTouch]]] = {}

    async def has_news(self) -> bool:
        """Whether memory or the steps have moved on since it was last asked. They trail the sessions."""
        before, self._stamp = self._stamp, await alerts.stamp(self._workspace.database)
        return self._stamp != before

    async def assess(self, live: Sequence[SessionActivity]) -> dict[str, Assessment]:
        """`live` are all the live main sessions, since any two may collide."""
        workspace = self._workspace
        ids = [each.session.id for each in live]
        revisions = await alerts.revisions(workspace.database, ids)
        self._known = {id: self._known.get(id) or _Known(Reviewer(workspace)) for id in ids}
        collided, found = await self._collisions(revisions), {}
        for each in live:
            session, known = each.session, self._known[each.session.id]
            # A permission prompt, or an error, comes in the middle of a turn.
            is_at_rest = each.activity.status is LiveStatus.DONE
            if session.id in revisions:  # or it has just been forgotten
                await self._update(known, session, revisions[session.id], is_at_rest=is_at_rest)
            everything = (*collided[session.id], *known.findings, *known.flags)
            found[session.id] = Assessment(known.checks, everything)
        return found

    async def _update(self, known: _Known, session: Session, now: Revisions, *, is_at_rest: bool) -> None:
        workspace = self._workspace
        # Until its closing words, a turn that neither edits nor runs a check leaves a review as it was.
        if known.review_basis != (
            basis := (now.memory, now.snapshots, is_at_rest and (now, session.revision))
        ):
            review = await known.reviewer.review(session)
            known.checks = await check_state(workspace, review)
            known.findings, known.review_basis = list(_findings(review, is_at_rest=is_at_rest)), basis
        if known.state_basis != (state_basis := (now.states, is_at_rest, limit_of(workspace, session))):
            known.flags = await _flags(workspace, session, is_at_rest=is_at_rest)
            known.state_basis = state_basis

    async def _collisions(self, revisions: Mapping[str, Revisions]) -> defaultdict[str, list[Alert]]:
        found = defaultdict[str, list[Alert]](list)
        shared = await shared_worktrees(self._workspace, revisions)
        self._contested = {top: known for top, known in self._contested.items() if top in shared}
        for worktree, sharing in shared.items():
            for collision in collisions_among(
                await self._contested_in(worktree, sharing, revisions), sharing
            ):
                found[collision.session_id].append(_collision(collision))
        return found

    async def _contested_in(
        self, worktree: str, sharing: list[Resident], revisions: Mapping[str, Revisions]
    ) -> list[FileTouch]:
        basis = {each.id: (revisions[each.id].memory, revisions[each.id].snapshots) for each in sharing}
        known_basis, touches = self._contested.get(worktree, (None, []))
        if known_basis != basis:
            touches = await contested_in(self._workspace, worktree, sharing)
        touches = await uncommitted(worktree, touches)  # the store hears nothing of the user's commits
        self._contested[worktree] = basis, touches
        return touches


def _collision(collision: Collision) -> Alert:
    paths, other = collision.paths, collision.other
    verb = "are" if paths[1:] else "is"
    return Alert("collision", f"{listed(paths, 2)} {verb} also being edited by {other.agent} {other.id[:8]}")


def _findings(review: Review, *, is_at_rest: bool) -> Iterator[Alert]:
    """One alert for each kind of finding that the user can act on now."""
    inherited = {each.id for each in review.breakages if each.verdict is Verdict.ALREADY_FAILING}
    texts = defaultdict[FindingKind, list[str]](list)
    for finding in review.findings:
        is_inherited = finding.kind is FindingKind.RED and finding.breakage_id in inherited
        if not is_inherited and (is_at_rest or finding.kind not in _ONLY_AT_REST):
            texts[finding.kind].append(finding.text)
    for kind, (*earlier, latest) in texts.items():
        more = f" (and {len(earlier)} more)" if earlier else ""
        yield Alert(kind.value, f"{kind.label}: {latest}{more}")


async def _flags(workspace: Workspace, session: Session, *, is_at_rest: bool) -> list[Alert]:
    database, found = workspace.database, []
    flags = state.flags if (state := await states.active(database, session.id)) else {}
    if not is_at_rest:
        below = await alerts.loops_below(database, session.id, session.last_active - _SUBAGENT_SECONDS)
        loops = flags.get(StateFlag.LOOPING), *(f"In a sub-agent: {each}" for each in below)
        found += [Alert(StateFlag.LOOPING.value, loop.removesuffix(".")) for loop in loops if loop][:1]
    if StateFlag.NEAR_COMPACTION in flags and (outlook := await _outlook(workspace, session)):
        found.append(Alert(StateFlag.NEAR_COMPACTION.value, outlook))
    return found


async def _outlook(workspace: Workspace, session: Session) -> str | None:
    """How soon a nearly full context is compacted. None if that is far off at its recent pace."""
    limit, used = limit_of(workspace, session), session.context_tokens
    recent = await turns.latest(workspace.database, [session.id], pace.RECENT_TURNS)
    left = pace.turns_left(recent.get(session.id, ()), limit.tokens - used)
    if left is None:
        return f"the context is at {used / limit.tokens:.0%} of its limit"
    what = "fills its window" if limit.basis is Basis.WINDOW else "compacts"
    when = f"in about {display.plural(left, 'turn')}" if left else "with the next turn"
    return f"{what} {when}" if left <= _FEW_TURNS else None


def limit_alerts(allowance: Allowance | None, now: float) -> tuple[Alert, ...]:
    if not (allowance and allowance.is_nearly_used):
        return ()
    resets = f", resets {display.upcoming(allowance.resets_at, now)}" if allowance.resets_at else ""
    return (Alert("near-limit", f"{name_of(allowance, ())} is {percent(allowance.used)} used{resets}"),)
