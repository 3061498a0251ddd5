"""Carries the made-up agent's tool calls out, on the project's real files."""

import os
import re
from pathlib import Path

from msgspec import Struct

from anna_tui.sandbox import processes

_COMMAND_SECONDS = 60


class CallResult(Struct, frozen=True):
    text: str
    is_error: bool = False


async def carry_out(project: Path, tool: str, arguments: dict[str, str]) -> CallResult:
    match tool:
        case "Read":
            lines = _lines(project / arguments["file_path"])
            return CallResult("\n".join(f"{number}\t{line}" for number, line in lines))
        case "Edit":
            return edit(project, arguments["file_path"], arguments["old_string"], arguments["new_string"])
        case "Grep":
            return _grep(project, arguments["pattern"])
        case _:
            return await _run(project, arguments["command"])


def edit(project: Path, path: str, old: str, new: str) -> CallResult:
    """Replaces a piece of a file. Whoever is watching may have reverted that piece away."""
    if old not in (text := (project / path).read_text()):
        return CallResult("String to replace not found in file.", is_error=True)
    (project / path).write_text(text.replace(old, new, 1))
    return CallResult(f"Updated {path}.")


def _grep(project: Path, pattern: str) -> CallResult:
    hits = (
        f"{file.relative_to(project)}:{number}:{line}"
        for file in sorted(project.glob("src/**/*.py"))
        for number, line in _lines(file)
        if re.search(pattern, line)
    )
    return CallResult("\n".join(hits))


def _lines(file: Path) -> list[tuple[int, str]]:
    return list(enumerate(file.read_text().splitlines(), 1))


async def _run(project: Path, command: str) -> CallResult:
    """Runs a command, whose output reads the same in any folder and with any version of Python."""
    variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONNODEBUGRANGES": "1", "NO_COLOR": "1"}
    outcome = await processes.run(["/bin/sh", "-c", command], project, variables, _COMMAND_SECONDS)
    output = outcome.output.replace(f"{project}/", "").strip()
    if outcome.exit_code == 0:
        return CallResult(output)
    return CallResult(
        f"Exit code {outcome.exit_code}\n{output}" if outcome.exit_code else output, is_error=True
    )
