"""Where a subscription's allowances stand, and which sessions used them."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.history.allowances import Draw, Window, open_windows, shares_of
from anna_tui.model.allowances import Allowance, SessionShare
from anna_tui.model.money import Charge
from anna_tui.model.sessions import Session
from anna_tui.service.costs import charges
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import Workspace
from anna_tui.store import allowances, turns

_DIGITS = 4
_DOLLARS_PER_TOKEN = 1e-6  # what stands in for a price that is unknown


async def open_allowances(workspace: Workspace) -> list[Allowance]:
    """Every window that has not reset, with each session's share of it."""
    now = workspace.clock()
    if not (windows := open_windows(await allowances.current(workspace.database, now), now)):
        return []
    sessions = {session.id: session for session in await all_sessions(workspace)}
    charged = await charges(workspace, min(window.counts_from for window in windows))
    found = []
    for window in windows:
        drawing = await _drawing_on(workspace, window, sessions)
        draws = [_draw(charge) for charge in charged if charge.call.session_id in drawing]
        found.append(_with_shares(window, shares_of(window, draws), sessions))
    return found


async def binding_allowance(workspace: Workspace, session: Session) -> Allowance | None:
    """The fullest of the windows that a session draws on. Its shares are not worked out."""
    if not session.on_plan:
        return None
    now = workspace.clock()
    windows = open_windows(await allowances.current(workspace.database, now, only_latest=True), now)
    own = (window for window in windows if session.id in window.sessions)
    fullest = max(own, key=lambda window: (window.used, window.last.lapses_at), default=None)
    return _allowance(fullest) if fullest else None


async def _drawing_on(workspace: Workspace, window: Window, sessions: Mapping[str, Session]) -> set[str]:
    """The sessions that read the window, and their agents' others that cannot say how they signed in."""
    reading = window.sessions & sessions.keys()
    agents = {sessions[id].agent for id in reading if not profile_of(sessions[id].agent).logs_allowances}
    providers = {sessions[id].provider for id in reading}
    return reading | {
        each.id
        for each in sessions.values()
        if each.agent in agents and each.provider in providers
        if each.last_active >= window.counts_from
        and not await turns.any_from_wire(workspace.database, each.id)
    }


def _draw(charge: Charge) -> Draw:
    guess = (charge.usage.prompt_tokens + charge.usage.output_tokens) * _DOLLARS_PER_TOKEN
    return Draw(charge.call.at, charge.call.session_id or "", charge.cost or guess)


def _allowance(window: Window) -> Allowance:
    last, used = window.last, round(window.used, _DIGITS)
    return Allowance(last.plan, window.account, last.window, used, last.resets_at, last.at, [], used)


def _with_shares(window: Window, shares: Mapping[str, float], sessions: Mapping[str, Session]) -> Allowance:
    allowance, sums = _allowance(window), defaultdict[str, float](float)
    for session_id, share in shares.items():
        sums[_main_session(session_id, sessions)] += share
    listed = [SessionShare(id, sessions[id].title, round(share, _DIGITS)) for id, share in sums.items()]
    listed = sorted((each for each in listed if each.share), key=lambda each: -each.share)
    elsewhere = max(0.0, round(allowance.used - sum(sums.values()), _DIGITS))
    are_ceilings = window.was_found_full and bool(listed)
    return replace(allowance, sessions=listed, elsewhere=elsewhere, shares_are_ceilings=are_ceilings)


def _main_session(session_id: str, sessions: Mapping[str, Session]) -> str:
    seen = {session_id}
    while (parent := sessions[session_id].parent_id) and parent not in seen:
        seen.add(session_id := parent)
    return session_id
