"""Gives the programs that an agent starts the environment that they would have had without anna."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from anna_tui.launch.spec import NO_SCRATCH


class StartupFile(Struct, frozen=True):
    """A script that an agent's shell sources before each command."""

    variable: str
    """The variable that names the script."""
    mark: str
    """A variable that the agent sets for its programs. A wrapper that starts the agent does not have it."""

    def undoing(self, ours: Mapping[str, str], theirs: Mapping[str, object], folder: Path) -> dict[str, str]:
        """`ours`, with the name of a script that takes them back and then sources the user's own, if any."""
        if folder == NO_SCRATCH:
            return dict(ours)
        script, values = folder / "startup.sh", folder / "values.sh"
        ours = {**ours, self.variable: str(script)}
        undo = "".join(_undo(name, value, theirs.get(name)) for name, value in ours.items())
        own = _source(str(theirs[self.variable])) if theirs.get(self.variable) else ""
        values.write_text(f'if [ -n "${{{self.mark}-}}" ]; then\n{undo}fi\n{own}', errors="surrogateescape")
        # Claude Code puts the script's text on a command line, where a gateway's password must not show.
        script.write_text(_source(str(values)), errors="surrogateescape")
        return ours


def _undo(name: str, ours: str, theirs: object) -> str:
    """The shell line that restores a variable, unless something else has set it meanwhile."""
    undo = f"unset {name}" if theirs is None else f"export {name}={shlex.quote(str(theirs))}"
    return f'[ "${{{name}-}}" != {shlex.quote(ours)} ] || {undo}\n'


def _source(file: str) -> str:
    return f"[ ! -r {shlex.quote(file)} ] || . {shlex.quote(file)}\n"
