"""A subscription's allowances in words."""

from collections.abc import Sequence

from anna_tui import display
from anna_tui.model.allowances import Allowance
from anna_tui.render.costs import session_label


def percent(share: float, mark: str = "") -> str:
    return "<1%" if 0 < share < 0.005 else f"{mark}{share:.0%}"


def name_of(allowance: Allowance, among: Sequence[Allowance]) -> str:
    """Its plan and window. The account is named only where that tells two apart."""
    name = f"{allowance.plan} {allowance.window}"
    has_twin = sum((each.plan, each.window) == (allowance.plan, allowance.window) for each in among) > 1
    return f"{name} ({allowance.account})" if has_twin and allowance.account else name


def timing(allowance: Allowance, now: float) -> str:
    read, resets = f"read {display.age(now - allowance.read_at)}", allowance.resets_at
    return f"resets {display.upcoming(resets, now)}, {read}" if resets else read


def share_rows(allowance: Allowance, most: int, mark: str = "") -> list[tuple[str, str, float]]:
    """The largest sessions' shares, the others' in one, and what went elsewhere: in words, and as numbers."""
    rows = [(session_label(each.session, each.title), each.share) for each in allowance.sessions[:most]]
    if others := allowance.sessions[most:]:
        rows.append((display.plural(len(others), "other session"), sum(each.share for each in others)))
    if allowance.shares_are_ceilings:
        ceilings = [(label, percent(share, "up to "), share) for label, share in rows]
        return [*ceilings, ("elsewhere", "unknown", 0)]
    return [
        (label, percent(share, mark), share) for label, share in (*rows, ("elsewhere", allowance.elsewhere))
    ]
