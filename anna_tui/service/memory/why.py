"""Why a file, or one line of it, is as it is."""

import os
import posixpath
from itertools import islice
from pathlib import Path

from anna_tui.display import plural, printable
from anna_tui.errors import AnnaError
from anna_tui.machine.projects import project_of, worktree_of
from anna_tui.memory.text.diffs import Diff
from anna_tui.model.findings import EditOutcome
from anna_tui.redact import redact
from anna_tui.regexes import Regex
from anna_tui.service.memory.queries import latest_edits, outcomes_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import projects
from anna_tui.store.memory import edits
from anna_tui.text_files import open_text

_LINE = Regex(r"(.+?):(\d{1,9})(?::\d+)?:?")
_NEIGHBOURS = 3
_MOST_CANDIDATES = 200
_DISTINCTIVE_LENGTH = 12


def locate(name: str, project: str) -> tuple[str, Path]:
    """A file's path from the top of its checkout, and where it is on disk. `project` is a folder.

    A relative name starts at the working folder if that is in the project, and otherwise at its top.
    """
    path = Path(os.path.expanduser(printable(name)))  # noqa: PTH111 - it does not raise for an unknown user
    if not path.is_absolute():
        path = (Path.cwd() if project_of(".") == project else Path(project)) / path
    path = Path(posixpath.normpath(path))
    nearest = next((folder for folder in (path, *path.parents) if os.path.isdir(folder)), path)  # noqa: PTH112
    if project_of(str(nearest)) == project:
        inside = nearest.resolve().relative_to(worktree_of(str(nearest))) / path.relative_to(nearest)
        return inside.as_posix(), path
    if not path.is_relative_to(project):
        raise AnnaError(f"{name} is not in the project {project}. Name its project with --project.")
    return path.relative_to(project).as_posix(), path


async def edits_behind(workspace: Workspace, project: str, place: str, limit: int) -> list[EditOutcome]:
    """For FILE, its latest edits. For FILE:LINE, the edits that wrote that line, likeliest first."""
    if not place.strip():
        raise AnnaError("Name a file, or a line of one: `anna why src/cart.py:41`.")
    numbered = _LINE.fullmatch(place)
    file, path = locate(
        numbered[1] if numbered else place, await projects.folder_of(workspace.database, project)
    )
    if not numbered:
        return await latest_edits(workspace, project, limit, file=file)
    line, neighbours = _line_of(path, int(numbered[2]))
    longest_word = max(line.split(), key=len)
    found = await edits.latest(workspace.database, project, _MOST_CANDIDATES, file=file, holding=longest_word)
    fits = {edit.id: fit for edit in found if (fit := Diff(edit.change).fit(line, neighbours))}
    if len(line) < _DISTINCTIVE_LENGTH:  # any edit may have a closing brace
        fits = {id: fit for id, fit in fits.items() if fit > 1 or not neighbours}
    writers = sorted((edit for edit in found if edit.id in fits), key=lambda edit: fits[edit.id] == 1)
    return await outcomes_of(workspace, writers[:limit])


def _line_of(path: Path, number: int) -> tuple[str, set[str]]:
    """A line of a file and the lines around it, all spaced as a `Diff` has them."""
    try:
        with open_text(path) as file:
            lines = list(islice(file, number + _NEIGHBOURS))
    except OSError as error:
        raise AnnaError(
            f"Cannot read {path}: {error.strerror}. Leave out the line to see its edits."
        ) from None
    if not 1 <= number <= len(lines):
        length = f": it has {plural(len(lines), 'line')}" if number else ""
        raise AnnaError(f"{path} has no line {number}{length}.")
    near = [" ".join(redact(line).split()) for line in lines[max(0, number - 1 - _NEIGHBOURS) :]]
    if not (line := near.pop(min(number - 1, _NEIGHBOURS))):
        raise AnnaError(f"Line {number} of {path} is blank. Name one next to it.")
    return line, {each for each in near if each and each != line}
