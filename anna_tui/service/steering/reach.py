"""Whether what the user asks of a session can reach its agent."""

from anna_tui.model.sessions import Session
from anna_tui.service.directives import NOT_LIVE
from anna_tui.service.workspace import Workspace
from anna_tui.store import delivery

NEEDS_PROXY = (
    "This session runs without anna's proxy, which a {0} needs."
    " The {0} takes effect once it is resumed without --no-proxy."
)


async def proxy_warnings(workspace: Workspace, session: Session, what: str) -> list[str]:
    """For something that only a proxy can do, such as a "change", a "note" or a "hold"."""
    if not session.live:
        return [NOT_LIVE.format(what)]
    is_unproxied = await delivery.is_unproxied(workspace.database, session.id, workspace.clock())
    return [NEEDS_PROXY.format(what)] * is_unproxied
