"""What an agent is told of a revert, and what a revert leaves behind in case it is killed."""

from collections.abc import Iterable, Sequence

import xxhash
from msgspec import Struct

from anna_tui.display import one_line
from anna_tui.memory.briefs.frame import defused
from anna_tui.model.directives import Author
from anna_tui.model.snapshots import TreeChange
from anna_tui.model.steps import Step, StepFile
from anna_tui.redact import redact
from anna_tui.service.workspace import Workspace
from anna_tui.store import sessions

_MOST_FILES, _LONGEST_PATH = 12, 160  # so that a hook can always carry the note
_WHAT_HAPPENED = {"added": "is back", "deleted": "was deleted", "modified": "was changed"}


class BegunRevert(Struct, frozen=True):
    """A revert that is about to write. It has only ids and hashes, since `anna forget` does not reach it."""

    session_id: str
    at: float
    step_ids: tuple[str, ...]
    to_tell: tuple[str, ...]
    marks: frozenset[str]
    """The `mark_of` each of its changes."""


def mark_of(change: TreeChange) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(change).encode())


async def tell(
    workspace: Workspace, session_ids: Iterable[str], what: str, files: Sequence[StepFile], own: Step | None
) -> None:
    """Leaves a note for each session's next request. `own` is the step that records the revert."""
    from anna_tui.service.steering.changes import issue_note  # a snapshot needs none of it

    for session_id in session_ids:
        if session := await sessions.get(workspace.database, session_id, workspace.clock()):
            await issue_note(workspace, session, _note(what, files, own), Author.ANNA)


def _note(what: str, changed: Sequence[StepFile], own: Step | None) -> str:
    files = [f"- {one_line(file.path, _LONGEST_PATH)} {_WHAT_HAPPENED[file.status]}" for file in changed]
    if len(files) > _MOST_FILES:
        files[_MOST_FILES:] = [f"- and {len(files) - _MOST_FILES:,} more"]
    lines = [
        "Note from anna, the tool that records this session. The user did not write it.",
        f"At the user's request, anna took back {what}{f' (revert {own.id})' if own else ''}."
        " Other work was kept. As a result:",
        *files,
        "What you saw of these files earlier is out of date. Read them again before you rely on them.",
    ]
    return "\n".join(defused(redact(line)) for line in lines)
