"""What a tool call changes: one `Change` for each file, in the order in which they were first touched."""

import posixpath
import re

from msgspec.structs import replace

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.call import ToolCall, ToolResult
from anna_tui.tools.edits.builtin import tool_changes
from anna_tui.tools.edits.commands import steps_of
from anna_tui.tools.edits.errors import COMMIT_FAILURE, PATCH_FAILURE, REFUSAL, TOOL_FAILURE
from anna_tui.tools.edits.failures import surviving
from anna_tui.tools.edits.git import subcommand
from anna_tui.tools.edits.merge import merged
from anna_tui.tools.edits.patches import codex_patch
from anna_tui.tools.shell import Command

_CREATED = ("File created successfully", "Successfully created", "Created new file")
_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ", re.MULTILINE)


def intended_changes(invocation: ToolCall) -> list[Change]:
    """What the call would change if it succeeded."""
    patched = [change for patch in invocation.patches for change in codex_patch(patch, invocation.folder)]
    scripted = [change for step in steps_of(invocation.commands) for change in step.changes]
    return merged(tool_changes(invocation) + patched + scripted)


def changes_of(invocation: ToolCall, result: ToolResult) -> list[Change]:
    """What the call did change."""
    if changes := tool_changes(invocation):
        if result.failed or REFUSAL.match(result.output) or TOOL_FAILURE.match(result.output):
            return []
        return [replace(changes[0], way=ChangeKind.CREATE)] if result.output.startswith(_CREATED) else changes
    changes, steps = _patched(invocation, result), steps_of(invocation.commands)
    if any(step.changes for step in steps) and not REFUSAL.match(result.output):
        is_one_script = bool(invocation.fields) or len(steps) == 1  # JavaScript can start several
        changes += surviving(steps, result.output, is_one_script and _is_error(result))
    return merged(changes)


def commits(invocation: ToolCall, result: ToolResult) -> bool:
    """Whether the call made a git commit."""
    commands = invocation.commands
    index = next((index for index, command in enumerate(commands) if _is_commit(command)), None)
    if index is None or REFUSAL.match(result.output):
        return False
    if _COMMITTED.search(result.output):
        return True
    if COMMIT_FAILURE.search(result.output):
        return False
    is_quiet = any(word.startswith(("-q", "--quiet")) for word in commands[index].words)
    was_reached = all(command.program in ("cd", "git") for command in commands[:index])
    return not _is_error(result) or (is_quiet and was_reached and index < len(commands) - 1)


def _is_error(result: ToolResult) -> bool:
    return result.failed or bool(result.exit_code)


def _is_commit(command: Command) -> bool:
    return (
        command.program == "git"
        and subcommand(command).program == "commit"
        and "--dry-run" not in command.words
    )


def _patched(invocation: ToolCall, result: ToolResult) -> list[Change]:
    """A script stops at the first patch that fails, and those before it stand."""
    patches = [list(codex_patch(patch, invocation.folder)) for patch in invocation.patches]
    if not patches:
        return []
    if failure := PATCH_FAILURE.search(result.output):
        words = {posixpath.basename(word.rstrip(":")) for word in failure[0].split()}
        named = (
            i for i, patch in enumerate(patches) if any(posixpath.basename(c.file) in words for c in patch)
        )
        del patches[next(named, 0) :]
    elif result.failed or REFUSAL.match(result.output) or (result.exit_code and not invocation.commands):
        return []
    return [change for patch in patches for change in patch]
