"""What steps say about the files that a session has read."""

import math
import os

from msgspec.structs import replace

from anna_tui.model.entries import TreeHistory
from anna_tui.model.sessions import Session
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.store.database import Database
from anna_tui.store.steps import changes
from anna_tui.tools.paths import from_root


async def tree_history(database: Database, session: Session, until: float = math.inf) -> TreeHistory:
    """The changes during a session, with paths as its blocks spell them."""
    if not (session.project and session.folder):
        return TreeHistory()
    folder, root = session.folder, checkout_of(session).root
    end = min(session.last_active, until)
    found = await changes.during(database, session.project, session.id, session.started, end, until)
    real_root = os.path.realpath(root) if found else root

    def as_spelled(path: str) -> str:
        return from_root(
            root + path.removeprefix(real_root) if path.startswith(f"{real_root}/") else path, folder
        )

    return TreeHistory(
        [replace(each, files=tuple(map(as_spelled, each.files))) for each in found],
        await changes.idle_calls(database, session.id),
    )
