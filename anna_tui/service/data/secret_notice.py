"""Says once that records from an earlier anna hold secrets, if they do."""

import time
from contextlib import suppress

from anna_tui.errors import StoreError
from anna_tui.service.workspace import Workspace
from anna_tui.store.data import older_records
from anna_tui.store.data.older_records import SearchState

_NOTICE = (
    "Some older records hold secrets that anna has since learned to recognise. Nothing was changed:"
    " `anna doctor` offers to redact them."
)
_SECONDS = 1.0  # of one command's time. The next command reads on from there.


async def secret_notice(workspace: Workspace) -> str | None:
    """The notice, if it is due. It costs one small query, except just after an upgrade or a restore."""
    with suppress(StoreError):  # it can wait, and the command may well work
        reviews = await older_records.reviews(workspace.database)
        unread = [session_id for session_id, review in reviews.items() if review is SearchState.UNREAD]
        if unread and SearchState.FOUND not in reviews.values() and await _finds_one(workspace, unread):
            return _NOTICE
    return None


async def _finds_one(workspace: Workspace, unread: list[str | None]) -> bool:
    from anna_tui.service.data.secret_search import holds_secrets  # too slow to import for every command

    deadline = time.monotonic() + _SECONDS
    for session_id in unread:
        if await holds_secrets(workspace.database, session_id):
            return await older_records.mark(workspace.database, session_id, SearchState.FOUND)
        await older_records.remove(workspace.database, session_id)
        if time.monotonic() > deadline:
            break
    return False
