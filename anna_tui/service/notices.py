"""Tells the user about failures in processes that have no screen of their own."""

import sys
from collections import deque
from contextlib import suppress
from pathlib import Path

from anna_tui.display import one_line, printable
from anna_tui.errors import StoreError
from anna_tui.model.sessions import Notice
from anna_tui.service.workspace import Workspace
from anna_tui.store import notices
from anna_tui.store.schema import MIGRATED_MEANWHILE

_QUIET_SECONDS = 60.0
_MOST_KEPT = 20
_migrated_stores: set[Path] = set()
"""The stores that this process has reported as migrated. That is said once, however much then fails."""


class Notifier:
    """Posts notices to the store, and to standard error too, since the store may be what failed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._announced: dict[str, float] = {}
        self._unstored: deque[tuple[float, str | None, str]] = deque(maxlen=_MOST_KEPT)

    async def post(self, text: str, session_id: str | None = None) -> None:
        if self.announce(text, session_id):
            await self.store()

    def announce(self, text: str, session_id: str | None = None) -> bool:
        """Prints a notice, and keeps it for `store`. Returns False for one that was just given."""
        if MIGRATED_MEANWHILE in text:
            if (store := self._workspace.database.path) not in _migrated_stores:
                _migrated_stores.add(store)
                _print(MIGRATED_MEANWHILE)
            return False
        from anna_tui.redact import redact  # its patterns would delay the interface's first frame

        text, now = one_line(redact(text), 400), self._workspace.clock()
        self._announced = {each: at for each, at in self._announced.items() if now - at < _QUIET_SECONDS}
        if text in self._announced:
            return False
        self._announced[text] = now
        self._unstored.append((now, session_id, text))
        _print(text)
        return True

    async def store(self) -> None:
        """Stores the notices so far. What the store does not take now is kept for the next time."""
        while self._unstored:
            notice = self._unstored.popleft()
            try:
                await notices.add(self._workspace.database, *notice)
            except StoreError:
                self._unstored.appendleft(notice)
                return


def _print(text: str) -> None:
    with suppress(OSError):  # a terminal that has gone, or a log on a full disk
        print(f"anna: {printable(text)}", file=sys.stderr, flush=True)


async def latest_notices(workspace: Workspace, *, after_id: int = 0, limit: int = 50) -> list[Notice]:
    return await notices.latest(workspace.database, after_id=after_id, limit=limit)
