"""What the user does not want stored: any text, some projects, and whatever they had anna forget."""

import os
from pathlib import PurePath

from msgspec.structs import replace

from anna_tui.machine.projects import project_of
from anna_tui.model.blocks import Content
from anna_tui.model.parts import Kind, Part
from anna_tui.model.privacy import WITHHELD
from anna_tui.model.sessions import Session
from anna_tui.model.turns import Step
from anna_tui.service.preparing import Prepared
from anna_tui.service.workspace import Workspace
from anna_tui.store import forgotten
from anna_tui.wire.jsonio import as_object, encode
from anna_tui.wire.revising import takes_free_text

_FROM_ANNA = (Kind.NOTE, Kind.UNSEEN)


def keeps_text(workspace: Workspace) -> bool:
    return workspace.config.privacy == "full"


def is_excluded(workspace: Workspace, folder: str | None) -> bool:
    """Whether the folder, or the repository that it is a worktree of, is in an excluded one."""
    if not folder or not workspace.config.excluded_projects:
        return False
    excluded = {each for entry in workspace.config.excluded_projects if entry for each in _spellings(entry)}
    places = (*_spellings(folder), project_of(folder))
    return any(PurePath(place).is_relative_to(each) for place in places for each in excluded)


async def is_wanted(workspace: Workspace, first: Step, stored: Session | None) -> bool:
    """Whether to record a session's steps, of which this is the first."""
    facts, database = first.session, workspace.database
    folder = facts.folder or (stored.folder if stored else None)
    if is_excluded(workspace, folder):
        return False
    if stored:
        return True
    project = project_of(folder) if folder else None
    return not await forgotten.covers(database, (facts.id, facts.parent_id), project, first.at)


def without_text(prepared: Prepared, part: Part) -> Prepared:
    """Keeps its size and what kind of thing it is, which is all that it takes to count it or drop it."""
    if part.kind in _FROM_ANNA:
        return prepared
    raw = as_object(part.raw)
    outline = {"type": raw.get("type")} | ({"input": ""} if takes_free_text(raw) else {})
    traits = replace(prepared.traits, label=WITHHELD, path=None, terms=(), redacted=False)
    return Prepared(Content("", encode(outline).decode()), prepared.size, traits)


def _spellings(folder: str) -> tuple[str, str]:
    """A transcript may name a folder by a symbolic link, or one that is gone."""
    spelled = os.path.normpath(os.path.expanduser(folder)).replace("\0", "")  # noqa: PTH111 - it does not raise
    in_home = os.path.join(os.path.expanduser("~"), spelled)  # noqa: PTH111, PTH118
    return in_home, os.path.realpath(in_home)
