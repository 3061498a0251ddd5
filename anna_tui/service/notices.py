"""Tells the user about failures in processes that have no screen of their own."""

import sys

from anna_tui.display import one_line, printable
from anna_tui.model.sessions import Notice
from anna_tui.redact import redact
from anna_tui.service.workspace import Workspace
from anna_tui.store import notices
from anna_tui.store.database import StoreError

_QUIET_SECONDS = 60.0


class Notifier:
    """Writes to standard error as well as the store, since the store may be what failed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last: tuple[str, float] = ("", 0.0)

    async def tell(self, text: str, session_id: str | None = None) -> None:
        text, now = one_line(redact(text), 400), self._workspace.clock()
        if text == self._last[0] and now - self._last[1] < _QUIET_SECONDS:
            return
        self._last = text, now
        print(f"anna: {printable(text)}", file=sys.stderr, flush=True)
        try:
            await notices.add(self._workspace.database, now, session_id, text)
        except StoreError as error:
            print(f"anna: {error}", file=sys.stderr, flush=True)


async def latest_notices(workspace: Workspace, *, after_id: int = 0, limit: int = 50) -> list[Notice]:
    return await notices.latest(workspace.database, after_id=after_id, limit=limit)
