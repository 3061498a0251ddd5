"""Brings an export into the store. Doing it again changes nothing."""

import asyncio
import shlex
from contextlib import closing
from pathlib import Path

from anna_tui.config import Config
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.service.data import export_format
from anna_tui.service.derive.registry import derive
from anna_tui.service.projects.identity import examine_stored
from anna_tui.service.search import update_index
from anna_tui.service.workspace import Workspace
from anna_tui.settings import as_text, value_of
from anna_tui.store.data import older_records
from anna_tui.store.data.merge import Merged, merge
from anna_tui.store.data.rows import Stage
from anna_tui.store.faults import reported
from anna_tui.text_files import open_text

_MOST_UNPACKED_BYTES = 2**36  # it is never all in memory


async def restore(workspace: Workspace, file: Path) -> Merged:
    """Merges an export into the store, which is untouched until the whole file has been found sound."""
    merged = await asyncio.to_thread(_stage_and_merge, file, workspace.database.path, workspace.clock())
    changed = [*merged.added, *merged.updated]
    if merged.rows:  # an earlier anna may have made the export
        async with workspace.database.transaction():
            await older_records.add(workspace.database, changed)
    await examine_stored(workspace.database)
    await derive(workspace, batch=changed)
    await update_index(workspace.database)
    await workspace.refresh_settings()
    return merged


def described(merged: Merged) -> str:
    if not merged.rows:
        return "The store has all of it already."
    updated = f", and updated {len(merged.updated):,}" if merged.updated else ""
    return f"Restored {plural(len(merged.added), 'session')}{updated} ({plural(merged.rows, 'row')})."


def warnings_of(merged: Merged, before: Config, after: Config) -> list[str]:
    """What to tell the user after a restore. An export has preferences too, so the settings may differ."""
    warnings = [
        f"Session {session_id} went on differently here. Where the two differ, this store's stands."
        for session_id in merged.conflicting
    ]
    for id, clauses in merged.unenforced.items():
        options = [
            word for clause, given in clauses.items() for each in given for word in (f"--{clause}", each)
        ]
        command = shlex.join(["anna", "confirm", id, *options])
        warnings.append(f"A restore enforces no rule. To enforce this one as the export does: {command}")
    if merged.added and (before.privacy == "metadata" or before.excluded_projects):
        warnings.append("An export is restored whole, whatever `privacy` and `excluded_projects` say.")
    for name in ("privacy", "excluded_projects"):
        if (old := value_of(before, name)) != (new := value_of(after, name)):
            change = f"from {as_text(old) or 'empty'} to {as_text(new) or 'empty'}"
            warnings.append(f"The export's preference changed {name} {change}. `anna prefs set` changes it.")
    return warnings


def _stage_and_merge(file: Path, store: Path, now: float) -> Merged:
    with reported(store), closing(Stage()) as stage:
        try:
            with open_text(file, _MOST_UNPACKED_BYTES) as text:
                export_format.read(text, str(file), stage)
        except OSError as error:
            raise AnnaError(f"Cannot read {file}: {error.strerror}.") from None
        return merge(stage, store, now)
